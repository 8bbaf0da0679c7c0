// SPDX-License-Identifier: MIT
/* Cuts perf's stream into records, and sends each on its way. */
#include <stdlib.h>

#include "sift/compress.h"
#include "sift/gains.h"
#include "sift/made_up.h"
#include "sift/output.h"
#include "sift/sift.h"
#include "util/containers.h"
#include "util/util.h"

/* So much of a sample has its event, its address, its thread and its time. */
struct sample_start {
	char bytes[48];
};

struct seen_sample {
	struct sample_start key;
};

struct sift {
	struct sift_options options;
	sift_judge *judge;
	struct bytes unread; /* the start of a record */
	struct bytes record; /* the one being made */
	bool has_magic, damaged;
	struct perf_header header;
	struct made_up *made_up; /* if timed */
	struct output *output; /* once the header is complete */
	struct read_counter *counters;
	struct seen_sample *this_round, *last_round;
	uint64_t kept, dropped, lost, lost_by_event;
};

struct sift *sift_open(const struct sift_options *options, sift_judge *judge)
{
	struct sift *sift = allocated(calloc(1, sizeof(*sift)));

	sift->options = *options;
	sift->options.labels |= options->timed;
	sift->judge = judge;
	return sift;
}

static bool begin_output(struct sift *sift)
{
	struct perf_header *header = &sift->header;
	const struct sift_options *options = &sift->options;
	struct compression compression = compression_at(options->compression);

	if (!arrlenu(header->events))
		return false;
	for (size_t i = 0; options->labels && i < arrlenu(header->events); i++)
		header->events[i].written_type |= PERF_SAMPLE_RAW;
	sift->made_up = options->timed ? made_up_new(header, options->waits) : NULL;
	if (options->timed && !sift->made_up)
		return false;
	if (options->compression)
		perf_header_set_feature(header, FEATURE_COMPRESSED, &compression,
					sizeof(compression));
	perf_header_set_command(header, &options->command);
	perf_header_complete(header);
	sift->output = output_open(options, header);
	return true;
}

/* Before 6.1.193, perf writes a sample again in its next round if that came as it emptied a buffer. */
static bool is_repeated(struct sift *sift, struct cursor body)
{
	size_t size = body.end - body.at;
	struct seen_sample seen = { 0 };

	memcpy(&seen.key, body.at, size < sizeof(seen.key) ? size : sizeof(seen.key));
	if (hmfind(sift->last_round, seen.key))
		return true;
	hmputs(sift->this_round, seen);
	return false;
}

static bool take_sample(struct sift *sift, uint16_t misc, struct cursor body)
{
	struct sift_label label = { 0 };
	struct parsed_sample sample;

	if (!layout_parse(&sift->header, misc, body, &sample))
		return false;
	if (sift->made_up && made_up_take_switch(sift->made_up, &sample))
		return true;
	if (!sift->judge(&sample.facts, &label)) {
		sift->dropped += !label.is_ours;
		gains_take(&sift->counters, &sample, NULL, output_files(sift->output));
		return true;
	}
	sift->kept += output_takes_more(sift->output);
	sift->record.size = 0;
	layout_write(&sift->record, &sample, sift->options.labels ? &label : NULL,
		     sift->options.timed);
	gains_take(&sift->counters, &sample, sift->record.data, output_files(sift->output));
	output_sample(sift->output, &sift->record, &sample);
	return true;
}

static bool take_record(struct sift *sift, const struct perf_event_header *head,
			struct cursor record)
{
	struct cursor body = record_body(record);

