// SPDX-License-Identifier: MIT
/* Each thread's samples, waits and calls, with their times. */
#include <string.h>

#include "report/timeline.h"
#include "rows/rows.h"
#include "util/containers.h"

/* Most calls' records are made right after their end. If none is, perf was given another clock. */
#define SAME_CLOCK_NS 1000000

struct timeline_entry {
	uint64_t key;
	struct thread *value;
};

static struct thread *thread_of(struct timeline *timeline, const struct sample *sample)
{
	uint64_t key = sample_thread(sample);
	struct thread *thread = hmget(timeline->index, key);

	if (thread)
		return thread;
	thread = allocated(malloc(sizeof(*thread)));
	*thread = (struct thread){ .pid = sample->pid, .tid = sample->tid };
	hmput(timeline->index, key, thread);
	arrput(timeline->threads, thread);
	timeline->count++;
	return thread;
}

static struct call_details *details_of(const struct sample *sample)
{
	size_t size = strlen(sample->note) + 1;
	struct call_details *details;

	if (!sample->span.has_ended && size == 1)
		return NULL;
	details = allocated(malloc(sizeof(*details) + size));
	details->is_span = sample->span.has_ended;
	details->suspended_ns = sample->span.suspended_ns;
	memcpy(details->note, sample->note, size);
	return details;
}

static void trust_ends(struct timeline *timeline)
{
	timeline->is_monotonic = true;
	for_each(thread, timeline->threads) {
		for_each(moment, (*thread)->moments) {
			if (!moment->region)
				continue;
			moment->time_ns = moment->end_ns;
			if (moment->end_ns - moment->amount < timeline->first_ns)
				timeline->first_ns = moment->end_ns - moment->amount;
		}
	}
}

void timeline_add(struct timeline *timeline, const struct sample *sample, const struct stack *stack)
{
	struct moment moment = { sample->time_ns, sample->period, stack, .region = NULL };
	struct thread *thread = thread_of(timeline, sample);
	const struct words *path = &sample->path;
	uint64_t start = moment.time_ns;

	if (sample_is_call(sample)) {
		uint64_t end = sample->call.start_ns + sample->call.duration_ns;

		if (!timeline->is_monotonic && moment.time_ns - end < SAME_CLOCK_NS)
			trust_ends(timeline);
		moment.end_ns = end;
		moment.time_ns = timeline->is_monotonic ? end : moment.time_ns;
		moment.details = details_of(sample);
		moment.amount = sample->call.duration_ns;
		moment.region =
			frame_for(FRAME_REGION,
				  path->count ? path->list[path->count - 1] : UNNAMED_REGION, "");
	}
	if (sample_is_call(sample) || sample_is_wait(sample))
		start = moment.time_ns > moment.amount ? moment.time_ns - moment.amount : 0;
	if (start < timeline->first_ns || (timeline->count == 1 && !thread->count))
		timeline->first_ns = start;
	if (!equal(thread->comm, sample->comm)) {
		free(thread->comm);
		thread->comm = allocated(strdup(sample->comm));
	}
	arrput(thread->moments, moment);
	thread->count++;
}

void timeline_free(struct timeline *timeline)
{
	for_each(thread, timeline->threads) {
		for_each(moment, (*thread)->moments)
			free(moment->details);
		free((*thread)->comm);
		arrfree((*thread)->moments);
		free(*thread);
	}
	arrfree(timeline->threads);
	hmfree(timeline->index);
}
