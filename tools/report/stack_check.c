// SPDX-License-Identifier: MIT
/* Tells whether call stacks reach the start of their thread. In doubt, one counts as whole. */
#include <string.h>

#include "report/stack_check.h"
#include "util/util.h"

#define UNKNOWN "[unknown]"
#define FEWEST_STACKS 10
#define USUAL_MAX_STACK 127
#define LARGEST_STACK_DUMP 65528

static bool is_start(const char *name)
{
	static const char *const whole[] = {
		"main",		"_start",	"clone",	   "clone3",
		"thread_start", "start_thread", "__start_context", "make_fcontext"
	};
	static const char *const prefixes[] = {
		"__libc_start_", "__clone",	   "__GI___clone",
		"_dl_start",	 "runtime.goexit", "runtime.mstart"
	};

	for (size_t i = 0; i < ARRAY_SIZE(whole); i++) {
		if (equal(name, whole[i]))
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}

/* A stripped libc has no name for the function that starts a thread. */
static bool is_whole(const struct frame *const *frames, size_t count)
{
	while (count && equal(frames[count - 1]->file, UNKNOWN))
		count--;
	if (count > 1 && equal(frames[count - 1]->signature, UNKNOWN))
		return true;
	while (count && !is_start(frames[count - 1]->signature))
		count--;
	return count;
}

void stack_check_add(struct stack_check *check, const struct sample *sample)
{
	size_t first = 0;

	while (first < sample->nr_frames && sample->frames[first]->kind == FRAME_KERNEL)
		first++;
	if (first == sample->nr_frames || !(check->recorded.for_samples || sample_is_wait(sample)))
		return;
	/* A wait can have been recorded with no stack at all. */
	if (sample_is_wait(sample) && sample->nr_frames == 1 &&
	    equal(sample->frames[0]->file, UNKNOWN))
		return;
	check->stacks++;
	if (is_whole(sample->frames + first, sample->nr_frames - first))
		return;
	check->broken++;
	/* perf leaves the kernel's two marks of context out. */
	check->too_deep += sample->nr_frames + 2 >= USUAL_MAX_STACK;
}

static const char *find_fix(const struct stack_check *check)
{
	if (2 * check->too_deep > check->broken)
		return "They are too deep: raise the sysctl kernel.perf_event_max_stack, and record again";
	if (check->recorded.from_branches)
		return "The CPU keeps only the latest calls: record with --call-graph=dwarf";
	if (!check->recorded.dump_size)
		return "Record with --call-graph=dwarf, or build with -fno-omit-frame-pointer";
	if (check->recorded.dump_size < LARGEST_STACK_DUMP)
		return "Copy more of each stack: record with --call-graph=dwarf,65528";
	return "Build with -fno-omit-frame-pointer, and record with --call-graph=fp";
}

char *stack_check_advice(const struct stack_check *check)
{
	if (check->stacks < FEWEST_STACKS || 2 * check->broken <= check->stacks)
		return NULL;
	return formatted(
		"%.0f%% of the call stacks break off before main or the start of their thread. %s",
		100 * (double)check->broken / (double)check->stacks, find_fix(check));
}