	switch (head->type) {
	case RECORD_ATTR:
		return !sift->output && perf_header_take_attr(&sift->header, body);
	case RECORD_FEATURE:
		return sift->output || perf_header_take_feature(&sift->header, body);
	case RECORD_TRACING_DATA:
		perf_header_set_feature(&sift->header, FEATURE_TRACING_DATA, record.at + head->size,
					record.end - record.at - head->size);
		return true;
	}
	if (!sift->output && !begin_output(sift))
		return false;
	switch (head->type) {
	case PERF_RECORD_SAMPLE:
		return is_repeated(sift, body) || take_sample(sift, head->misc, body);
	case RECORD_FINISHED_ROUND:
		hmfree(sift->last_round);
		sift->last_round = sift->this_round;
		sift->this_round = NULL;
		output_round(sift->output);
		return true;
	case PERF_RECORD_LOST:
		cursor_u64(&body);
		sift->lost += cursor_u64(&body);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		sift->lost_by_event += cursor_u64(&body);
		break;
	}
	if (!sift->made_up || made_up_note_record(sift->made_up, record))
		output_record(sift->output, record);
	return true;
}

/* Returns the size of what it took from the front, or 0 if that is not all there yet. */
static size_t take_next(struct sift *sift, struct cursor stream)
{
	struct perf_event_header head;
	struct cursor peek = stream;
	size_t size;

	if (!sift->has_magic) {
		uint64_t magic = cursor_u64(&peek);

		size = cursor_u64(&peek);
		if (peek.overrun)
			return 0;
		sift->has_magic = true;
		sift->damaged = magic != PERF_MAGIC || size != sizeof(struct stream_header);
		return sizeof(struct stream_header);
	}
	if (!cursor_take(&peek, 1, sizeof(head)))
		return 0;
	head = record_head(stream);
	size = head.size + (size_t)(head.type == RECORD_TRACING_DATA ? cursor_u32(&peek) : 0);
	if (peek.overrun || size > (size_t)(stream.end - stream.at))
		return 0;
	sift->damaged =
		head.size < sizeof(head) || !take_record(sift, &head, cursor_of(stream.at, size));
	return size;
}

bool sift_feed(struct sift *sift, const void *bytes, size_t size)
{
	struct bytes *unread = &sift->unread;
	size_t used = 0;

	if (sift->damaged)
		return false;
	bytes_add(unread, bytes, size);
	do {
		size = take_next(sift, cursor_of(unread->data + used, unread->size - used));
		used += size;
	} while (size && !sift->damaged);
	bytes_drop_front(unread, used);
	if (sift->damaged)
		say("cannot read what perf wrote, so the profile ends here. Check that PERF names perf itself, and that nothing else writes to its output");
	return !sift->damaged && (!sift->output || output_takes_more(sift->output));
}

void sift_add(struct sift *sift, uint32_t pid, uint32_t tid, uint64_t time_ns,
	      const struct sift_label *label)
{
	struct sift_sample facts = { pid, tid, time_ns, .period = label->call.duration_ns };

	if (sift->made_up)
		made_up_add(sift->made_up, sift->output, &facts, label);
}

void sift_pass(struct sift *sift, uint64_t time_ns)
{
	if (sift->made_up)
		made_up_pass(sift->made_up, sift->output, time_ns);
	if (sift->output)
		output_pass(sift->output, time_ns);
}

void sift_switch(struct sift *sift)
{
	if (sift->output)
		output_switch(sift->output);
}

bool sift_close(struct sift *sift, struct sift_totals *totals)
{
	bool whole = !sift->damaged;

	/* A newer perf tells of the same losses once more, for each event, when it ends. */
	*totals = (struct sift_totals){
		.kept = sift->kept,
		.begun = sift->output && (sift->options.sink || output_files(sift->output)),
		.dropped = sift->dropped,
		.lost = sift->lost > sift->lost_by_event ? sift->lost : sift->lost_by_event,
	};
	if (sift->made_up) {
		made_up_pass(sift->made_up, sift->output, UINT64_MAX);
		made_up_free(sift->made_up);
	}
	if (sift->output && !output_close(sift->output))
		whole = false;
	perf_header_free(&sift->header);
	hmfree(sift->counters);
	bytes_free(&sift->unread);
	bytes_free(&sift->record);
	hmfree(sift->this_round);
	hmfree(sift->last_round);
	free(sift);
	return whole;
}
