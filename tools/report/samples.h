/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_SAMPLES_H
#define TOOLS_REPORT_SAMPLES_H

#include <stdbool.h>
#include <stdint.h>

#include <perfgate.h>

#include "report/places.h"
#include "report/wakers.h"
#include "util/words.h"

/* perf gives 127 unless it is told otherwise. */
#define MAX_FRAMES 4096

/* One sample of a perf.data. It lasts until the next is read. */
struct sample {
	const char *event;
	uint64_t period;
	bool labelled;
	unsigned int flags; /* PERFGATE_LABEL_* */
	struct perfgate_call call; /* with PERFGATE_LABEL_TIMED; otherwise zero */
	struct perfgate_span_call span; /* with PERFGATE_LABEL_SPAN; otherwise zero */
	const char *note; /* of a call; otherwise empty */
	struct wakers wakers; /* of a wait */
	struct words path;
	int pid, tid;
	uint64_t time_ns;
	const char *comm;
	const struct place *const *places; /* one for each frame; NULL unless they were asked for */
	const struct frame *frames[MAX_FRAMES]; /* the innermost first */
	size_t nr_frames; /* at least one */
};

/* Such a record is no sample of the program. */
static inline bool sample_is_call(const struct sample *sample)
{
	return sample->call.kind == PERFGATE_CALL_END;
}

static inline bool sample_is_wait(const struct sample *sample)
{
	return sample->call.kind - PERFGATE_CALL_WAIT < PERFGATE_NR_WAITS;
}

/* A number that only its thread has. */
static inline uint64_t sample_thread(const struct sample *sample)
{
	return (uint64_t)(uint32_t)sample->pid << 32 | (uint32_t)sample->tid;
}

/* For a wait, its kind. */
const char *sample_event(const struct sample *of);

struct sample_source {
	const char *path;
	bool call_chains;
	const struct words *chosen_events; /* see hybrid_begin() */
	bool places;
};

/* Starts perf on the file. A process reads one at a time. All of these exit on failure. */
void samples_open(const struct sample_source *source);

/* Of the file that has been opened. */
struct call_graph samples_call_graph(void);

/* Returns NULL after the last, once perf has ended well. */
const struct sample *samples_next(void);

/* After the last sample. Its path lasts until another file has been read. */
struct changed_builds samples_changed_builds(void);

/* How many records found the ring buffer full, so far. */
uint64_t samples_lost(void);

#endif
