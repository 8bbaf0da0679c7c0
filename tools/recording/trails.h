/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_TRAILS_H
#define TOOLS_RECORDING_TRAILS_H

#include "recorder/arena.h"
#include "recording/paths.h"
#include "recording/span_log.h"

/* In place of a time: whatever holds now. */
#define LATEST (UINT64_MAX - 1)

/* perfgate's side of one thread's part of the arena. A task has another after each exec. */
struct trail {
	struct thread *thread;
	struct trail *older;
	bool is_past; /* its program has been replaced */
	bool is_handed_on; /* its open calls go on in the next */
	bool is_summed;
	uint64_t past_ns; /* of that exec */
	arena_ref *pages; /* of the log, the oldest first */
	uint32_t passed; /* entries of the first page */
	struct span_log spans;
};

/* Where a thread was. */
struct spot {
	struct path *path; /* unknown_path if it was not written down */
	uint32_t flags; /* PLACE_* */
};

struct trail *trail_new(struct thread *thread, struct trail *older);

/* The path of a node of any thread. */
struct path *trail_path_at(uint32_t place);

struct spot trail_look_up(struct trail *trail, uint64_t time_ns);

/* 0 if it was not written down. */
uint32_t trail_place_at(struct trail *trail, uint64_t time_ns);

/*
 * These return arrays of the levels that had begun by begun_ns. The first has those that are still open,
 * the outermost first and with no end, and says until when that is known. The second has the innermost first.
 */
struct log_entry *trail_open_levels(const struct trail *trail, uint64_t begun_ns,
				    uint64_t *until_ns);
struct log_entry *trail_ended_levels(struct trail *trail, uint64_t begun_ns, uint64_t after_ns,
				     uint64_t until_ns);

/* Nothing up to this time will be looked up again. Hands over each call that ended by then. */
typedef void call_visitor(void *context, const struct log_entry *call);
void trail_pass(struct trail *trail, uint64_t time_ns, call_visitor *visit, void *context);

/* Its pages are used again only if its thread can no longer write to them. */
void trail_free(struct trail *trail, bool is_dead);

#endif
