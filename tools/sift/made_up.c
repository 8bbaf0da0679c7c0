// SPDX-License-Identifier: MIT
/*
 * The records of calls and waits. A wait gets the stack with which its thread last left the CPU, and
 * the record of its wakeup that with which its waker woke it.
 */
#include <stdlib.h>

#include "sift/made_up.h"
#include "util/containers.h"
#include "util/util.h"

/* The module's PMU has whatever type the kernel gives it. This is one that no PMU has. */
#define MADE_UP_TYPE 0x5047

/* How long before its wait begins a thread's switch may have been sampled. */
#define SLACK_NS 100000
/* How far apart two events may have sampled one wakeup, and how long after that its wait may end. */
#define WAKING_SLACK_NS 1000000
#define WAKING_KEPT_NS 20000000

enum held_kind {
	HELD_SWITCH,
	HELD_WAKING,
	HELD_WAIT,
	HELD_EXIT,
};

struct held {
	enum held_kind kind;
	struct sift_sample facts;
	uint16_t misc; /* of a sample */
	struct sift_label label; /* of a wait */
	struct bytes data; /* a sample's record, or a wait's names and then its wakers */
};

struct made_up {
	const struct perf_header *header;
	size_t calls, waits[PERFGATE_NR_WAITS], wakeups; /* events; 0 if there is none */
	bool has_stacks, has_losses;
	struct held *queue;

	TABLE_OF(uint32_t, struct held) latest; /* each thread's switch */
	struct held *wakings; /* the latest, in order */
	struct bytes record;
};

/* A reader finds a sample's event by its id, so that has to be where the other events have it. */
static size_t add_event(struct perf_header *header, const struct recorded_event *with_stacks,
			uint64_t config, const char *name)
{
	const struct perf_event_attr *first = &header->events->attr;
	uint64_t shared = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR |
			  PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
	struct perf_event_attr attr = {
		.sample_type = first->sample_type & shared,
		.read_format = first->read_format,
		.sample_id_all = first->sample_id_all,
		.use_clockid = first->use_clockid,
		.clockid = first->clockid,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	if (with_stacks)
		attr = with_stacks->attr;
	attr.type = MADE_UP_TYPE;
	attr.config = config;
	attr.freq = attr.sample_freq = 1;
	attr.sample_type |=
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW;
	return perf_header_add_event(header, &attr, name);
}

static size_t find_switch_event(const struct perf_header *header)
{
	size_t i = arrlenu(header->events);

	while (--i && !(equal(header->events[i].name, SWITCH_EVENT) &&
			header->events[i].attr.type == PERF_TYPE_SOFTWARE &&
			header->events[i].attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES))
		;
	return i;
}

/* It follows the event of switches. In the file it is no tracepoint, and so needs no description. */
static size_t take_over_waking_event(struct perf_header *header, size_t index)
{
	struct recorded_event *event = &header->events[index];
	bool has_tracepoints = false;

	if (index >= arrlenu(header->events) || !equal(event->name, WAKING_EVENT))
		return 0;
	event->attr.type = MADE_UP_TYPE;
	event->attr.config = PERFGATE_PMU_WAKEUPS;
	event->written_type |= PERF_SAMPLE_PERIOD;
	memcpy(event->whole_attr.data, &event->attr,
	       offsetof(struct perf_event_attr, sample_period));
	free(event->name);
	event->name = formatted("gate-wakeups");
	for_each(other, header->events)
		has_tracepoints |= other->attr.type == PERF_TYPE_TRACEPOINT;
	if (!has_tracepoints) {
		bytes_free(&header->features[FEATURE_TRACING_DATA]);
		header->features[FEATURE_TRACING_DATA] = (struct bytes){ 0 };
	}
	return index;
}

struct made_up *made_up_new(struct perf_header *header, bool waits)
{
	size_t switches = waits ? find_switch_event(header) : 0;
	struct made_up *made_up;

	if (!(header->events->attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER)))
		return NULL;
	made_up = allocated(malloc(sizeof(*made_up)));
	*made_up =
		(struct made_up){ header, add_event(header, NULL, PERFGATE_PMU_CALLS, "gate-calls"),
				  .has_stacks = switches };
	if (!waits)
		return made_up;
	if (switches) {
		header->events[switches].written_type |= PERF_SAMPLE_PERIOD;
		made_up->wakeups = take_over_waking_event(header, switches + 1);
	}
	made_up->waits[PERFGATE_WAIT_BLOCKED] =
		switches ?:
			   add_event(header, NULL, PERFGATE_PMU_WAITS + PERFGATE_WAIT_BLOCKED,
				     "blocked");
	made_up->waits[PERFGATE_WAIT_PREEMPTED] =
		add_event(header, switches ? &header->events[switches] : NULL,
			  PERFGATE_PMU_WAITS + PERFGATE_WAIT_PREEMPTED, "preempted");
	return made_up;
}

