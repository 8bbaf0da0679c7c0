// SPDX-License-Identifier: MIT
/*
 * Makes 2,000 short requests, each longer than the last. One of them computes for long in the region grow,
 * and one sleeps in store.
 */
#include <perfgate/region.h>
#include <time.h>

#include "work.h"

#define REHASH_NS 60000000L
#define SAVE_US 300000

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000L + now.tv_nsec;
}

static __attribute__((noinline)) void rehash(void)
{
	PERFGATE_REGION("grow");

	for (long end_ns = cpu_ns() + REHASH_NS; cpu_ns() < end_ns;)
		spin(1000000);
}

static __attribute__((noinline)) void save(void)
{
	PERFGATE_REGION("store");

	usleep(SAVE_US);
}

static void step(const char *name, long rounds)
{
	perfgate_region_push(name);
	spin(rounds);
	perfgate_region_pop();
}

int main(void)
{
	for (int i = 0; i < 2000; i++) {
		PERFGATE_REGION("request");

		step("parse", 20000 + 100 * i);
		if (i == 700)
			rehash();
		if (i == 1400)
			save();
		step("reply", 20000);
	}
}
