/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_STACKS_H
#define TOOLS_REPORT_STACKS_H

#include "report/samples.h"
#include "report/tally.h"

/*
 * A tree of all the stacks of a profile. Inside its root are the events, inside those the regions, and
 * inside those the functions, outermost first.
 */
struct stack {
	const struct frame *frame; /* NULL in the root */
	const struct place *place; /* of a function, with STACKS_OF_PLACES */
	struct stack *outer;
	const struct stack *event; /* that it lies in, or is */
	struct stack **inner; /* in the order of their coming */
	size_t count;
	struct stack_entry *index; /* of the inner ones, if they are many */
	struct amount total, self;
	size_t number; /* from 1, in the order of their coming; in the root, the last one's */
	bool uneven; /* for an event: its samples differ in their periods */
	bool is_wait; /* for an event */
};

/* What a function's node stands for. The last two need the samples' places. */
enum stack_detail {
	STACKS_OF_SYMBOLS,
	STACKS_WITH_INLINED, /* an inlined function has a node too */
	STACKS_OF_PLACES,
};

/* Returns the sample's own node. path is that of its row, which may stand in for the sample's. */
const struct stack *stacks_add(struct stack *root, const struct sample *sample,
			       const struct words *path, enum stack_detail detail);

/* For a format that has room for one event. Says so if there are others. NULL if there is none. */
const struct stack *stacks_pick_event(const struct stack *root, bool may_be_wait);

void stacks_clear(struct stack *root);

/* What a flame graph goes by: samples if they are all alike, and otherwise their periods. */
static inline uint64_t stack_weight(const struct stack *event, struct amount amount)
{
	return event->uneven ? amount.period : amount.samples;
}

#endif
