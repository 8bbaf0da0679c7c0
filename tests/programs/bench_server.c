// SPDX-License-Identifier: MIT
/*
 * bench_server rounds        prints how many rounds of work take 100 us
 * bench_server serve ROUNDS  answers each byte of its input with one, after a request of so many rounds
 * bench_server ask N BATCH   is its client, which sends so many requests at a time
 */
#include <string.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "timing.h"

static __attribute__((noinline)) void work(long rounds)
{
	for (unsigned long value = 1; rounds--; value *= 3)
		__asm__ volatile("" : "+r"(value));
}

static void serve(long rounds)
{
	for (char byte; read(0, &byte, 1) == 1;) {
		PERFGATE_REGION("request");

		perfgate_region_push("parse");
		work(rounds / 4);
		perfgate_region_pop();
		perfgate_region_push("execute");
		work(rounds - rounds / 4);
		perfgate_region_pop();
		if (write(1, &byte, 1) != 1)
			exit(1);
	}
}

/* With a batch, it sleeps through the answers, which would each wake it. */
static void ask(long count, long batch)
{
	char bytes[batch];

	memset(bytes, 0, batch);
	for (; count > 0; count -= batch) {
		if (write(1, bytes, batch) != batch)
			exit(1);
		for (long left = batch, got; left; left -= got) {
			if (batch > 1)
				usleep(left * 100);
			got = read(0, bytes, left);
			if (got <= 0)
				exit(1);
		}
	}
}

int main(int argc, char **argv)
{
	double rounds[101];

	if (argc == 3 && !strcmp(argv[1], "serve")) {
		serve(atol(argv[2]));
	} else if (argc == 4) {
		ask(atol(argv[2]), atol(argv[3]));
	} else {
		for (int i = 0; i < 101; i++) {
			double start = now();

			work(100000);
			rounds[i] = 100000 * 100e3 / (now() - start);
		}
		print_median(rounds, 101);
	}
	return 0;
}
