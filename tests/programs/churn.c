// SPDX-License-Identifier: MIT
/*
 * churn threads N: N short-lived threads, of which every other one makes a call.
 * churn chain N:   a chain of N forks in which each parent exits, every other one after a call.
 * Either opens the gate first, and ends with one mark and a line of output; then it awaits EOF.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "work.h"

static void *maybe_call(void *odd)
{
	if (odd)
		prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	return NULL;
}

static void next_thread(long i)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, maybe_call, (void *)(i % 2)))
		errx(1, "cannot make a thread");
	pthread_join(thread, NULL);
}

static void next_link(long i)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child) {
		maybe_call((void *)(i % 2));
		_exit(0);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: churn threads|chain N");
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	for (long i = atol(argv[2]); i; i--)
		(strcmp(argv[1], "chain") ? next_thread : next_link)(i);
	make_marks(1);
	dprintf(STDOUT_FILENO, "done\n");
	while (getchar() != EOF)
		;
	return 0;
}
