/* SPDX-License-Identifier: MIT */
/*
 * Changes the middle of the thread's path, for ranges that do not nest. The names further in, whoever
 * pushed them, are popped and pushed again. Past the slots that have no repeats, only the end changes.
 */
#ifndef PERFGATE_REORDER_H
#define PERFGATE_REORDER_H

#include <stdbool.h>

#include <perfgate/region.h>

struct lifted {
	const char *names[PERFGATE_MARKER_PLAIN_SLOTS_];
	unsigned int count;
};

static inline unsigned int path_depth(void)
{
	return perfgate_block_->state & PERFGATE_MARKER_DEPTH_;
}

static inline bool path_can_be_reordered(void)
{
	return path_depth() <= PERFGATE_MARKER_PLAIN_SLOTS_;
}

static inline const char *path_name(unsigned int slot)
{
	return (const char *)(uintptr_t)perfgate_block_->name[slot];
}

/* It stops at a span, which only its owner can leave and enter. */
static inline void path_lift(struct lifted *lifted, unsigned int depth)
{
	for (lifted->count = 0; path_can_be_reordered() && path_depth() > depth &&
				!perfgate_is_span_(perfgate_block_->name[path_depth() - 1]);
	     perfgate_region_pop())
		lifted->names[lifted->count++] = path_name(path_depth() - 1);
}

static inline void path_restore(struct lifted *lifted)
{
	while (lifted->count)
		perfgate_region_push(lifted->names[--lifted->count]);
}

static inline void path_insert(const char *name, unsigned int slot)
{
	struct lifted inner;

	path_lift(&inner, slot);
	perfgate_region_push(name);
	path_restore(&inner);
}

/* Takes out a name that was pushed at that slot. Returns false if it was not the innermost. */
static inline bool path_remove(const char *name, unsigned int slot)
{
	unsigned int depth = path_depth();
	struct lifted inner;

	if (!path_can_be_reordered()) {
		perfgate_region_pop();
		return true;
	}
	if (slot >= depth || path_name(slot) != name) {
		for (slot = depth; slot-- && path_name(slot) != name;)
			;
	}
	/* If another's pop has taken this name, that one's is still there, and goes instead. */
	path_lift(&inner, slot < depth ? slot + 1 : depth);
	if (depth)
		perfgate_region_pop();
	path_restore(&inner);
	return depth && slot == depth - 1;
}

#endif
