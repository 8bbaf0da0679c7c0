// SPDX-License-Identifier: MIT
/*
 * Sets the slow calls of a region beside the others. The histogram says how many there are of each. A
 * call that a sample hit has a record of its own, which says on which side that sample belongs.
 */
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "report/slow.h"
#include "report/waits.h"
#include "rows/figures.h"
#include "util/escape.h"
#include "util/util.h"

/* A difference counts beyond so many standard deviations of the samples' noise. */
#define DEVIATIONS 2.5
/* With fewer samples than this in the slow calls, finding no cause means nothing. */
#define ENOUGH_SAMPLES 20

/* A sample or a wait, until its call is known. */
struct piece {
	struct perfgate_call call;
	double period;
	struct part *cause, *region; /* the region is NULL for the call's self */
};

struct study {
	struct slow_calls *found;
	const struct slow_request *request;
	uint64_t histogram[PERFGATE_BUCKETS];
	double running_ns; /* of all the calls */
	double own_periods; /* of the samples that were taken in that time */
	struct perfgate_call *calls;
	struct piece *pieces;
	size_t nr_calls, nr_pieces;
	void *index; /* of the parts */
};

/* The outermost level with the region's name, or the count if there is none. */
static size_t level_of(const struct study *study, const char *const *names, size_t count)
{
	size_t level = 0;

	while (level < count &&
	       strncmp(names[level], study->request->region, PERFGATE_MAX_NAME) != 0)
		level++;
	return level;
}

static void gather_rows(struct study *study, const struct rows *rows)
{
	for (size_t i = 0; i < rows->nr_shown; i++) {
		const struct row *row = rows->shown[i];
		const char *names[PERFGATE_MAX_LEVELS];

		if (level_of(study, names, row_path(row, names)) != row->level)
			continue;
		for (size_t j = 0; row->span.histogram && j < PERFGATE_BUCKETS; j++)
			study->histogram[j] += row->span.histogram[j];
		study->running_ns += row->figures[TIME].total - row->figures[BLOCKED].total -
				     row->figures[PREEMPTED].total;
		study->found->unfinished += row->span.sums.unfinished;
		worst_calls_add(study->found->worst, row->span.sums.worst);
	}
}

/* The slow calls are whole buckets: as many as the share allows, and at least one. */
static size_t first_slow_bucket(const struct study *study)
{
	uint64_t all = 0, slow = 0;
	size_t first = PERFGATE_BUCKETS - 1;

	if (!study->request->share) {
		while ((double)PERFGATE_BUCKET_START_NS(first) > study->request->above_ns)
			first--;
		return first;
	}
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
		all += study->histogram[i];
	for (size_t i = PERFGATE_BUCKETS; i--;) {
		if (slow && (double)(slow + study->histogram[i]) >
				    ceil(study->request->share * (double)all - 1e-9))
			break;
		slow += study->histogram[i];
		first = study->histogram[i] ? i : first;
	}
	return first;
}

static void divide_calls(struct study *study)
{
	struct slow_calls *found = study->found;
	size_t first = first_slow_bucket(study);
	char *name = escaped(found->region, "");

	found->threshold_ns = (double)PERFGATE_BUCKET_START_NS(first);
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++) {
		found->calls[i < first] += study->histogram[i];
		found->mean_ns[i < first] += (double)study->histogram[i] * bucket_middle(i);
	}
	if (!found->calls[SLOW] && !found->calls[TYPICAL])
		die("no call of '%s' began and ended during the run. Name a region inside it",
		    name);
	if (!found->calls[SLOW] || (double)found->worst[0].duration_ns < study->request->above_ns)
		die("no finished call of '%s' was that slow: the longest took %s%s. Give --slower-than less, or use --slowest=1%%",
		    name, time_text((double)found->worst[0].duration_ns),
		    found->unfinished ? ", and some are unfinished" : "");
	if (!found->calls[TYPICAL])
		die("that makes every call of '%s' a slow one, and leaves none to compare with. Ask for fewer, or record more calls",
		    name);
	for (int pace = 0; pace < NR_PACES; pace++)
		found->mean_ns[pace] /= (double)found->calls[pace];
	free(name);
}

