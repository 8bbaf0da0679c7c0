/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_OPTIONS_H
#define TOOLS_SIFT_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "perf/args.h"
#include "util/words.h"

/* The name of the event whose samples lend their stacks to waits. */
#define SWITCH_EVENT "blocked"
/* And to wakers. With this name, perf need not search all tracepoints for the event's. */
#define WAKING_EVENT "sched:sched_waking"

#define CALLS_EVENT "gate-calls"

struct sift_options {
	const struct sift_sink *sink; /* if not NULL, it gets the records, and no file is written */
	const char *path; /* "-" for a pipe-mode stream on out_fd */
	int out_fd;
	bool labels;
	bool timed; /* the file gains the event gate-calls */
	bool waits; /* and those of waits */
	bool light_waits; /* they get no stacks and no wakers */
	bool quiet;

	/* sift_take_options() fills in these, and path, and sets quiet for perf's -q. */
	struct words command; /* as it was, for the header */
	bool wait_stacks; /* the user's rights let waits have stacks */
	int compression; /* zstd's level, or 0 */
	bool switch_on_signal; /* SIGUSR2 is for sift_switch() */
	uint64_t switch_bytes, switch_ns, max_bytes;
	unsigned int max_files;
	bool timestamp_filename;
	bool no_build_ids, no_build_id_cache, all_build_ids;
};

/*
 * Removes those of perf record's options that are carried out here, and adds what the stream needs.
 * Dies on those that cannot work. Set labels, timed and waits first.
 */
void sift_take_options(struct sift_options *options, struct words *perf_command,
		       size_t first_option);

/* False if that would refuse these options. */
bool sift_accepts(const struct perf_args *scan);

#endif
