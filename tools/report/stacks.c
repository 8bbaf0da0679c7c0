// SPDX-License-Identifier: MIT
/* Adds samples up by their whole stacks. */
#include "report/stacks.h"
#include "report/waits.h"
#include "util/containers.h"
#include "util/escape.h"

/* Most nodes have one inner node, for which a table would only cost memory and cache misses. */
#define MOST_WITHOUT_INDEX 8

struct stack_entry {
	const void *key;
	struct stack *value;
};

static const void *key_of(const struct stack *node)
{
	return node->place ?: (const void *)node->frame;
}

static struct stack *find_inner(struct stack *outer, const void *key)
{
	if (outer->index)
		return hmget(outer->index, key);
	for_each(inner, outer->inner) {
		if (key_of(*inner) == key)
			return *inner;
	}
	return NULL;
}

static struct stack *step_to(struct stack *root, struct stack *outer, const struct frame *frame,
			     const struct place *place)
{
	struct stack *inner = find_inner(outer, place ?: (const void *)frame);

	if (inner)
		return inner;
	inner = allocated(malloc(sizeof(*inner)));
	*inner = (struct stack){ frame, place, outer, outer->event ?: inner,
				 .number = ++root->number };
	arrput(outer->inner, inner);
	outer->count++;
	for (size_t i = hmlenu(outer->index); outer->count > MOST_WITHOUT_INDEX && i < outer->count;
	     i++)
		hmput(outer->index, key_of(outer->inner[i]), outer->inner[i]);
	return inner;
}

static struct stack *step_into(struct stack *root, struct stack *outer, const struct frame *frame)
{
	return step_to(root, outer, frame, NULL);
}

const struct stack *stacks_add(struct stack *root, const struct sample *sample,
			       const struct words *path, enum stack_detail detail)
{
	struct stack *node =
		step_into(root, root, frame_for(FRAME_EVENT, sample_event(sample), ""));
	size_t first = sample_is_wait(sample) ? wait_own_frames(sample) : 0;

	node->is_wait = sample_is_wait(sample);
	node->uneven |= node->is_wait || node->total.period != node->total.samples * sample->period;
	for (size_t level = 0; level < path->count; level++)
		node = step_into(root, node, frame_for(FRAME_REGION, path->list[level], ""));
	for (size_t i = sample->nr_frames; i-- > first;) {
		const struct place *place = detail == STACKS_OF_SYMBOLS ? NULL : sample->places[i];

		node = step_to(root, node, sample->frames[i],
			       detail == STACKS_OF_PLACES ? place : NULL);
		for (size_t j = 1; detail == STACKS_WITH_INLINED && j < place->nr_lines; j++)
			node = step_into(root, node, place->lines[j]->function);
	}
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

void stacks_clear(struct stack *root)
{
	for_each(inner, root->inner) {
		stacks_clear(*inner);
		free(*inner);
	}
	hmfree(root->index);
	arrfree(root->inner);
}
