/* SPDX-License-Identifier: MIT */
/*
 * Turns the stream of perf record -o - into the perf.data that the module would have left: only the
 * gated samples, each with its label. Times are those of CLOCK_MONOTONIC.
 */
#ifndef TOOLS_SIFT_SIFT_H
#define TOOLS_SIFT_SIFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <perfgate.h>

#include "util/words.h"

struct sift_options {
	const char *path; /* "-" for a pipe-mode stream on out_fd */
	int out_fd;
	bool labels;
	bool timed; /* the file gains the event gate-calls */
	bool waits; /* and those of waits */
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

struct sift_sample {
	uint32_t pid, tid;
	uint64_t time_ns, ip;
	uint64_t user_ip; /* the innermost user address that is known, or 0 */
	uint64_t period;
};

struct sift_label {
	const char *names; /* each with its NUL */
	size_t names_size;
	uint8_t flags; /* PERFGATE_LABEL_*, without TIMED */
	struct perfgate_call call; /* used if timed */
};

struct sift_totals {
	uint64_t kept, dropped, lost; /* perf's samples */
	bool begun; /* a file was */
};

/* False drops the sample. Samples come in the stream's order, which need not be that of time. */
typedef bool sift_judge(const struct sift_sample *sample, struct sift_label *label);

/*
 * Removes those of perf record's options that are carried out here, and adds what the stream needs.
 * Dies on those that cannot work. Set labels, timed and waits first.
 */
void sift_take_options(struct sift_options *options, struct words *perf_command,
		       size_t first_option);

/* Touches no file until perf has sent its header, so a perf that fails leaves the older profile. */
struct sift *sift_open(const struct sift_options *options, sift_judge *judge);

/* Takes any split of the stream. False once the output is full or cannot be written: stop perf. */
bool sift_feed(struct sift *sift, const void *bytes, size_t size);

/*
 * Adds the record of a call, whose call.kind is PERFGATE_CALL_END, or of a wait, whose kind is
 * PERFGATE_CALL_WAIT plus a PERFGATE_WAIT_*. call.duration_ns has the length of either.
 */
void sift_add(struct sift *sift, uint32_t pid, uint32_t tid, uint64_t time_ns,
	      const struct sift_label *label);

/* No later sample or sift_add() is older than this. Leaves the file whole, should all be killed. */
void sift_pass(struct sift *sift, uint64_t time_ns);

/* Begins the next file of --switch-output. */
void sift_switch(struct sift *sift);

/* Frees it. False, having said why, if the file lacks something. */
bool sift_close(struct sift *sift, struct sift_totals *totals);

#endif