static void hold(struct made_up *made_up, struct held held, const void *data, size_t size)
{
	bytes_add(&held.data, data, size);
	arrput(made_up->queue, held);
}

bool made_up_take_switch(struct made_up *made_up, const struct parsed_sample *sample)
{
	size_t event = sample->event - made_up->header->events;
	bool is_waking = made_up->wakeups && event == made_up->wakeups;

	if (!is_waking && (!made_up->has_stacks || event != made_up->waits[PERFGATE_WAIT_BLOCKED]))
		return false;
	/* The woken task's own event samples a wakeup too, without the waker's user stack. */
	if (!is_waking || sample->facts.user_ip)
		hold(made_up,
		     (struct held){ is_waking ? HELD_WAKING : HELD_SWITCH, sample->facts,
				    .misc = sample->misc },
		     sample->body.at, sample->body.end - sample->body.at);
	return true;
}

/* perf would give the event of wakeups its old name back. */
static bool updates_wakeups(const struct made_up *made_up, struct cursor record)
{
	struct cursor body = record_body(record);

	cursor_u64(&body);
	return made_up->wakeups && record_head(record).type == RECORD_EVENT_UPDATE &&
	       perf_header_find(made_up->header, cursor_u64(&body)) ==
		       &made_up->header->events[made_up->wakeups];
}

bool made_up_note_record(struct made_up *made_up, struct cursor record)
{
	struct held held = { .kind = HELD_EXIT };
	struct cursor body = record_body(record);

	made_up->has_losses |= record_head(record).type == PERF_RECORD_LOST;
	if (!made_up->has_stacks || record_head(record).type != PERF_RECORD_EXIT)
		return !updates_wakeups(made_up, record);
	held.facts.time_ns = layout_time(made_up->header, body);
	cursor_u64(&body);
	held.facts.tid = cursor_u32(&body);
	arrput(made_up->queue, held);
	return true;
}

/* The stack is that of the held sample, which may be NULL. */
static void write_record(struct made_up *made_up, struct output *output, size_t event,
			 const struct held *record, const struct held *stack)
{
	struct parsed_sample sample = { .misc = PERF_RECORD_MISC_USER };
	uint64_t ip = stack ? stack->facts.ip : 0;

	if (stack)
		layout_parse(made_up->header, stack->misc,
			     cursor_of(stack->data.data, stack->data.size), &sample);
	sample.raw.at = sample.raw.end;
	sample.event = &made_up->header->events[event];
	sample.facts = record->facts;
	sample.facts.ip = ip;
	sample.is_made_up = true;
	made_up->record.size = 0;
	layout_make_up(&made_up->record, &sample, &record->label);
	output_sample(output, &made_up->record, &sample);
}

static size_t event_of_wait(const struct made_up *made_up, const struct held *wait)
{
	uint32_t kind = wait->label.call.kind - PERFGATE_CALL_WAIT;

	return kind < PERFGATE_NR_WAITS ? made_up->waits[kind] : 0;
}

void made_up_add(struct made_up *made_up, struct output *output, const struct sift_sample *facts,
		 const struct sift_label *label)
{
	struct held held = { HELD_WAIT, *facts, .label = *label };

	if (label->call.kind == PERFGATE_CALL_END) {
		write_record(made_up, output, made_up->calls, &held, NULL);
		return;
	}
	held.label.call.duration_ns = 0;
	if (!event_of_wait(made_up, &held))
		return;
	if (!made_up->has_stacks) {
		write_record(made_up, output, event_of_wait(made_up, &held), &held, NULL);
		return;
	}
	bytes_add(&held.data, label->names, label->names_size);
	hold(made_up, held, label->wakers, label->wakers_size);
}

