// SPDX-License-Identifier: MIT
/* The functions, regions and events that stacks are made of, each kept once. */
#include <stdio.h>
#include <string.h>

#include "report/frames.h"
#include "report/function_names.h"
#include "util/containers.h"

/* By kind, file and name, and in the order of their numbers. */
struct known_frame {
	char *key;
	struct frame *value;
};

static struct known_frame *frames;

const struct frame *frame_for(enum frame_kind kind, const char *name, const char *file)
{
	/* This runs for each frame of each sample, so it keeps its buffer. */
	static char *key;
	static size_t room;
	size_t size = strlen(name) + strlen(file) + sizeof("0/");
	struct frame *frame;

	if (!key || size > room) {
		room = size;
		key = allocated(realloc(key, room));
	}
	key[0] = (char)('0' + kind);
	stpcpy(stpcpy(stpcpy(key + 1, file), "/"), name);
	frame = shget(frames, key);
	if (!frame) {
		char *kept = allocated(strdup(key));

		frame = allocated(malloc(sizeof(*frame)));
		*frame = (struct frame){ .kind = kind,
					 .name = kept + strlen(file) + 2,
					 .signature = kept + strlen(file) + 2,
					 .file = allocated(strdup(file)),
					 .key = kept + 1,
					 .number = shlen(frames) };
		shput(frames, kept, frame);
	}
	return frame;
}

const struct frame *frame_numbered(size_t number)
{
	return frames[number].value;
}

size_t frames_count(void)
{
	return shlen(frames);
}

void frames_use_signatures(void)
{
	for (size_t i = 0; i < frames_count(); i++)
		frames[i].value->name = frames[i].value->signature;
}

void frames_use_shown_names(void)
{
	function_names_settle();
	for (size_t i = 0; i < frames_count(); i++) {
		if (frames[i].value->kind < FRAME_REGION)
			frames[i].value->name = function_shown(frames[i].value->signature);
	}
}

char *frames_text(const struct frame *const *list, size_t count)
{
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < count; i++)
		fprintf(out, "%c%s\n", list[i]->kind == FRAME_KERNEL ? 'k' : 'u', list[i]->name);
	if (fclose(out))
		die("out of memory");
	return text;
}
