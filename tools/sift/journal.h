/* SPDX-License-Identifier: MIT */
/*
 * A profile of format 1 from a run without the module has the samples of the whole run, and then a
 * journal of calls and markers. Replaying that tells which samples the gate let through, and where.
 */
#ifndef TOOLS_SIFT_JOURNAL_H
#define TOOLS_SIFT_JOURNAL_H

#include <stdbool.h>

#include "sift/label.h"

/* A sample's label, or the record of a call that a sample has hit. It lasts until the next. */
struct replayed {
	struct sift_label label;
	bool timed;
	uint32_t pid; /* of a call, as is comm */
	char comm[16];
};

enum journal_verdict {
	JOURNAL_KEPT,
	JOURNAL_UNKNOWN, /* kept, in the region (unknown) */
	JOURNAL_DROPPED,
	JOURNAL_UNFOLLOWED, /* dropped, while another task had the gate open by a call */
};

/* Returns NULL if the perf.data has none. This and the next exit if it is damaged. */
struct journal *journal_load(const char *path);

/* Replays up to that time, but stops and returns true at the end of each call that has a record. */
bool journal_advance(struct journal *journal, uint64_t time_ns, struct replayed *call);

/* For a sample of the time that it has been advanced to. */
enum journal_verdict journal_judge(struct journal *journal, uint32_t tid, uint64_t time_ns,
				   struct replayed *sample);

void journal_free(struct journal *journal);

#endif
