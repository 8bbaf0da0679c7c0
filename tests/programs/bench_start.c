// SPDX-License-Identifier: MIT
/*
 * bench_start COMMAND...: runs it 15 times, and prints the median time in nanoseconds. With
 * BENCH_CPU_TIME set that is CPU time: a clock that counts instructions also jumps over idle time.
 */
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timing.h"

#define RUNS 15

static double clock_now(void)
{
	return getenv("BENCH_CPU_TIME") ? cpu_time(RUSAGE_CHILDREN) : now();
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
