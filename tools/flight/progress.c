// SPDX-License-Identifier: MIT
/* What the flight recorder says besides the line for each file. */
#include "flight/progress.h"
#include "flight/stalls.h"
#include "util/containers.h"

static const struct row **loops;
static bool has_early_call;

void progress_tell_of_start(const struct flight_source *source)
{
	char *time = time_text((double)source->threshold_ns);

	if (!source->is_quiet)
		say("attached, and watching for calls of %s or more", time);
	free(time);
}

static void tell_of_call(const struct flight_source *source, const struct call *call,
			 const char *excuse)
{
	char *path = row_path_text(call->path), *time = time_text((double)call_length(call));

	if (!source->is_quiet)
		say("%s %s %s, but %s", path, call->is_open ? "was open for" : "took", time,
		    excuse);
	free(time);
	free(path);
}

void progress_tell_of_loop(const struct flight_source *source, const struct call *call)
{
	for_each(loop, loops) {
		if (*loop == call->path)
			return;
	}
	arrput(loops, call->path);
	tell_of_call(
		source, call,
		"it looks like a loop and is not saved. To save its calls, name it with --region");
}

void progress_tell_of_early_call(const struct flight_source *source, const struct call *call)
{
	has_early_call = true;
	tell_of_call(
		source, call,
		"it began before perf had attached, so its cause is unknown and it is not saved");
}

static uint64_t count_calls(const struct flight_source *source, struct row *const *siblings)
{
	uint64_t calls = 0;

	for_each(row, siblings) {
		calls += stalls_asked_for(source, *row) ? (*row)->now.sums.calls : 0;
		calls += count_calls(source, (*row)->inner);
	}
	return calls;
}

void progress_tell_of_end(const struct flight_source *source, uint64_t began_ns, unsigned int files,
			  bool has_failed)
{
	unsigned long long calls = count_calls(source, source->rows->outermost);
	char *length = time_text((double)minus(monotonic_ns(), began_ns));
	char *threshold = time_text((double)source->threshold_ns);

	if (began_ns == UINT64_MAX)
		say("the run ended before perf had attached, so nothing was watched");
	else if (files || has_failed || loops || has_early_call)
		say("watched %llu call%s in %s, and saved %u file%s", calls, plural(calls), length,
		    files, plural(files));
	else if (calls)
		say("watched %llu call%s in %s; no call took %s or more, so nothing was saved",
		    calls, plural(calls), length, threshold);
	else
		say("watched 0 calls in %s, so nothing was saved%s", length,
		    source->regions.count ? ". Check the names given to --region" : "");
	free(threshold);
	free(length);
}
