// SPDX-License-Identifier: MIT
/* The functions, regions and events that stacks are made of, each kept once. */
#include <stdlib.h>
#include <string.h>

#include "report/frames.h"
#include "report/function_names.h"
#include "util/numbering.h"
#include "util/util.h"

static struct numbering keys;
static struct frame **frames;

const struct frame *frame_for(enum frame_kind kind, const char *name, const char *file)
{
	/* This runs for each frame of each sample, so it keeps its buffer. */
	static char *key;
	static size_t room;
	size_t size = strlen(name) + strlen(file) + sizeof("0/"), count = keys.texts.count, number;

	if (!key || size > room) {
		room = size;
		key = allocated(realloc(key, room));
	}
	key[0] = (char)('0' + kind);
	stpcpy(stpcpy(stpcpy(key + 1, file), "/"), name);
	number = number_of(&keys, key);
	if (number == count) {
		const char *kept = keys.texts.list[number] + 1;

		frames = grown((void *)frames, count, sizeof(struct frame *));
		frames[number] = allocated(malloc(sizeof(struct frame)));
		*frames[number] = (struct frame){ .kind = kind,
						  .name = kept + strlen(file) + 1,
						  .signature = kept + strlen(file) + 1,
						  .file = allocated(strdup(file)),
						  .key = kept,
						  .number = number };
	}
	return frames[number];
}

const struct frame *frame_numbered(size_t number)
{
	return frames[number];
}

size_t frames_count(void)
{
	return keys.texts.count;
}

void frames_use_signatures(void)
{
	for (size_t i = 0; i < frames_count(); i++)
		frames[i]->name = frames[i]->signature;
}

void frames_use_shown_names(void)
{
	function_names_settle();
	for (size_t i = 0; i < frames_count(); i++) {
		if (frames[i]->kind < FRAME_REGION)
			frames[i]->name = function_shown(frames[i]->signature);
	}
}
