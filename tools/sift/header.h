/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_HEADER_H
#define TOOLS_SIFT_HEADER_H

#include "sift/bytes.h"
#include "sift/format.h"
#include "util/words.h"

struct recorded_event {
	struct perf_event_attr attr; /* as perf opened it */
	uint64_t written_type; /* the sample_type in the output */
	struct bytes whole_attr; /* a newer perf's is longer */
	struct bytes ids;
	char *name;
};

struct event_id {
	uint64_t id;
	size_t event;
};

/* What perf says of a run before the first record. One that is all zeros is empty. */
struct perf_header {
	struct recorded_event *events;
	struct event_id *ids; /* in order */
	struct bytes features[NR_FEATURES]; /* one that is absent has no data */
	uint64_t end_mark; /* the number of features that perf knows */
};

/* These take what follows a record's own header, and return false if it makes no sense. */
bool perf_header_take_attr(struct perf_header *header, struct cursor body);
bool perf_header_take_feature(struct perf_header *header, struct cursor body);

void perf_header_set_feature(struct perf_header *header, size_t feature, const void *data,
			     size_t size);
void perf_header_set_command(struct perf_header *header, const struct words *command);

/* Adds an event that the kernel never saw, and returns its index. */
size_t perf_header_add_event(struct perf_header *header, const struct perf_event_attr *attr,
			     const char *name);

/* Brings the features in line with the events, once those are final. */
void perf_header_complete(struct perf_header *header);

/* NULL if no event has that id. */
const struct recorded_event *perf_header_find(const struct perf_header *header, uint64_t id);

/* Each adds to an empty buffer all that comes before the data. The first fills in the sections. */
void perf_header_for_file(const struct perf_header *header, struct bytes *out,
			  struct file_header *top, struct section *features);
void perf_header_for_stream(const struct perf_header *header, struct bytes *out);

void perf_header_free(struct perf_header *header);

#endif
