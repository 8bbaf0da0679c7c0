// SPDX-License-Identifier: MIT
/* Folded stacks, as flame graphs take them. They have one event, and no place for a count of functions. */
#include <stdlib.h>

#include "report/formats.h"
#include "util/escape.h"
#include "util/util.h"

void print_folded_report(const struct profile *profile, size_t top)
{
	const struct tally *event = profile->stacks.count ? profile->stacks.parts[0] : NULL;

	(void)top;
	if (profile->stacks.count > 1) {
		char *name = escaped(event->name, "");

		say("these are the stacks of %s. Choose another event with --event", name);
		free(name);
	}
	for (size_t i = 0; event && i < event->count; i++) {
		const struct tally *stack = event->parts[i];

		printf("%s %llu\n", stack->name,
		       (unsigned long long)(profile->periods_differ ? stack->total.period :
								      stack->total.samples));
	}
}
