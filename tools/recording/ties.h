/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_TIES_H
#define TOOLS_RECORDING_TIES_H

#include "recording/trails.h"

/* The calls that a task was started in. Its parent is the nearest ancestor that has a path of its own. */
struct ties {
	struct tied_call *calls; /* the outermost first */
	size_t sealed; /* so many cannot be popped */
	struct perfgate_span_call span; /* the innermost of the parent's */
	uint64_t born_ns;
	bool has_lost; /* a call has ended that the task's thread may not have heard of */

	uint32_t parents_tid;
	struct ties *parent; /* NULL once that has left them all */
	struct trail *parents_trail;
	size_t held; /* the calls that the parent was still in, at checked_ns */
	uint64_t checked_ns;

	/* The task as a parent. */
	uint32_t tid;
	struct trail *first_trail;
	bool has_children;
	size_t held_for_children; /* by counting.c */
};

/* The trail is the parent's present one, or NULL. */
void ties_begin(struct ties *ties, struct ties *parent, struct trail *trail, uint64_t born_ns);

/* For a thread whose creator has only the path of its own ties. */
void ties_copy(struct ties *ties, struct ties *creators);

/* Finds the calls that have ended. It must come before their part of the parent's log is forgotten. */
void ties_update(struct ties *ties);

/* The parent has exited. */
void ties_cut(struct ties *ties, uint64_t time_ns);

/* The path of those that were open at the time. */
struct path *ties_path(struct ties *ties, uint64_t time_ns);

/* The span that this path begins with, if any. */
struct perfgate_span_call ties_span(const struct ties *ties, uint64_t time_ns);

/* As trail_look_up(), without the inherited calls that had ended. */
struct spot ties_look_up(struct ties *ties, struct trail *trail, uint64_t time_ns);

/* Gives a thread that waits, and has no levels, one for each of the first calls. */
void ties_seed(struct ties *ties, struct thread *thread, size_t count);

/* Tells the thread of the ends that it cannot see for itself. */
void ties_tell(const struct ties *ties, const struct thread *thread);

void ties_free(struct ties *ties);

#endif
