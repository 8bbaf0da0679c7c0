// SPDX-License-Identifier: MIT
/* Each thread's samples, waits and calls, with their times. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "report/timeline.h"
#include "rows/rows.h"
#include "util/util.h"

/* A call's record is made right after its end, so a wider gap means that perf was given another clock. */
#define SAME_CLOCK_NS 1000000

static int compare_threads(const void *a, const void *b)
{
	const struct thread *left = a, *right = b;

	if (left->pid != right->pid)
		return left->pid < right->pid ? -1 : 1;
	return (left->tid > right->tid) - (left->tid < right->tid);
}

static struct thread *thread_of(struct timeline *timeline, const struct sample *sample)
{
	struct thread wanted = { .pid = sample->pid, .tid = sample->tid }, *thread;
	struct thread **known = tfind(&wanted, &timeline->index, compare_threads);

	if (known)
		return *known;
	thread = allocated(malloc(sizeof(*thread)));
	*thread = wanted;
	allocated(tsearch(thread, &timeline->index, compare_threads));
	timeline->threads =
		grown((void *)timeline->threads, timeline->count, sizeof(struct thread *));
	timeline->threads[timeline->count++] = thread;
	return thread;
}

void timeline_add(struct timeline *timeline, const struct sample *sample, const struct stack *stack)
{
	struct moment moment = { sample->time_ns, sample->period, stack, NULL };
	struct thread *thread = thread_of(timeline, sample);
	const struct words *path = &sample->path;
	uint64_t start = moment.time_ns;

	if (sample_is_call(sample)) {
		uint64_t end = sample->call.start_ns + sample->call.duration_ns;

		moment.time_ns = moment.time_ns - end < SAME_CLOCK_NS ? end : moment.time_ns;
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
	thread->moments = grown(thread->moments, thread->count, sizeof(moment));
	thread->moments[thread->count++] = moment;
}

static void free_thread(void *thread)
{
	free(((struct thread *)thread)->comm);
	free(((struct thread *)thread)->moments);
	free(thread);
}

void timeline_free(struct timeline *timeline)
{
	tdestroy(timeline->index, free_thread);
	free((void *)timeline->threads);
}
