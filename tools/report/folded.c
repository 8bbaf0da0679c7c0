// SPDX-License-Identifier: MIT
/* Folded stacks, as flame graphs take them. They have one event, and no place for a function's file. */
#include <stdlib.h>

#include "report/formats.h"
#include "util/escape.h"
#include "util/util.h"

/* Stacks that differ only in their files come to one line. */
static void fold(struct tally *lines, char **texts, const struct stack *node, const char *outer)
{
	const struct frame *frame = node->frame;
	char *line;

	texts[frame->number] = texts[frame->number] ?: escaped(frame->name, ";");
	line = formatted("%s;%s%s", outer, frame->kind == FRAME_REGION ? "region:" : "",
			 texts[frame->number]);
	if (node->self.samples) {
		struct tally *sum = tally_part(lines, line + 1);

		sum->total.samples += node->self.samples;
		sum->total.period += node->self.period;
	}
	for (size_t i = 0; i < node->count; i++)
		fold(lines, texts, node->inner[i], line);
	free(line);
}

void print_folded_report(const struct profile *profile, size_t top)
{
	const struct stack *event = stacks_pick_event(&profile->stacks, profile->selection.event);
	char **texts = allocated(calloc(frames_count() + 1, sizeof(char *)));
	struct tally lines = { 0 };

	(void)top;
	for (size_t i = 0; event && i < event->count; i++)
		fold(&lines, texts, event->inner[i], "");
	for (size_t i = 0; event && i < lines.count; i++)
		printf("%s %llu\n", lines.parts[i]->name,
		       (unsigned long long)stack_weight(event, lines.parts[i]->total));
	for (size_t i = 0; i < frames_count(); i++)
		free(texts[i]);
	free((void *)texts);
	tally_clear(&lines);
}
