// SPDX-License-Identifier: MIT
/*
 * With the modifier S a sample carries counts, and perf weighs it by their gain since the one before.
 * So the counts in a file are the sums of the gains of that file's samples alone.
 */
#include <string.h>

#include "sift/gains.h"
#include "util/containers.h"

#define TID_BITS 22

void gains_take(struct read_counter **counters, const struct parsed_sample *sample, char *record,
		uint64_t file)
{
	const struct perf_event_attr *attr = &sample->event->attr;
	struct cursor counts = sample->counts;
	bool is_group = attr->read_format & PERF_FORMAT_GROUP;
	size_t times = !!(attr->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED) +
		       !!(attr->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING);

	if (counts.at == counts.end || !(attr->read_format & PERF_FORMAT_ID))
		return;
	cursor_take(&counts, is_group ? 1 + times : 0, sizeof(uint64_t));
	while (counts.at < counts.end) {
		size_t place = sizeof(struct perf_event_header) + (counts.at - sample->body.at);
		uint64_t count = cursor_u64(&counts), key;
		struct read_counter counter;

		cursor_take(&counts, is_group ? 0 : times, sizeof(uint64_t));
		/* Each thread has its own count of an inherited event. */
		key = cursor_u64(&counts) << TID_BITS | (attr->inherit ? sample->facts.tid : 0);
		cursor_take(&counts, !!(attr->read_format & FORMAT_LOST), sizeof(uint64_t));
		counter = hmgets(*counters, key);
		if (counter.file != file)
			counter.sum = 0;
		if (record) {
			/* A count falls only when another thread has been given the id. */
			counter.sum += count >= counter.count ? count - counter.count : count;
			memcpy(record + place, &counter.sum, sizeof(counter.sum));
		}
		hmputs(*counters, ((struct read_counter){ key, count, counter.sum, file }));
	}
}
