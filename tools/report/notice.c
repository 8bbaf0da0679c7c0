// SPDX-License-Identifier: MIT
/* What the terminal and the page both say of a profile that has little to show. */
#include <stdlib.h>
#include <string.h>

#include "report/notice.h"
#include "util/escape.h"
#include "util/util.h"

/* A libc with no debug symbols often has a quarter of a profile that is of use all the same. */
#define MUCH_UNKNOWN 0.5
#define FEWEST_UNKNOWN 10

const char *profile_notice(const struct profile *profile)
{
	bool is_empty =
		!profile->events.count && !(profile->selection.event && profile->waits.count);

	if (is_empty && json_is_false(json_object_get(profile->run, "opened")))
		return "there are no samples to show, since no region was opened during the run";
	if (is_empty)
		return "there are no samples to show. If any region ran, it was short: sample more often, with -F or -c";
	if (!profile->labelled && !json_is_false(json_object_get(profile->run, "met_names")))
		return "the file has no labels, so this is a plain profile. If the program has named regions, record with: perfgate record --by-region";
	return NULL;
}

/* No package has symbols for code that was made at run time, and perf speaks of the kernel's. */
static bool is_real_file(const char *file)
{
	return file[0] != '[' && !equal(file, "JIT") && !equal(file, "anon") &&
	       !ends_with(file, ".map");
}

static bool say_if_much_unknown(const struct tally *event, const struct tally *function)
{
	double share = (double)function->total.samples / (double)event->total.samples;
	char *file, *shown;
	bool is_much;

	if (share <= MUCH_UNKNOWN || function->total.samples < FEWEST_UNKNOWN ||
	    !equal(profile_function_signature(function), "[unknown]"))
		return false;
	file = profile_function_file(function);
	shown = escaped(file, "");
	is_much = is_real_file(file);
	if (is_much)
		say("%.0f%% of the samples are in %s, and have no symbol. Install its debug symbols (Debian: its package's -dbgsym), or record a build that is not stripped",
		    100 * share, shown);
	free(shown);
	free(file);
	return is_much;
}

void say_missing_symbols(const struct profile *profile)
{
	/* A program that has changed has a warning of its own. */
	bool is_said = profile->changed.samples;

	for (size_t i = 0; !is_said && i < profile->events.count; i++) {
		const struct tally *event = profile->events.parts[i];

		for (size_t j = 0; event->details && j < event->details->count; j++)
			is_said |= say_if_much_unknown(event, event->details->parts[j]);
	}
}
