// SPDX-License-Identifier: MIT
/* The records of calls and waits. A wait gets the stack with which its thread last left the CPU. */
#include <stdlib.h>

#include "sift/made_up.h"
#include "util/containers.h"
#include "util/util.h"

/* The module's PMU has whatever type the kernel gives it. This is one that no PMU has. */
#define MADE_UP_TYPE 0x5047

/* How long before its wait begins a thread's switch may have been sampled. */
#define SLACK_NS 100000

enum held_kind {
	HELD_SWITCH,
	HELD_WAIT,
	HELD_EXIT,
};

struct held {
	enum held_kind kind;
	struct sift_sample facts;
	uint16_t misc; /* of a switch */
	struct sift_label label; /* of a wait */
	struct bytes data; /* a switch's record, or a wait's names */
};

struct made_up {
	const struct perf_header *header;
	size_t calls, waits[PERFGATE_NR_WAITS]; /* events; 0 if there is none */
	bool has_stacks, has_losses;
	struct held *queue;

	TABLE_OF(uint32_t, struct held) latest; /* each thread's switch */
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
	if (switches)
		header->events[switches].written_type |= PERF_SAMPLE_PERIOD;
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
	if (!made_up->has_stacks ||
	    sample->event != &made_up->header->events[made_up->waits[PERFGATE_WAIT_BLOCKED]])
		return false;
	hold(made_up, (struct held){ HELD_SWITCH, sample->facts, .misc = sample->misc },
	     sample->body.at, sample->body.end - sample->body.at);
	return true;
}

void made_up_note_record(struct made_up *made_up, struct cursor record)
{
	struct held held = { .kind = HELD_EXIT };
	struct cursor body = record_body(record);

	made_up->has_losses |= record_head(record).type == PERF_RECORD_LOST;
	if (!made_up->has_stacks || record_head(record).type != PERF_RECORD_EXIT)
		return;
	held.facts.time_ns = layout_time(made_up->header, body);
	cursor_u64(&body);
	held.facts.tid = cursor_u32(&body);
	arrput(made_up->queue, held);
}

/* The stack is that of the switch, which may be NULL. */
static void write_record(struct made_up *made_up, struct output *output, size_t event,
			 const struct held *record, const struct held *a_switch)
{
	struct parsed_sample sample = { .misc = PERF_RECORD_MISC_USER };
	uint64_t ip = a_switch ? a_switch->facts.ip : 0;

	if (a_switch)
		layout_parse(made_up->header, a_switch->misc,
			     cursor_of(a_switch->data.data, a_switch->data.size), &sample);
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
	if (made_up->has_stacks)
		hold(made_up, held, label->names, label->names_size);
	else
		write_record(made_up, output, event_of_wait(made_up, &held), &held, NULL);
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

static void release(struct made_up *made_up, struct output *output, struct held *held)
{
	struct held latest = hmget(made_up->latest, held->facts.tid);

	if (held->kind != HELD_WAIT) {
		bytes_free(&latest.data);
		(void)hmdel(made_up->latest, held->facts.tid);
		if (held->kind == HELD_SWITCH)
			hmput(made_up->latest, held->facts.tid, *held);
		return;
	}
	held->label.names = held->data.data;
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
}

void made_up_free(struct made_up *made_up)
{
	for (size_t i = 0; i < hmlenu(made_up->latest); i++)
		bytes_free(&made_up->latest[i].value.data);
	hmfree(made_up->latest);
	arrfree(made_up->queue);
	bytes_free(&made_up->record);
	free(made_up);
}
