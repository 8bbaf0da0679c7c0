// SPDX-License-Identifier: MIT
/* The memory of a thread's ranges, and the ends that are not simply those of the innermost. */
#include <pthread.h>

#include "ranges.h"

/* Far more than a path shows. A program that never ends its ranges must not use up memory. */
#define MOST_RANGES 4096

__thread struct ranges ranges;

static pthread_key_t at_exit;
static bool has_key;

/* The names of open ones are in the path until the thread is gone. */
static void free_spares(void *unused)
{
	(void)unused;
	while (ranges.spare) {
		struct range *next = ranges.spare->next;

		free(ranges.spare);
		ranges.spare = next;
		ranges.count--;
	}
}

static void make_key(void)
{
	has_key = !pthread_key_create(&at_exit, free_spares);
}

bool range_add_spare(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int error = errno;

	perfgate_registered_();
	if (!ranges.skipped && ranges.count < MOST_RANGES)
		ranges.spare = calloc(1, sizeof(*ranges.spare));
	if (!pthread_once(&once, make_key) && has_key)
		pthread_setspecific(at_exit, &ranges);
	errno = error;
	ranges.count += !!ranges.spare;
	ranges.skipped += !ranges.spare;
	return ranges.spare;
}

void range_begin_copy_slowly(const void *stack, const char *name)
{
	struct range *range = range_take(stack);

	if (range)
		range_push(range, name_fit(range->text, name ?: NO_NAME));
}

static bool matches(const struct range *range, const void *stack, const char *name)
{
	return range->stack == stack && (!name || !strcmp(range->name, name));
}

unsigned int range_end_slowly(const void *stack, const char *name, bool must_nest)
{
	struct range **link = &ranges.open, *range;
	char text[RANGE_TEXT];
	bool nested;

	if (ranges.skipped) {
		ranges.skipped--;
		return path_depth();
	}
	name = name ? name_fit(text, name) : NULL;
	while (*link && !matches(*link, stack, name))
		link = &(*link)->next;
	range = *link;
	if (!range) {
		note_trouble(NOTE_UNPAIRED, name ?: "");
		return path_depth();
	}
	nested = path_can_be_reordered() || range == ranges.open;
	if (!(path_remove(range->name, range->slot) && nested) && must_nest)
		note_trouble(NOTE_OVERLAP, range->name);
	*link = range->next;
	range->next = ranges.spare;
	ranges.spare = range;
	return range->slot;
}
