// SPDX-License-Identifier: MIT
/* Adds samples up by their whole stacks. */
#include <search.h>
#include <stdlib.h>

#include "report/stacks.h"
#include "report/waits.h"
#include "util/escape.h"
#include "util/util.h"

static int compare_frames(const void *a, const void *b)
{
	size_t left = ((const struct stack *)a)->frame->number;
	size_t right = ((const struct stack *)b)->frame->number;

	return (left > right) - (left < right);
}

static struct stack *step_into(struct stack *root, struct stack *outer, const struct frame *frame)
{
	struct stack wanted = { .frame = frame, .outer = outer }, *inner;
	struct stack **found = tfind(&wanted, &outer->index, compare_frames);

	if (found)
		return *found;
	inner = allocated(malloc(sizeof(*inner)));
	*inner = wanted;
	inner->event = outer->event ?: inner;
	inner->number = ++root->number;
	allocated(tsearch(inner, &outer->index, compare_frames));
	outer->inner = grown((void *)outer->inner, outer->count, sizeof(struct stack *));
	outer->inner[outer->count++] = inner;
	return inner;
}

const struct stack *stacks_add(struct stack *root, const struct sample *sample,
			       const struct words *path)
{
	struct stack *node =
		step_into(root, root, frame_for(FRAME_EVENT, sample_event(sample), ""));
	size_t first = sample_is_wait(sample) ? wait_own_frames(sample) : 0;

	node->is_wait = sample_is_wait(sample);
	node->uneven |= node->is_wait || node->total.period != node->total.samples * sample->period;
	for (size_t level = 0; level < path->count; level++)
		node = step_into(root, node, frame_for(FRAME_REGION, path->list[level], ""));
	for (size_t i = sample->nr_frames; i-- > first;)
		node = step_into(root, node, sample->frames[i]);
	amount_add(&node->self, sample->period);
	for (struct stack *outer = node; outer; outer = outer->outer)
		amount_add(&outer->total, sample->period);
	return node;
}

const struct stack *stacks_pick_event(const struct stack *root, bool may_be_wait)
{
	const struct stack *first = NULL;

	for (size_t i = 0; i < root->count; i++) {
		char *name;

		if (root->inner[i]->is_wait && !may_be_wait)
			continue;
		if (!first) {
			first = root->inner[i];
			continue;
		}
		name = escaped(first->frame->name, "");
		say("these are the stacks of %s. Choose another event with --event", name);
		free(name);
		break;
	}
	return first;
}

static void free_node(void *node)
{
	stacks_clear(node);
	free(node);
}

void stacks_clear(struct stack *root)
{
	tdestroy(root->index, free_node);
	free((void *)root->inner);
}
