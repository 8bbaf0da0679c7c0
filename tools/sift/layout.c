// SPDX-License-Identifier: MIT
/* The places of a sample's fields, which are the kernel's ABI: see perf_event_open(2). */
#include <string.h>

#include "sift/layout.h"

#define WORD sizeof(uint64_t)

#ifdef __aarch64__
#define IP_REGISTER 32
#else
#define IP_REGISTER 8
#endif

#define BEFORE_ID (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define AFTER_ID (PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define AFTER_RAW (~(2ULL * PERF_SAMPLE_RAW - 1) & ~(uint64_t)PERF_SAMPLE_IDENTIFIER)

static size_t bits(uint64_t mask)
{
	return __builtin_popcountll(mask);
}

static uint64_t field(struct cursor *body, uint64_t present)
{
	return present ? cursor_u64(body) : 0;
}

/* perf sees to it that all events have their id at one place. */
static const struct recorded_event *event_of(const struct perf_header *header, struct cursor body)
{
	uint64_t type = header->events->attr.sample_type;

	if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
		return header->events;
	if (!(type & PERF_SAMPLE_IDENTIFIER))
		cursor_take(&body, bits(type & BEFORE_ID), WORD);
	return perf_header_find(header, cursor_u64(&body));
}

static void skip_counts(struct cursor *body, uint64_t format)
{
	uint64_t members = format & PERF_FORMAT_GROUP ? cursor_u64(body) : 1;
	uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

	cursor_take(body, bits(format & times), WORD);
	cursor_take(body, members, (1 + bits(format & (PERF_FORMAT_ID | FORMAT_LOST))) * WORD);
}

static void skip_branches(struct cursor *body, uint64_t type)
{
	uint64_t count = cursor_u64(body);

	field(body, type & BRANCH_HW_INDEX);
	cursor_take(body, count,
		    sizeof(struct perf_branch_entry) + (type & BRANCH_COUNTERS ? WORD : 0));
}

