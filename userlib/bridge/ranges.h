/* SPDX-License-Identifier: MIT */
/*
 * A range is what another tool's markers begin and end. It becomes a name in the thread's path.
 * An end takes the thread's latest range on the same stack, which is any address that the family
 * chooses: each of NVTX's domains, for one, nests by itself.
 */
#ifndef BRIDGE_RANGES_H
#define BRIDGE_RANGES_H

#include "../reorder.h"
#include "binding.h"
#include "names.h"
#include "notes.h"

#define NO_NAME "(no name)"

struct range {
	struct range *next;
	const void *stack;
	const char *name;
	unsigned int slot;
	int level; /* on its stack, for the family that reports it */
	char text[RANGE_TEXT];
};

struct ranges {
	struct range *open, *spare; /* the latest first */
	unsigned int count; /* of both */
	unsigned long skipped; /* open ones that found no room */
};

extern __thread struct ranges ranges;

/* Also gets the thread's block. If it fails, the range in hand counts as skipped. */
bool range_add_spare(void);

void range_begin_copy_slowly(const void *stack, const char *name);

/* With a name, the latest that has it. Returns the slot that it had. */
unsigned int range_end_slowly(const void *stack, const char *name, bool must_nest);

static inline QUICK struct range *range_take_spare(struct range *range, const void *stack)
{
	ranges.spare = range->next;
	range->next = ranges.open;
	range->stack = stack;
	ranges.open = range;
	return range;
}

static inline QUICK struct range *range_take(const void *stack)
{
	if (__builtin_expect(!ranges.spare, 0) && !range_add_spare())
		return NULL;
	return range_take_spare(ranges.spare, stack);
}

static inline QUICK void range_push(struct range *range, const char *name)
{
	range->name = name;
	range->slot = path_depth();
	perfgate_region_push(name);
}

/* For a name that fits, and lasts until the end. */
static inline QUICK void range_begin(const void *stack, const char *name)
{
	struct range *range = range_take(stack);

	if (range)
		range_push(range, name ?: NO_NAME);
}

/* Does nothing, and returns false, unless all is usual and the name lacks the unwanted character. */
static inline QUICK bool range_begin_copy_quickly(const void *stack, const char *name,
						  char unwanted)
{
	struct range *range = ranges.spare;

	if (!range || !name || !text_copy_quickly(range->text, name, unwanted))
		return false;
	range_push(range_take_spare(range, stack), range->text);
	return true;
}

/* For any name. */
static inline QUICK void range_begin_copy(const void *stack, const char *name)
{
	if (!range_begin_copy_quickly(stack, name, '\0'))
		range_begin_copy_slowly(stack, name);
}

static inline QUICK bool range_is_innermost(const void *stack)
{
	const struct range *range = ranges.open;

	return range && range->stack == stack && !ranges.skipped &&
	       range->slot + 1 == path_depth() && path_name(range->slot) == range->name;
}

static inline QUICK void range_pop(void)
{
	struct range *range = ranges.open;

	ranges.open = range->next;
	range->next = ranges.spare;
	ranges.spare = range;
	perfgate_region_pop();
}

static inline QUICK void range_end(const void *stack)
{
	if (range_is_innermost(stack))
		range_pop();
	else
		range_end_slowly(stack, NULL, true);
}

/* For a range whose name was copied. */
static inline QUICK void range_end_named(const void *stack, const char *name)
{
	if (range_is_innermost(stack) && name && text_equals_quickly(ranges.open->text, name))
		range_pop();
	else
		range_end_slowly(stack, name, true);
}

#endif
