// SPDX-License-Identifier: MIT
/*
 * The recorder reads the processor's counter if that is the kernel's clock too. perf's times are on
 * CLOCK_MONOTONIC, whose rate NTP can change, so pairs of readings convert between the two.
 */
#include <dlfcn.h>
#include <sys/auxv.h>
#include <time.h>

#include "recording/clock.h"
#include "util/capture.h"
#include "util/clock.h"
#include "util/containers.h"

#define CALIBRATION_NS 1000000
#define PAIRS_APART_NS 100000000
#define TRIES 4

#ifdef __x86_64__
#define COUNTER_SOURCE "tsc\n"
#define VDSO_CLOCK "__vdso_clock_gettime"
#else
#define COUNTER_SOURCE "arch_sys_counter\n"
#define VDSO_CLOCK "__kernel_clock_gettime"
#endif

enum {
	OURS,
	MONOTONIC
};

struct pair {
	uint64_t ns[2];
};

static struct arena_clock chosen;
static struct pair *pairs;

uint64_t clock_now(void)
{
	return chosen.mult ? arena_ticks_ns(&chosen) : monotonic_ns();
}

/* The tightest of a few, since an interrupt may come between the readings. */
static struct pair take_pair(void)
{
	uint64_t least = UINT64_MAX;
	struct pair best = { 0 };

	for (int i = 0; i < TRIES; i++) {
		uint64_t before = monotonic_ns(), ours = clock_now(), gap = monotonic_ns() - before;

		if (gap < least)
			best = (struct pair){ { ours, before + gap / 2 } };
		least = gap < least ? gap : least;
	}
	return best;
}

static uint64_t find_in_vdso(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
	void *function = vdso ? dlsym(vdso, VDSO_CLOCK) : NULL;

	return function ? (uintptr_t)function - getauxval(AT_SYSINFO_EHDR) : 0;
}

struct arena_clock clock_begin(void)
{
	char *source = capture_file(
		"/sys/devices/system/clocksource/clocksource0/current_clocksource", NULL);

	chosen = (struct arena_clock){ .in_vdso = find_in_vdso() };
	arrfree(pairs);
	if (equal(source, COUNTER_SOURCE)) {
		struct pair first, second;

		/* A nanosecond for each tick, at first. */
		chosen.mult = 1ULL << 32;
		first = take_pair();
		nanosleep(&(struct timespec){ 0, CALIBRATION_NS }, NULL);
		second = take_pair();
		chosen.mult = ((__uint128_t)(second.ns[MONOTONIC] - first.ns[MONOTONIC]) << 32) /
			      (second.ns[OURS] - first.ns[OURS]);
		arrput(pairs, take_pair());
	}
	free(source);
	return chosen;
}

uint64_t clock_advance(void)
{
	ptrdiff_t count = arrlen(pairs);

	if (!chosen.mult)
		return monotonic_ns();
	if (count > 1 && pairs[count - 1].ns[OURS] - pairs[count - 2].ns[OURS] < PAIRS_APART_NS)
		(void)arrpop(pairs);
	arrput(pairs, take_pair());
	return clock_now();
}

static uint64_t convert(uint64_t time_ns, int from)
{
	const struct pair *low = pairs, *high = pairs + arrlen(pairs) - 1;
	int to = !from;

	if (time_ns >= high->ns[from])
		return time_ns - high->ns[from] + high->ns[to];
	if (time_ns <= low->ns[from])
		return low->ns[to];
	while (high - low > 1) {
		const struct pair *middle = low + (high - low) / 2;

		*(middle->ns[from] <= time_ns ? &low : &high) = middle;
	}
	return low->ns[to] + (__uint128_t)(time_ns - low->ns[from]) * (high->ns[to] - low->ns[to]) /
				     (high->ns[from] - low->ns[from]);
}

uint64_t clock_from_monotonic(uint64_t time_ns)
{
	return chosen.mult ? convert(time_ns, MONOTONIC) : time_ns;
}

uint64_t clock_to_monotonic(uint64_t time_ns)
{
	return chosen.mult ? convert(time_ns, OURS) : time_ns;
}
