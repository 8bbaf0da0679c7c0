// SPDX-License-Identifier: MIT
/*
 * counted_loop ROUNDS [HOPS]: a region of two instructions a round, between other work. With HOPS,
 * it is that many parts, each on the next CPU, and a thread runs it.
 */
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "work.h"

static long rounds, hops;

static __attribute__((noinline)) void inside(long count)
{
	count_down(count);
}

static __attribute__((noinline)) void outside(void)
{
	spin(SPIN_ROUNDS / 10);
}

static void *hop(void *unused)
{
	for (long i = 0; i < hops; i++) {
		cpu_set_t cpus;

		CPU_ZERO(&cpus);
		CPU_SET(i % sysconf(_SC_NPROCESSORS_ONLN), &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
		inside(rounds / hops);
	}
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	rounds = atol(argv[1]);
	hops = argc > 2 ? atol(argv[2]) : 0;
	outside();
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	if (!hops)
		inside(rounds);
	else if (pthread_create(&thread, NULL, hop, NULL) || pthread_join(thread, NULL))
		return 1;
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	outside();
	return 0;
}
