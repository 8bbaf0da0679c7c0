// SPDX-License-Identifier: MIT
/*
 * Four threads on one CPU make marks and yield to each other. Two are open and make 500 marks each.
 * Two are closed: one by its own call, and one that follows the main thread.
 */
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>

#include "work.h"

static pthread_barrier_t start;

static void *yield_between_marks(void *call)
{
	if (call)
		prctl((long)call, 0, 0, 0, 0);
	pthread_barrier_wait(&start);
	for (int i = 0; i < 500; i++) {
		make_marks((long)call == PR_TASK_PERF_EVENTS_ENABLE ? 1 : 3);
		sched_yield();
	}
	return NULL;
}

int main(void)
{
	long calls[] = { PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE,
			 PR_TASK_PERF_EVENTS_ENABLE, 0 };
	pthread_t threads[4];
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		return 1;
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	pthread_barrier_init(&start, NULL, 4);
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, yield_between_marks, (void *)calls[i]);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
