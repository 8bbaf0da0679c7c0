// SPDX-License-Identifier: MIT
/*
 * Programs that would notice if a call failed, hung or was lost.
 *
 *   insistent calls    prints its id, then makes calls until its input ends, and says "done"
 *   insistent daemon   exits at once, and leaves a child that does that
 *   insistent signals  makes 2,000 regions with a mark in each, under a timer that restarts nothing
 *   insistent short    alternates two regions of 5 us, each in a function of its own
 */
#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include <perfgate/region.h>

#include "work.h"

static void call_until_end(void)
{
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	do {
		if (prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0) ||
		    prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0))
			err(1, "prctl");
		perfgate_region_push("between");
		perfgate_region_pop();
	} while (!poll(&(struct pollfd){ .events = POLLIN }, 1, 0));
	dprintf(STDOUT_FILENO, "done\n");
}

static void on_alarm(int number)
{
	(void)number;
}

static void mark_under_signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	for (int i = 0; i < 2000; i++) {
		perfgate_region_push("signalled");
		make_marks(1);
		perfgate_region_pop();
		make_marks(1);
	}
}

static __attribute__((noipa)) void in_first(void)
{
	for (int i = 0; i < 2500; i++)
		__asm__ volatile("");
}

static __attribute__((noipa)) void in_second(void)
{
	for (int i = 0; i < 2501; i++)
		__asm__ volatile("");
}

static void alternate(void)
{
	for (int i = 0; i < 20000; i++) {
		perfgate_region_push("first");
		in_first();
		perfgate_region_pop();
		perfgate_region_push("second");
		in_second();
		perfgate_region_pop();
	}
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "signals"))
		mark_under_signals();
	else if (!strcmp(scene, "short"))
		alternate();
	else if (!strcmp(scene, "calls") || (!fork() && setsid()))
		call_until_end();
	return 0;
}