static int compare_held(const void *a, const void *b)
{
	const struct held *first = a, *second = b;

	if (first->facts.time_ns != second->facts.time_ns)
		return first->facts.time_ns < second->facts.time_ns ? -1 : 1;
	return (int)first->kind - (int)second->kind;
}

/* Once perf has lost samples, the latest switch that came may be that of an earlier wait. */
static bool belong_together(const struct made_up *made_up, const struct held *a_switch,
			    const struct held *wait)
{
	return a_switch->data.size &&
	       (!made_up->has_losses ||
		a_switch->facts.time_ns + wait->facts.period + SLACK_NS >= wait->facts.time_ns);
}

static uint64_t distance_ns(const struct held *sample, uint64_t time_ns)
{
	return sample->facts.time_ns > time_ns ? sample->facts.time_ns - time_ns :
						 time_ns - sample->facts.time_ns;
}

/* It has the wait's own time, and so stays right before that. */
static void write_wakeup(struct made_up *made_up, struct output *output, const struct held *wait)
{
	const struct held *nearest = NULL;
	struct perfgate_waker waker;
	struct held wakeup;

	memcpy(&waker, wait->label.wakers, sizeof(waker));
	for (size_t i = arrlenu(made_up->wakings);
	     i-- && made_up->wakings[i].facts.time_ns + WAKING_SLACK_NS > waker.time_ns;) {
		const struct held *waking = &made_up->wakings[i];

		if (waking->facts.tid == waker.tid &&
		    distance_ns(waking, waker.time_ns) <
			    (nearest ? distance_ns(nearest, waker.time_ns) : WAKING_SLACK_NS))
			nearest = waking;
	}
	wakeup = (struct held){
		.facts = { waker.pid, waker.tid, wait->facts.time_ns, .period = waker.waited_ns },
		.label = { "", .call = { waker.time_ns, 0, wait->facts.tid, PERFGATE_CALL_WAKEUP } }
	};
	if (nearest)
		write_record(made_up, output, made_up->wakeups, &wakeup, nearest);
}

static void forget_wakings(struct made_up *made_up, uint64_t time_ns)
{
	size_t old = 0;

	while (old < arrlenu(made_up->wakings) &&
	       made_up->wakings[old].facts.time_ns + WAKING_KEPT_NS < time_ns)
		bytes_free(&made_up->wakings[old++].data);
	if (old)
		arrdeln(made_up->wakings, 0, old);
}

static void release(struct made_up *made_up, struct output *output, struct held *held)
{
	struct held latest = hmget(made_up->latest, held->facts.tid);

	if (held->kind == HELD_WAKING) {
		arrput(made_up->wakings, *held);
		return;
	}
	if (held->kind != HELD_WAIT) {
		bytes_free(&latest.data);
		(void)hmdel(made_up->latest, held->facts.tid);
		if (held->kind == HELD_SWITCH)
			hmput(made_up->latest, held->facts.tid, *held);
		return;
	}
	held->label.names = held->data.data;
	if (held->label.wakers_size)
		held->label.wakers = held->data.data + held->label.names_size;
	if (held->label.wants_wakeup)
		write_wakeup(made_up, output, held);
	write_record(made_up, output, event_of_wait(made_up, held), held,
		     belong_together(made_up, &latest, held) ? &latest : NULL);
	bytes_free(&held->data);
}

void made_up_pass(struct made_up *made_up, struct output *output, uint64_t time_ns)
{
	struct held *queue = made_up->queue;
	size_t count = arrlenu(queue), done = 0;

	if (count)
		qsort(queue, count, sizeof(*queue), compare_held);
	while (done < count && queue[done].facts.time_ns < time_ns)
		release(made_up, output, &queue[done++]);
	if (done)
		arrdeln(made_up->queue, 0, done);
	forget_wakings(made_up, time_ns);
}

void made_up_free(struct made_up *made_up)
{
	for (size_t i = 0; i < hmlenu(made_up->latest); i++)
		bytes_free(&made_up->latest[i].value.data);
	hmfree(made_up->latest);
	forget_wakings(made_up, UINT64_MAX);
	arrfree(made_up->wakings);
	arrfree(made_up->queue);
	bytes_free(&made_up->record);
	free(made_up);
}
