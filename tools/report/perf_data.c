// SPDX-License-Identifier: MIT
/* An ordinary perf.data with just the samples that a report covers, for perf's own tools. */
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/choice.h"
#include "report/formats.h"
#include "report/hybrid.h"
#include "sift/extract.h"
#include "util/containers.h"

static const struct selection *selection;
static bool only_calls;
static struct perfgate_call *calls;

void note_slow_call(const struct sample *sample, const char *region, uint64_t least_ns)
{
	const char *const *path = sample->path.count ? (const char *const *)sample->path.list :
						       (const char *[]){ UNNAMED_REGION };
	size_t count = sample->path.count ?: 1;

	if (sample_is_call(sample) && sample->call.duration_ns >= least_ns &&
	    choice_level(region, path, count) == count - 1)
		arrput(calls, sample->call);
}

/* A moment is equal to the call that it lies in. */
static int compare_with_call(const void *a, const void *b)
{
	const struct perfgate_call *moment = a, *call = b;

	if (moment->tid != call->tid)
		return moment->tid < call->tid ? -1 : 1;
	if (moment->start_ns < call->start_ns)
		return -1;
	return moment->start_ns - call->start_ns >= call->duration_ns;
}

static int compare_calls(const void *a, const void *b)
{
	const struct perfgate_call *left = a, *right = b;

	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	return (left->start_ns > right->start_ns) - (left->start_ns < right->start_ns);
}

/* Waits have to be asked for, as in the other formats that would mix them with samples. */
static bool has_event(const char *event, unsigned int kind)
{
	if (kind - PERFGATE_CALL_WAIT < PERFGATE_NR_WAITS)
		return selection->event &&
		       equal(selection->event, wait_name(kind - PERFGATE_CALL_WAIT));
	return kind != PERFGATE_CALL_END && kind != PERFGATE_CALL_WAKEUP &&
	       (!selection->event || equal(selection->event, hybrid_event(event)));
}

static bool is_wanted(const char *event, const struct sift_label *label)
{
	const char *path[PERFGATE_MAX_LEVELS] = { UNNAMED_REGION };
	size_t count = 0;

	if (!label)
		return !selection->regions.count && has_event(event, PERFGATE_CALL_SAMPLE);
	for (size_t at = 0; at < label->names_size && count < ARRAY_SIZE(path);
	     at += strlen(label->names + at) + 1)
		path[count++] = label->names + at;
	if (!has_event(event, label->call.kind) || !selection_has_path(selection, path, count ?: 1))
		return false;
	return !only_calls || (calls && bsearch(&label->call, calls, arrlen(calls), sizeof(*calls),
						compare_with_call));
}

void print_perf_data(const struct profile *profile, size_t top)
{
	struct features features = features_read(profile->path);
	struct stat status;
	int64_t samples;

	(void)top;
	if (fstat(STDOUT_FILENO, &status) || !S_ISREG(status.st_mode))
		die("a perf.data has to be a regular file. Give -o another path");
	/* As with perf: it can hold the program's memory, and the kernel's addresses. */
	fchmod(STDOUT_FILENO, 0600);
	selection = &profile->selection;
	hybrid_begin(&features.events, &profile->chosen_events);
	samples = extract_samples(profile->path, STDOUT_FILENO, is_wanted);
	if (samples < 0)
		die("cannot write the profile: %m. Make room, or give -o another path");
	if (isatty(STDERR_FILENO))
		say("wrote %lld sample%s, for perf report, perf annotate or hotspot",
		    (long long)samples, plural(samples));
	hybrid_end();
	features_free(&features);
}

void print_perf_data_of_slow(const struct profile *profile, const struct slow_calls *found,
			     size_t top)
{
	size_t count = 0;

	for_each(call, calls) {
		if ((double)call->duration_ns >= found->threshold_ns)
			calls[count++] = *call;
	}
	if (calls) {
		arrsetlen(calls, count);
		qsort(calls, count, sizeof(*calls), compare_calls);
	}
	only_calls = true;
	print_perf_data(profile, top);
	arrfree(calls);
}
