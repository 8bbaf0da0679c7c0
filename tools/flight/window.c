// SPDX-License-Identifier: MIT
/* Makes an ordinary perf.data of a stretch of the ring. */
#include <errno.h>
#include <sys/param.h>

#include "flight/segments.h"
#include "flight/stacks.h"
#include "flight/window.h"
#include "sift/programs.h"
#include "sift/writer.h"
#include "util/containers.h"

#define LARGEST_BACKLOG (1 << 20)
/* Without frame pointers, a chain has the sampled address and at times a stray word. */
#define LONGEST_BROKEN_CHAIN 2

struct timed_sample {
	struct parsed_sample parsed;
	struct perfgate_call call;
	struct perfgate_span_call span;
	struct cursor names;
};

static bool parse(const struct perf_header *header, struct cursor record,
		  struct parsed_sample *sample)
{
	return record_head(record).type == PERF_RECORD_SAMPLE &&
	       layout_parse(header, record_head(record).misc, record_body(record), sample);
}

static bool parse_timed(const struct perf_header *header, struct cursor record,
			struct timed_sample *sample)
{
	struct perfgate_label label;
	struct cursor raw;
	const char *names;
	uint32_t size;

	if (!parse(header, record, &sample->parsed))
		return false;
	raw = sample->parsed.raw;
	size = cursor_u32(&raw);
	names = perfgate_label_find(raw.at, size, &label);
	sample->names = cursor_of(names, names ? label.names_size : 0);
	if (!names || perfgate_label_find_span(raw.at, size, &sample->span))
		sample->span = (struct perfgate_span_call){ 0 };
	return names && !perfgate_label_find_call(raw.at, size, &sample->call);
}

bool call_of_record(const struct perf_header *header, struct cursor record, struct call *call)
{
	const char *names[PERFGATE_MAX_LEVELS];
	struct timed_sample sample;
	size_t count = 0;

	if (!parse_timed(header, record, &sample) || sample.call.kind != PERFGATE_CALL_END)
		return false;
	for (const char *at = sample.names.at; at < sample.names.end && count < ARRAY_SIZE(names);
	     at += strlen(at) + 1)
		names[count++] = at;
	*call = (struct call){ call_path(names, count),
			       sample.parsed.facts.pid,
			       sample.call.tid,
			       sample.call.start_ns,
			       .end_ns = sample.call.start_ns + sample.call.duration_ns,
			       .span = sample.span,
			       .is_span = sample.span.has_ended };
	return true;
}

/* perf adds a modifier to the name of an event that it had to restrict. */
static const struct recorded_event *event_named(const struct perf_header *header, const char *name)
{
	for (size_t i = arrlenu(header->events); i--;) {
		if (starts_with(header->events[i].name, name))
			return &header->events[i];
	}
	return NULL;
}

static void make_up(struct window *window, const char *event, const struct call *call,
		    uint64_t period, struct perfgate_call label_call)
{
	struct parsed_sample sample = { { call->pid, call->tid, call->end_ns, .period = period },
					event_named(window->ring.header, event),
					.misc = PERF_RECORD_MISC_USER };
	const char *names[PERFGATE_MAX_LEVELS];
	size_t count = call->path->path ? row_path(call->path, names) : 0;
	struct sift_label label = { .flags = call->span.origin_tid ? PERFGATE_LABEL_SPAN : 0,
				    .call = label_call,
				    .span = call->span };
	struct bytes text = { 0 };

	if (!sample.event)
		return;
	for (size_t i = 0; i < count; i++)
		bytes_add(&text, names[i], strlen(names[i]) + 1);
	/* A reader takes a wait to come before the end of its call. */
	sample.facts.time_ns -= label_call.kind != PERFGATE_CALL_END;
	label.names = text.data;
	label.names_size = text.size;
	label.span.has_ended = call->is_span && label_call.kind == PERFGATE_CALL_END;
	layout_make_up(&window->records, &sample, &label);
	bytes_free(&text);
}

static void add_open(struct window *window, const struct call *call)
{
	if (call->wait_ns && call->wait_ns < call->end_ns)
		make_up(window, wait_name(call->wait_kind), call, call->end_ns - call->wait_ns,
			(struct perfgate_call){ call->wait_ns, 0, call->tid,
						PERFGATE_CALL_WAIT + call->wait_kind });
	make_up(window, CALLS_EVENT, call, call_length(call),
		(struct perfgate_call){ call->start_ns, call_length(call), call->tid,
					PERFGATE_CALL_END });
	arrput(window->calls, *call);
}

static int compare_calls(const void *a, const void *b)
{
	return (call_length(a) < call_length(b)) - (call_length(a) > call_length(b));
}

void window_gather(struct window *window, const struct call *open)
{
	struct cursor rest, record;
	struct call call;

	ring_copy(window->from_ns, window->to_ns, &window->records);
	rest = cursor_of(window->records.data, window->records.size);
	while (record_next(&rest, &record)) {
		if (call_of_record(window->ring.header, record, &call))
			arrput(window->calls, call);
	}
	for (size_t i = arrlenu(open); i--;)
		add_open(window, &open[i]);
	if (window->calls)
		qsort(window->calls, arrlenu(window->calls), sizeof(call), compare_calls);
}

static bool has_own_stack(const struct parsed_sample *sample)
{
	struct cursor chain = sample->chain;
	uint64_t left = cursor_u64(&chain);

	while (left && cursor_u64(&chain) != (uint64_t)PERF_CONTEXT_USER)
		left--;
	return left > 1 + LONGEST_BROKEN_CHAIN || sample->stack.end - sample->stack.at > 8;
}