/* Returns the instruction pointer, or 0. */
static uint64_t skip_registers(struct cursor *body, uint64_t mask)
{
	uint64_t ip = 1ULL << IP_REGISTER, value;

	if (cursor_u64(body) == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	cursor_take(body, bits(mask & (ip - 1)), WORD);
	value = field(body, mask & ip);
	cursor_take(body, bits(mask >> (IP_REGISTER + 1)), WORD);
	return value;
}

static uint64_t first_user_address(struct cursor chain)
{
	for (uint64_t left = cursor_u64(&chain); left && !chain.overrun; left--) {
		if (cursor_u64(&chain) == (uint64_t)PERF_CONTEXT_USER)
			return cursor_u64(&chain);
	}
	return 0;
}

/* What the cursor has passed since the mark, which then moves up. */
static struct cursor passed(const char **mark, const struct cursor *body)
{
	struct cursor part = { .at = *mark, .end = body->at };

	*mark = body->at;
	return part;
}

bool layout_parse(const struct perf_header *header, uint16_t misc, struct cursor body,
		  struct parsed_sample *sample)
{
	const struct recorded_event *event = event_of(header, body);
	struct sift_sample *facts = &sample->facts;
	const char *mark;
	uint64_t type;

	if (!event)
		return false;
	*sample = (struct parsed_sample){ .event = event, .misc = misc, .body = body };
	type = event->attr.sample_type;
	field(&body, type & PERF_SAMPLE_IDENTIFIER);
	facts->ip = field(&body, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID) {
		facts->pid = cursor_u32(&body);
		facts->tid = cursor_u32(&body);
	}
	facts->time_ns = field(&body, type & PERF_SAMPLE_TIME);
	cursor_take(&body, bits(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | AFTER_ID)), WORD);
	facts->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(&body) : event->attr.sample_period;

	mark = body.at;
	if (type & PERF_SAMPLE_READ)
		skip_counts(&body, event->attr.read_format);
	sample->counts = passed(&mark, &body);
	if (type & PERF_SAMPLE_CALLCHAIN)
		cursor_take(&body, cursor_u64(&body), WORD);
	sample->chain = passed(&mark, &body);
	if (type & PERF_SAMPLE_RAW)
		cursor_take(&body, cursor_u32(&body), 1);
	sample->raw = passed(&mark, &body);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&body, event->attr.branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		facts->user_ip = skip_registers(&body, event->attr.sample_regs_user);
	mark = body.at;
	if (type & PERF_SAMPLE_STACK_USER) {
		uint64_t size = cursor_u64(&body);

		cursor_take(&body, size, 1);
		field(&body, size);
	}
	sample->stack = passed(&mark, &body);

	if ((misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		facts->user_ip = facts->ip;
	else if (!facts->user_ip)
		facts->user_ip = first_user_address(sample->chain);
	return !body.overrun;
}

uint64_t layout_time(const struct perf_header *header, struct cursor body)
{
	const struct recorded_event *event = header->events;
	uint64_t type = event->attr.sample_type;
	size_t words = (body.end - body.at) / WORD, from_end;

	if (words && type & PERF_SAMPLE_IDENTIFIER) {
		struct cursor last = cursor_of(body.end - WORD, WORD);

		type = (perf_header_find(header, cursor_u64(&last)) ?: event)->attr.sample_type;
	}
	from_end = 1 + bits(type & (PERF_SAMPLE_ID | AFTER_ID | PERF_SAMPLE_IDENTIFIER));
	if (!event->attr.sample_id_all || !(type & PERF_SAMPLE_TIME) || from_end > words)
		return 0;
	body.at = body.end - from_end * WORD;
	return cursor_u64(&body);
}

/* The label must end the raw data, so the padding comes before it. */
static void put_raw(struct bytes *out, struct cursor own, const struct sift_label *label,
		    bool timed)
{
	uint8_t flags = timed ? label->flags | PERFGATE_LABEL_TIMED :
				label->flags & ~(PERFGATE_LABEL_SPAN | PERFGATE_LABEL_NOTE);
	struct perfgate_label end = { label->names_size, flags, PERFGATE_LABEL_VERSION,
				      PERFGATE_LABEL_MAGIC };
	size_t span_size = flags & PERFGATE_LABEL_SPAN ? sizeof(label->span) : 0;
	size_t note_size = flags & PERFGATE_LABEL_NOTE ? sizeof(label->note) : 0;
	bool has_wakers = flags & PERFGATE_LABEL_WAKERS;
	size_t own_size = has_wakers ? label->wakers_size : cursor_u32(&own);
	size_t call_size = timed ? sizeof(label->call) : 0;
	size_t size =
		own_size + note_size + span_size + call_size + label->names_size + sizeof(end);
	size_t padding = -(size + sizeof(uint32_t)) % WORD;

	bytes_add_u32(out, size + padding);
	bytes_add(out, has_wakers ? label->wakers : own.at, own_size);
	bytes_add(out, NULL, padding);
	bytes_add(out, &label->note, note_size);
	bytes_add(out, &label->span, span_size);
	bytes_add(out, &label->call, call_size);
	bytes_add(out, label->names, label->names_size);
	bytes_add(out, &end, sizeof(end));
}

/* As the kernel does, cuts the dump of the stack so that the record's size fits its 16 bits. */
static void put_stack(struct bytes *out, struct cursor stack, size_t excess)
{
	uint64_t size = cursor_u64(&stack), used;
	const char *dump = cursor_take(&stack, size, 1);

	if (!dump)
		return;
	used = cursor_u64(&stack);
	size -= excess < size ? excess : size;
	bytes_add_u64(out, size);
	bytes_add(out, dump, size);
	if (size)
		bytes_add_u64(out, used < size ? used : size);
}

/* Adds all from the call chain on, and ends the record. */
static void put_rest(struct bytes *out, size_t start, const struct parsed_sample *sample,
		     const struct sift_label *label, bool timed)
{
	size_t size;

	bytes_add(out, sample->chain.at, sample->chain.end - sample->chain.at);
	put_raw(out, sample->raw, label, timed);
	bytes_add(out, sample->raw.end, sample->stack.at - sample->raw.end);
	size = out->size - start + (sample->body.end - sample->stack.at);
	put_stack(out, sample->stack, size > LARGEST_RECORD ? size - LARGEST_RECORD : 0);
	bytes_add(out, sample->stack.end, sample->body.end - sample->stack.end);
	bytes_end_record(out, start);
}

void layout_write(struct bytes *out, const struct parsed_sample *sample,
		  const struct sift_label *label, bool timed)
{
	size_t start = bytes_begin_record(out, PERF_RECORD_SAMPLE, sample->misc);

	bytes_add(out, sample->body.at,
		  (label ? sample->chain.at : sample->body.end) - sample->body.at);
	if (label)
		put_rest(out, start, sample, label, timed);
	else
		bytes_end_record(out, start);
}

static void put_field(struct bytes *out, uint64_t present, uint64_t value)
{
	if (present)
		bytes_add_u64(out, value);
}

void layout_make_up(struct bytes *out, const struct parsed_sample *sample,
		    const struct sift_label *label)
{
	size_t start = bytes_begin_record(out, PERF_RECORD_SAMPLE, sample->misc);
	const struct recorded_event *event = sample->event;
	const struct sift_sample *facts = &sample->facts;
	struct cursor ids = cursor_of(event->ids.data, event->ids.size);
	uint64_t type = event->written_type, id = cursor_u64(&ids);

	put_field(out, type & PERF_SAMPLE_IDENTIFIER, id);
	put_field(out, type & PERF_SAMPLE_IP, facts->ip);
	bytes_add_u32(out, facts->pid);
	bytes_add_u32(out, facts->tid);
	bytes_add_u64(out, facts->time_ns);
	put_field(out, type & PERF_SAMPLE_ADDR, 0);
	put_field(out, type & PERF_SAMPLE_ID, id);
	put_field(out, type & PERF_SAMPLE_STREAM_ID, id);
	put_field(out, type & PERF_SAMPLE_CPU, UINT32_MAX);
	bytes_add_u64(out, facts->period);
	if (sample->body.at) {
		put_rest(out, start, sample, label, true);
		return;
	}
	put_field(out, type & PERF_SAMPLE_CALLCHAIN, 0);
	put_raw(out, cursor_of("", 0), label, true);
	/* Each later field is one zero when it is empty. */
	bytes_add(out, NULL, bits(type & AFTER_RAW) * WORD);
	bytes_end_record(out, start);
}
