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

/* All that a label says of the calls around it. */
struct moment_key {
	const struct piece_path *path;
	uint64_t tid, start_ns, span_id, origin_ns;
};

static const struct selection *selection;
static bool only_calls;
static TABLE_OF(struct moment_key, bool) slow_moments;

static struct moment_key key_of(const struct piece_path *path, const struct perfgate_call *call,
				const struct perfgate_span_call *span)
{
	return (struct moment_key){ path, call->tid, call->start_ns, span->id, span->origin_ns };
}

static void note_if_slow(const struct piece *piece, void *context)
{
	const struct slow_calls *found = context;
	const struct piece_path *path = piece->path;
	const struct recorded_call *call =
		piece_call_at(piece, choice_level(found->region, path->names, path->levels));

	if (!piece_is_call(piece) && call &&
	    (double)call->record.call.duration_ns >= found->threshold_ns)
		hmput(slow_moments, key_of(path, &piece->call, &piece->span), true);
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
	return !only_calls ||
	       hmfind(slow_moments, key_of(pieces_path(path, count), &label->call, &label->span));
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
	pieces_walk(note_if_slow, (void *)found);
	only_calls = true;
	print_perf_data(profile, top);
	hmfree(slow_moments);
}
