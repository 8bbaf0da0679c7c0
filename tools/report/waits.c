// SPDX-License-Identifier: MIT
/* The call stacks of waits. As text, each function is a line that begins with k or u for its mode. */
#include <stdlib.h>
#include <string.h>

#include "report/function_names.h"
#include "report/waits.h"
#include "util/escape.h"
#include "util/util.h"

#define USER_FUNCTIONS_SHOWN 4

size_t wait_own_frames(const struct sample *sample)
{
	for (size_t i = 0; i + 1 < sample->nr_frames && sample->frames[i]->kind == FRAME_KERNEL;
	     i++) {
		if (equal(sample->frames[i]->name, "__schedule"))
			return i + 1;
	}
	return 0;
}

char *wait_stack(const struct sample *sample)
{
	size_t size;
	char *stack;
	FILE *out = allocated(open_memstream(&stack, &size));

	for (size_t i = wait_own_frames(sample); i < sample->nr_frames; i++)
		fprintf(out, "%c%s\n", sample->frames[i]->kind == FRAME_KERNEL ? 'k' : 'u',
			sample->frames[i]->name);
	if (fclose(out))
		die("out of memory");
	return stack;
}

/* Takes the next function off a stack. The caller frees it. */
static char *next_function(const char **stack)
{
	size_t length = strcspn(*stack, "\n");
	char *function = allocated(strndup(*stack + 1, length - 1));

	*stack += length + 1;
	return function;
}

/* The program's innermost functions; and in brackets, the kernel's that asked for the wait. */
char *wait_summary(const char *stack)
{
	char *summary, *reason = NULL;
	size_t size, shown = 0;
	FILE *out = allocated(open_memstream(&summary, &size));

	while (*stack && shown < USER_FUNCTIONS_SHOWN) {
		bool in_kernel = *stack == 'k';
		char *function = next_function(&stack);
		bool known = !equal(function, "[unknown]");

		if (known && !in_kernel) {
			fputs(shown++ ? " < " : "", out);
			print_escaped(out, function_shown(function), "");
		} else if (known && !reason && !strstr(function, "schedule")) {
			reason = escaped(function, "");
		}
		free(function);
	}
	fputs(shown ? "" : "[unknown]", out);
	if (reason)
		fprintf(out, " (%s)", reason);
	if (fclose(out))
		die("out of memory");
	free(reason);
	return summary;
}

json_t *wait_stack_json(const char *stack)
{
	json_t *list = json_array();

	while (*stack) {
		char *function = next_function(&stack);

		put_element(list, text_json(function_shown(function)));
		free(function);
	}
	return list;
}