static const struct stack_copy *better_stack(const struct timed_sample *sample)
{
	const struct sift_sample *facts = &sample->parsed.facts;

	if (sample->call.kind != PERFGATE_CALL_WAIT + PERFGATE_WAIT_BLOCKED ||
	    has_own_stack(&sample->parsed))
		return NULL;
	return stacks_find(facts->tid, minus(facts->time_ns, facts->period), facts->time_ns);
}

/* A reader finds a sample's event by its id, so that has to be where the other events have it. */
static void add_event_with_stacks(struct perf_header *header)
{
	const char *name = wait_name(PERFGATE_WAIT_BLOCKED);
	const struct recorded_event *like = event_named(header, name);
	struct perf_event_attr attr;

	if (!like)
		return;
	attr = like->attr;
	attr.sample_type &= (2 * PERF_SAMPLE_RAW - 1) | PERF_SAMPLE_IDENTIFIER;
	stacks_describe(&attr);
	perf_header_add_event(header, &attr, name);
}

/* The fields before the call chain are those of an empty sample of that event. */
static void put_with_stack(struct bytes *out, const struct perf_header *header, size_t event,
			   const struct parsed_sample *wait, const struct stack_copy *copy)
{
	struct parsed_sample empty = { wait->facts, &header->events[event], .misc = wait->misc };

	if ((wait->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		empty.facts.ip = copy->pc;
	layout_make_up(out, &empty, &(struct sift_label){ 0 });
	parse(header, cursor_of(out->data, out->size), &empty);
	out->size = empty.chain.at - out->data;
	stacks_put(out, wait, copy);
	bytes_end_record(out, 0);
}

/* The rows have only that part of a wait which lies in the window. */
static void cut_wait(struct bytes *copy, const struct window *window,
		     const struct perf_header *header)
{
	struct parsed_sample wait;
	uint64_t period;

	if (!parse(header, cursor_of(copy->data, copy->size), &wait))
		return;
	period = MIN(wait.facts.period, minus(wait.facts.time_ns, window->from_ns));
	memcpy(copy->data + (wait.counts.at - copy->data) - sizeof(period), &period,
	       sizeof(period));
}

/* Returns the record as the file is to have it, which may be in the buffer. */
static struct cursor revise(struct bytes *buffer, const struct window *window,
			    const struct perf_header *header, struct cursor record)
{
	const struct stack_copy *copy;
	struct timed_sample sample;

	if (!parse_timed(header, record, &sample) ||
	    sample.call.kind - PERFGATE_CALL_WAIT >= PERFGATE_NR_WAITS)
		return record;
	copy = better_stack(&sample);
	buffer->size = 0;
	if (copy)
		put_with_stack(buffer, header, arrlenu(header->events) - 1, &sample.parsed, copy);
	else
		bytes_add(buffer, record.at, record.end - record.at);
	cut_wait(buffer, window, header);
	return cursor_of(buffer->data, buffer->size);
}

static void write_segments(struct writer *writer, struct cursor map)
{
	struct bytes records = { 0 };
	struct cursor rest;

	segments_add(&records, map);
	rest = cursor_of(records.data, records.size);
	for (struct cursor record; record_next(&rest, &record);)
		writer_add(writer, record.at, record.end - record.at);
	bytes_free(&records);
}

static bool write_records(const struct window *window, const struct perf_header *header,
			  struct writer *writer, struct programs *programs)
{
	struct cursor rest = cursor_of(window->records.data, window->records.size), record;
	uint64_t times[2] = { window->to_ns, window->from_ns };
	struct bytes buffer = { 0 };
	struct parsed_sample sample;
	bool written = true;

	while (written && record_next(&rest, &record)) {
		record = revise(&buffer, window, header, record);
		programs_note_record(programs, record);
		if (parse(header, record, &sample)) {
			programs_note_sample(programs, &sample);
			times[0] = MIN(times[0], sample.facts.time_ns);
			times[1] = MAX(times[1], sample.facts.time_ns);
		}
		writer_add(writer, record.at, record.end - record.at);
		if (stacks_are_kept() && !header->events->attr.mmap_data)
			write_segments(writer, record);
		written = writer_backlog(writer) < LARGEST_BACKLOG || writer_flush(writer);
	}
	writer_update_feature(writer, FEATURE_SAMPLE_TIME, times, sizeof(times));
	bytes_free(&buffer);
	return written && writer_flush(writer);
}

bool window_write(const struct window *window, int fd, struct words *names)
{
	const struct sift_options *options = window->ring.options;
	struct programs *programs = programs_new(options->all_build_ids);
	struct perf_header header;
	struct bytes ids = { 0 };
	struct writer *writer;
	bool written;
	int error;

	ring_copy_header(&header, window->ring.header);
	add_event_with_stacks(&header);
	perf_header_complete(&header);
	writer = writer_open(fd, false, &header, options->compression);
	written = write_records(window, &header, writer, programs);
	if (written && !options->no_build_ids)
		programs_identify(programs, &ids, names);
	if (ids.size) {
		writer_add_feature(writer, FEATURE_BUILD_ID, &ids);
		written = writer_flush(writer);
	}
	error = errno;
	writer_free(writer);
	bytes_free(&ids);
	programs_free(programs);
	perf_header_free(&header);
	errno = error;
	return written;
}

void window_free(struct window *window)
{
	bytes_free(&window->records);
	arrfree(window->calls);
}
