// SPDX-License-Identifier: MIT
/*
 * openmp_team [second]: brackets one of three rounds of a team of four, which makes 1000 marks in
 * it. With an argument, a second thread leads the team while the first makes marks of its own.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>

#include "work.h"

static atomic_int done;

static void round_of(long marks)
{
#pragma omp parallel num_threads(4)
	make_marks(marks);
}

static void *lead(void *unused)
{
	round_of(30);
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	round_of(250);
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	round_of(70);
	done = 1;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t second;

	if (argc == 1)
		return lead(NULL) != NULL;
	pthread_create(&second, NULL, lead, argv);
	while (!done) {
		make_marks(1);
		usleep(200);
	}
	return pthread_join(second, NULL);
}
