/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_WATCH_H
#define TOOLS_USERSPACE_WATCH_H

#include "model/model.h"

/* What the backend keeps for a task, beside the model's. Each part names the file that writes it. */
struct watch {
	struct task *task;

	/* blocks.c */
	uint64_t block; /* its address in the program, or 0 */
	bool block_is_local;
	uint32_t seen_state;

	/* rings.c */
	struct ring *ring;
	uint32_t ring_size, ring_tail;
	struct watch *next_with_ring;

	/* accounts.c */
	struct watch *next_running;
	bool is_running;
	bool reopened; /* it has opened a gate that was open */

	/* tallies.c */
	uint64_t waits_since_ns; /* 0 while it runs */
	unsigned int wait_kind;
	bool waits_for_us;

	/* supervisor.c */
	struct watch *next_mover;
	bool has_moved;
};

static inline struct watch *watch_of(const struct task *task)
{
	return task->watch;
}

/* Takes a watch off the list that goes through that field, if it is on it. */
#define WATCH_UNLINK(list, watch, field)                         \
	do {                                                     \
		struct watch **link;                             \
		for (link = &(list); *link && *link != (watch);) \
			link = &(*link)->field;                  \
		if (*link)                                       \
			*link = (watch)->field;                  \
	} while (0)

#endif