static int compare_names(const void *a, const void *b)
{
	const struct part *left = a, *right = b;

	if (left->kind != right->kind)
		return left->kind < right->kind ? -1 : 1;
	return strcmp(left->name, right->name) ?: strcmp(left->file, right->file);
}

/* Takes the name over. */
static struct part *part_for(struct study *study, enum part_kind kind, char *name, const char *file)
{
	struct slow_calls *found = study->found;
	struct part **known =
		tfind(&(struct part){ .kind = kind, .name = name, .file = (char *)file },
		      &study->index, compare_names);
	struct part *part;

	if (known) {
		free(name);
		return *known;
	}
	part = allocated(malloc(sizeof(*part)));
	*part = (struct part){ .kind = kind, .name = name, .file = formatted("%s", file) };
	allocated(tsearch(part, &study->index, compare_names));
	found->parts = grown((void *)found->parts, found->nr_parts, sizeof(struct part *));
	found->parts[found->nr_parts++] = part;
	return part;
}

/* Where a thread happened to be when it was preempted says nothing. */
static struct part *cause_of(struct study *study, const struct sample *sample)
{
	if (sample->call.kind == PERFGATE_CALL_WAIT + PERFGATE_WAIT_BLOCKED)
		return part_for(study, PART_BLOCKED, wait_stack(sample), "");
	if (sample_is_wait(sample))
		return part_for(study, PART_PREEMPTED, formatted("%s", ""), "");
	return part_for(study, PART_FUNCTION, formatted("%s", sample->functions.list[0]),
			sample->files.list[0]);
}

static bool is_of_event(struct study *study, const struct sample *sample)
{
	if (!study->found->event &&
	    (!study->request->event || equal(study->request->event, sample->event)))
		study->found->event = formatted("%s", sample->event);
	return equal(study->found->event, sample->event);
}

static void take(struct study *study, const struct sample *sample)
{
	const char *const *names = sample->path.count ? (const char *const *)sample->path.list :
							(const char *[]){ UNNAMED_REGION };
	size_t count = sample->path.count ?: 1, level = level_of(study, names, count);

	if (level == count || !(sample->flags & PERFGATE_LABEL_TIMED))
		return;
	if (sample_is_call(sample) && level + 1 == count) {
		study->calls = grown(study->calls, study->nr_calls, sizeof(*study->calls));
		study->calls[study->nr_calls++] = sample->call;
	}
	if (sample_is_call(sample) || (!sample_is_wait(sample) && !is_of_event(study, sample)))
		return;
	if (sample->call.kind == PERFGATE_CALL_SAMPLE)
		study->own_periods += (double)sample->period;
	study->pieces = grown(study->pieces, study->nr_pieces, sizeof(*study->pieces));
	study->pieces[study->nr_pieces++] =
		(struct piece){ sample->call, (double)sample->period, cause_of(study, sample),
				level + 1 < count ?
					part_for(study, PART_REGION,
						 formatted("%s", names[level + 1]), "") :
					NULL };
}

/* A time that lies within the second call is equal to it. A thread's calls of a region do not overlap. */
static int compare_calls(const void *a, const void *b)
{
	const struct perfgate_call *left = a, *right = b;

	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	if (left->start_ns < right->start_ns)
		return -1;
	return left->start_ns - right->start_ns >= (right->duration_ns ?: 1);
}

static void add_to(struct part *part, enum pace pace, double ns, bool sampled)
{
	if (!part)
		return;
	part->ns[pace] += ns;
	part->sampled[pace] += sampled ? ns : 0;
	part->squares[pace] += sampled ? ns * ns : 0;
}

/* Returns the time that one sample stands for, on average. */
static double share_out(struct study *study)
{
	struct slow_calls *found = study->found;
	/* Any other event is taken to tick evenly through the time in which the calls ran. */
	double ns_per_period =
		!found->event || counter_is_clock(found->event) || !study->own_periods ?
			1 :
			fmax(study->running_ns, 0) / study->own_periods;
	double sampled_ns = 0;

	if (!study->nr_calls)
		return 0;
	qsort(study->calls, study->nr_calls, sizeof(*study->calls), compare_calls);
	for (const struct piece *piece = study->pieces; piece < study->pieces + study->nr_pieces;
	     piece++) {
		const struct perfgate_call *call = bsearch(
			&piece->call, study->calls, study->nr_calls, sizeof(*call), compare_calls);
		bool sampled = piece->cause->kind == PART_FUNCTION;
		double ns = piece->period * (sampled ? ns_per_period : 1);
		enum pace pace;

		if (!call)
			continue;
		pace = (double)call->duration_ns >= found->threshold_ns ? SLOW : TYPICAL;
		found->samples[pace] += sampled;
		found->has_followers |= piece->call.kind == PERFGATE_CALL_FOLLOWERS_SAMPLE;
		sampled_ns += sampled ? ns : 0;
		add_to(piece->cause, pace, ns / (double)found->calls[pace], sampled);
		add_to(piece->region, pace, ns / (double)found->calls[pace], sampled);
	}
	return sampled_ns / fmax((double)(found->samples[SLOW] + found->samples[TYPICAL]), 1);
}

