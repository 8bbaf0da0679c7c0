// SPDX-License-Identifier: MIT
/* A perf.data in, and one with some of its samples out. All other records stay. */
#include <errno.h>
#include <string.h>

#include "sift/extract.h"
#include "sift/gains.h"
#include "sift/reader.h"
#include "sift/writer.h"
#include "util/containers.h"

#define LARGEST_BACKLOG (1 << 20)

struct extraction {
	int fd, error;
	extract_judge *judge;
	struct perf_header header;
	struct writer *writer; /* once the header is complete */
	bool has_rounds;
	struct read_counter *counters;
	struct bytes record;
	uint64_t sample_times[2]; /* the first and the last */
	int64_t samples;
};

/* The files of a folder come one after the other, so perf has to sort them as one round. */
static void begin_file(struct extraction *extraction)
{
	static const int untrue[] = { FEATURE_AUXTRACE, FEATURE_DIR_FORMAT, FEATURE_COMPRESSED };
	struct perf_header *header = &extraction->header;

	extraction->has_rounds = !header->features[FEATURE_DIR_FORMAT].data;
	for (size_t i = 0; i < ARRAY_SIZE(untrue); i++) {
		bytes_free(&header->features[untrue[i]]);
		header->features[untrue[i]] = (struct bytes){ 0 };
	}
	perf_header_complete(header);
	extraction->writer = writer_open(extraction->fd, false, header, 0);
}

static void flush(struct extraction *extraction)
{
	if (!writer_flush(extraction->writer) && !extraction->error)
		extraction->error = errno;
}

static void add(struct extraction *extraction, const void *record, size_t size)
{
	if (extraction->error)
		return;
	writer_add(extraction->writer, record, size);
	if (writer_backlog(extraction->writer) >= LARGEST_BACKLOG)
		flush(extraction);
}

/* end is what the raw data ends with. Returns false if that is no label. */
static bool find_label(struct cursor raw, struct sift_label *label, struct perfgate_label *end)
{
	uint32_t size = cursor_u32(&raw);

	*label = (struct sift_label){ .names = perfgate_label_find(raw.at, size, end) };
	if (!label->names)
		return false;
	label->names_size = end->names_size;
	label->flags =
		end->flags & ~(PERFGATE_LABEL_TIMED | PERFGATE_LABEL_SPAN | PERFGATE_LABEL_NOTE);
	if (end->flags & PERFGATE_LABEL_TIMED)
		perfgate_label_find_call(raw.at, size, &label->call);
	if (end->flags & PERFGATE_LABEL_SPAN)
		perfgate_label_find_span(raw.at, size, &label->span);
	return true;
}

static bool take_sample(struct extraction *extraction, struct cursor record)
{
	uint64_t *times = extraction->sample_times;
	struct bytes *copy = &extraction->record;
	struct parsed_sample sample;
	struct perfgate_label end;
	struct sift_label label;
	bool is_labelled;

	if (!layout_parse(&extraction->header, record_head(record).misc, record_body(record),
			  &sample))
		return false;
	is_labelled = find_label(sample.raw, &label, &end);
	if (!extraction->judge(sample.event->name, is_labelled ? &label : NULL)) {
		gains_take(&extraction->counters, &sample, NULL, 1);
		return true;
	}
	copy->size = 0;
	bytes_add(copy, record.at, record.end - record.at);
	if (is_labelled) {
		end.flags = label.flags;
		memcpy(copy->data + (sample.raw.end - record.at) - sizeof(end), &end, sizeof(end));
	}
	gains_take(&extraction->counters, &sample, copy->data, 1);
	if (!extraction->samples++ || sample.facts.time_ns < times[0])
		times[0] = sample.facts.time_ns;
	if (sample.facts.time_ns > times[1])
		times[1] = sample.facts.time_ns;
	add(extraction, copy->data, copy->size);
	return true;
}

static bool take_record(void *context, struct cursor record)
{
	struct extraction *extraction = context;
	uint32_t type = record_head(record).type;

	if (!extraction->writer)
		begin_file(extraction);
	if (type == PERF_RECORD_SAMPLE)
		return take_sample(extraction, record);
	if (type != RECORD_FINISHED_ROUND || extraction->has_rounds)
		add(extraction, record.at, record.end - record.at);
	return true;
}

int64_t extract_samples(const char *path, int fd, extract_judge *judge)
{
	struct extraction extraction = { .fd = fd, .judge = judge };

	read_profile(path, &extraction.header, take_record, &extraction);
	flush(&extraction);
	writer_update_feature(extraction.writer, FEATURE_SAMPLE_TIME, extraction.sample_times,
			      sizeof(extraction.sample_times));
	/* The writer brings features up to date only with some record. */
	add(&extraction,
	    &(struct perf_event_header){ RECORD_FINISHED_ROUND, 0,
					 sizeof(struct perf_event_header) },
	    sizeof(struct perf_event_header));
	flush(&extraction);
	writer_free(extraction.writer);
	perf_header_free(&extraction.header);
	hmfree(extraction.counters);
	bytes_free(&extraction.record);
	errno = extraction.error;
	return extraction.error ? -1 : extraction.samples;
}
