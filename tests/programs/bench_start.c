// SPDX-License-Identifier: MIT
/*
 * bench_start COMMAND...: runs it 15 times, and prints the median time in nanoseconds. With
 * BENCH_CPU_TIME set that is CPU time: a clock that counts instructions also jumps over idle time.
 */
#include <err.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timing.h"

#define RUNS 15

static double clock_now(void)
{
	struct rusage usage;

	if (!getenv("BENCH_CPU_TIME") || getrusage(RUSAGE_CHILDREN, &usage))
		return now();
	timeradd(&usage.ru_utime, &usage.ru_stime, &usage.ru_utime);
	return usage.ru_utime.tv_sec * 1e9 + usage.ru_utime.tv_usec * 1e3;
}

int main(int argc, char **argv)
{
	double times[RUNS];

	if (argc < 2)
		errx(2, "usage: bench_start COMMAND...");
	for (int run = 0; run < RUNS; run++) {
		double start = clock_now();
		int status = -1;
		pid_t child;

		if (!posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ))
			waitpid(child, &status, 0);
		if (status)
			errx(1, "%s failed", argv[1]);
		times[run] = clock_now() - start;
	}
	print_median(times, RUNS);
	return 0;
}
