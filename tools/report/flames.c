// SPDX-License-Identifier: MIT
/* Cuts the tree of stacks down to what a page can hold. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/flames.h"
#include "report/places.h"
#include "util/util.h"

#define TOO_SMALL (-1)
#define FIRST_CUT 1e-9
#define CUT_STEP 1.25

/* One pass over the tree, which measures it, and fills the JSON in if there is any. */
struct pass {
	double cut;
	const struct stack *event;
	size_t bytes;
	size_t *indexes, nr_frames; /* for each frame, its index in the page, from 1 */
	json_t *frames, *nodes;
};

static void add_node(struct pass *pass, long index, long depth, struct amount total)
{
	const json_int_t numbers[] = { index, depth, (json_int_t)total.samples,
				       (json_int_t)total.period };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		pass->bytes += strlen("0,");
		for (json_int_t rest = numbers[i]; rest > 9; rest /= 10)
			pass->bytes++;
		if (pass->nodes)
			put_element(pass->nodes, json_integer(numbers[i]));
	}
}

/* PERFGATE_REGION() has a function of its own around the marker. */
static bool may_open_region(const struct frame *frame)
{
	return places_have_marker(frame) && !starts_with(frame->name, "perfgate_");
}

/* The page has a < as six bytes, and C++ names have many. */
static long index_of(struct pass *pass, const struct frame *frame)
{
	if (!pass->indexes[frame->number]) {
		pass->indexes[frame->number] = ++pass->nr_frames;
		pass->bytes += strlen("[\"\",\"\",0,0],");
		for (const char *c = frame->key; *c; c++)
			pass->bytes += *c == '<' ? strlen("\\u003c") : 1;
		if (pass->frames)
			put_element(pass->frames, json_pack("[ooii]", text_json(frame->name),
							    text_json(frame->file), frame->kind,
							    may_open_region(frame)));
	}
	return (long)pass->indexes[frame->number] - 1;
}

static double share_of(const struct pass *pass, const struct stack *node)
{
	return (double)stack_weight(pass->event, node->total) /
	       (double)(stack_weight(pass->event, pass->event->total) ?: 1);
}

/* A small region is drawn as wide as a large one, so it keeps finer detail. */
static void walk(struct pass *pass, const struct stack *node, long depth, double least)
{
	struct amount left_out = { 0 };

	if (node->frame->kind >= FRAME_REGION)
		least = pass->cut * sqrt(share_of(pass, node));
	for (size_t i = 0; i < node->count; i++) {
		const struct stack *inner = node->inner[i];

		if (inner->frame->kind == FRAME_REGION || share_of(pass, inner) >= least) {
			add_node(pass, index_of(pass, inner->frame), depth, inner->total);
			walk(pass, inner, depth + 1, least);
		} else {
			left_out.samples += inner->total.samples;
			left_out.period += inner->total.period;
		}
	}
	if (left_out.samples)
		add_node(pass, TOO_SMALL, depth, left_out);
}

static size_t run_pass(const struct stack *root, double cut, json_t *flames)
{
	struct pass pass = { .cut = cut,
			     .indexes = allocated(calloc(frames_count() + 1, sizeof(size_t))),
			     .frames = json_object_get(flames, "frames") };

	for (size_t i = 0; i < root->count; i++) {
		pass.event = root->inner[i];
		if (flames)
			pass.nodes = put_named(json_object_get(flames, "events"),
					       pass.event->frame->name, json_array());
		walk(&pass, pass.event, 0, 0);
	}
	free(pass.indexes);
	return pass.bytes;
}

json_t *flames_json(const struct stack *root, size_t most_bytes)
{
	json_t *flames = allocated(json_pack("{s:[], s:{}}", "frames", "events"));
	double fits = 0;

	if (run_pass(root, 0, NULL) > most_bytes) {
		double too_low = FIRST_CUT;

		for (fits = 1; fits > too_low * CUT_STEP;) {
			double middle = sqrt(fits * too_low);

			*(run_pass(root, middle, NULL) > most_bytes ? &too_low : &fits) = middle;
		}
	}
	run_pass(root, fits, flames);
	return flames;
}
