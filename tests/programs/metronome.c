// SPDX-License-Identifier: MIT
/*
 * metronome RATE [NAME...]: makes RATE calls a second of "beat", each with two of "half" and one of each NAME
 * inside. It keeps to the clock, so a busy machine does not lower the rate. Another thread sleeps in "asleep".
 * The NAME "@N" stands for N names.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <perfgate/region.h>

#define MOST_NUMBERED 10000

static char numbered[MOST_NUMBERED][8];
static sem_t has_marked;

static void *sleep_for_ever(void *unused)
{
	perfgate_region_push("asleep");
	sem_post(&has_marked);
	pause();
	return unused;
}

/* Of varying length, so that histograms fill as a real program's do. */
__attribute__((noipa)) void strike(const char *name)
{
	perfgate_region_push(name);
	for (volatile long left = random() % 64 << random() % 4; left;)
		left--;
	perfgate_region_pop();
}

static void beat(char **names)
{
	PERFGATE_REGION("beat");

	strike("half");
	strike("half");
	for (; *names; names++) {
		if (**names != '@')
			strike(*names);
		for (int i = **names == '@' ? atoi(*names + 1) % MOST_NUMBERED : 0; i; i--)
			strike(numbered[i]);
	}
}

int main(int argc, char **argv)
{
	struct timespec next;
	pthread_t sleeper;

	for (int i = 0; i < MOST_NUMBERED; i++)
		snprintf(numbered[i], sizeof(numbered[i]), "n%d", i);
	if (argc < 2 || sem_init(&has_marked, 0, 0) ||
	    pthread_create(&sleeper, NULL, sleep_for_ever, NULL))
		return 2;
	/* What either thread does before its first marker, beside a region, is for (other threads). */
	sem_wait(&has_marked);
	printf("pid %d\n", getpid());
	if (!isatty(STDOUT_FILENO))
		fflush(stdout);
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (;;) {
		next.tv_nsec += 1000000000 / atol(argv[1]);
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
		beat(argv + 2);
	}
}
