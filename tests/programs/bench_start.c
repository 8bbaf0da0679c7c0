// SPDX-License-Identifier: MIT
/* bench_start COMMAND...: runs it five times, and prints the median time in nanoseconds. */
#include <err.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "timing.h"

#define RUNS 5

int main(int argc, char **argv)
{
	double times[RUNS];

	if (argc < 2)
		errx(2, "usage: bench_start COMMAND...");
	for (int run = 0; run < RUNS; run++) {
		double start = now();
		int status = -1;
		pid_t child;

		if (!posix_spawnp(&child, argv[1], NULL, NULL, argv + 1, environ))
			waitpid(child, &status, 0);
		if (status)
			errx(1, "%s failed", argv[1]);
		times[run] = now() - start;
	}
	print_median(times, RUNS);
	return 0;
}
