// SPDX-License-Identifier: MIT
/* Where a thread waited and who ended the wait, as text and as JSON. */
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
	size_t first = wait_own_frames(sample);

	return frames_text(sample->frames + first, sample->nr_frames - first);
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

static const struct {
	const char *name, *text;
} waker_kinds[PERFGATE_NR_WAKER_KINDS] = {
	[PERFGATE_WAKER_THREAD] = { "thread", "a thread" },
	[PERFGATE_WAKER_HIDDEN] = { "hidden", "a task that you may not profile" },
	[PERFGATE_WAKER_TIMER] = { "timer", "a timer" },
	[PERFGATE_WAKER_INTERRUPT] = { "interrupt", "an interrupt" },
	[PERFGATE_WAKER_IDLE] = { "idle", "its CPU stayed idle" },
};

static void print_waker(FILE *out, const struct waker *waker)
{
	bool preempts = waker->flags & PERFGATE_WAKER_PREEMPTS;

	fputs(preempts ? "" : "woken by ", out);
	if (!*waker->comm)
		fputs(waker_kinds[waker->kind].text, out);
	print_escaped(out, waker->comm, "");
	if (waker->tid)
		fprintf(out, " (%u)", waker->tid);
	if (*waker->region)
		fputs(waker->flags & PERFGATE_WAKER_HAS_LEFT ? " after " : " in ", out);
	print_escaped(out, waker->region, "");
	fputs(preempts && waker->kind != PERFGATE_WAKER_IDLE ? " ran in its place" : "", out);
}

char *wakers_text(const struct waker *chain, size_t count)
{
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < count; i++) {
		if (i)
			fputs(chain[i].flags & PERFGATE_WAKER_PREEMPTS ? ", itself preempted: " :
									 ", itself ",
			      out);
		print_waker(out, &chain[i]);
	}
	if (fclose(out))
		die("out of memory");
	return text;
}

static json_t *waker_json(const struct waker *waker)
{
	json_t *object = json_object();

	put_member(object, "kind", text_json(waker_kinds[waker->kind].name));
	put_member(object, "preempts", json_boolean(waker->flags & PERFGATE_WAKER_PREEMPTS));
	if (waker->time_ns) {
		put_member(object, "time_ns", count_json(waker->time_ns));
		put_member(object, "waited_ns", count_json(waker->waited_ns));
	}
	if (waker->kind != PERFGATE_WAKER_THREAD)
		return object;
	if (waker->tid) {
		put_member(object, "pid", count_json(waker->pid));
		put_member(object, "tid", count_json(waker->tid));
	}
	put_member(object, "comm", text_json(*waker->comm ? waker->comm : NULL));
	put_member(object, "region", text_json(*waker->region ? waker->region : NULL));
	put_member(object, "has_left", json_boolean(waker->flags & PERFGATE_WAKER_HAS_LEFT));
	put_member(object, "stack", wait_stack_json(waker->stack));
	return object;
}

json_t *wakers_json(const struct wakers *wakers)
{
	json_t *list = json_array();

	for (size_t i = 0; i < wakers->count; i++)
		put_element(list, waker_json(&wakers->chain[i]));
	return list;
}