/* What samples and waits leave of the calls' time. It matters if it is much, and more than noise. */
static void add_unexplained(struct study *study, double sample_ns)
{
	struct slow_calls *found = study->found;
	struct part rest = { .ns = { found->mean_ns[SLOW], found->mean_ns[TYPICAL] } }, *part;
	double gap = part_difference(&rest);
	double noise =
		sample_ns * sqrt((double)found->samples[SLOW] + 4) / (double)found->calls[SLOW];

	for (size_t i = 0; i < found->nr_parts; i++) {
		for (int pace = 0; found->parts[i]->kind != PART_REGION && pace < NR_PACES; pace++)
			rest.ns[pace] = fmax(rest.ns[pace] - found->parts[i]->ns[pace], 0);
	}
	if (!sample_ns || part_difference(&rest) < fmax(gap / 4, DEVIATIONS * noise))
		return;
	part = part_for(study, PART_UNEXPLAINED, formatted("%s", ""), "");
	memcpy(part->ns, rest.ns, sizeof(rest.ns));
}

static int compare_differences(const void *a, const void *b)
{
	const struct part *left = *(struct part *const *)a, *right = *(struct part *const *)b;
	double more = part_difference(right) - part_difference(left);

	if ((left->kind == PART_REGION) != (right->kind == PART_REGION))
		return left->kind == PART_REGION ? 1 : -1;
	return more ? (more > 0) - (more < 0) : compare_names(left, right);
}

static void judge(struct slow_calls *found)
{
	double explained = 0;

	if (found->nr_parts)
		qsort((void *)found->parts, found->nr_parts, sizeof(struct part *),
		      compare_differences);
	for (size_t i = 0; i < found->nr_parts; i++) {
		struct part *part = found->parts[i];

		part->certain =
			fabs(part_difference(part)) >
				DEVIATIONS * sqrt(part->squares[SLOW] + part->squares[TYPICAL]) &&
			(part->ns[SLOW] || found->samples[SLOW] >= ENOUGH_SAMPLES ||
			 !part->sampled[TYPICAL]);
		if (part->certain && part->kind != PART_REGION)
			explained += fmax(part_difference(part), 0);
	}
	found->too_few_samples = found->samples[SLOW] < ENOUGH_SAMPLES &&
				 explained < (found->mean_ns[SLOW] - found->mean_ns[TYPICAL]) / 2;
}

static void keep_part(void *part)
{
	(void)part;
}

void slow_calls_find(struct slow_calls *found, struct profile *profile,
		     const struct sample_source *source, const struct slow_request *request)
{
	struct study study = { .found = found, .request = request };
	struct sample_source with_waits = *source;

	*found = (struct slow_calls){ .region = request->region };
	gather_rows(&study, profile->rows);
	divide_calls(&study);
	with_waits.call_chains = profile->has_waits;
	samples_open(&with_waits);
	for (const struct sample *sample; (sample = samples_next());) {
		if (!sample_is_call(sample) && !sample_is_wait(sample))
			tally_part(&profile->all_events, sample->event);
		take(&study, sample);
	}
	profile->lost = samples_lost();
	add_unexplained(&study, share_out(&study));
	judge(found);
	tdestroy(study.index, keep_part);
	free(study.calls);
	free(study.pieces);
}

void slow_calls_free(struct slow_calls *found)
{
	for (size_t i = 0; i < found->nr_parts; i++) {
		free(found->parts[i]->name);
		free(found->parts[i]->file);
		free(found->parts[i]);
	}
	free((void *)found->parts);
	free(found->event);
}
