// SPDX-License-Identifier: MIT
/*
 * bench_native OPERATION ROUNDS [SPINS]: prints the nanoseconds of one round, in the median batch.
 *
 *   clock    two reads of the recorder's clock      reads    two read() calls on a group of 4 counters
 *   region   a region around SPINS turns of a loop  thread   a thread that starts, marks and ends
 *   stay     an enter and a leave of a span         span     a span that begins and ends
 */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>

#include <perfgate/region.h>

#include "../../userlib/recorder/arena.h"
#include "timing.h"
#include "work.h"

#define BATCHES 101

static long spins;
static int group = -1;
static struct perfgate_span open_span;

static void clock_twice(void)
{
	__asm__ volatile("" : : "r"(arena_ticks()));
	__asm__ volatile("" : : "r"(arena_ticks()));
}

static void region(void)
{
	PERFGATE_REGION("region");
	spin(spins);
}

static void stay(void)
{
	perfgate_span_enter(&open_span);
	perfgate_span_leave(&open_span);
}

static void span(void)
{
	perfgate_span_begin(&open_span, "span");
	perfgate_span_end(&open_span);
}

static void *mark(void *unused)
{
	region();
	return unused;
}

static void thread(void)
{
	pthread_t started;

	if (pthread_create(&started, NULL, mark, NULL) || pthread_join(started, NULL))
		errx(1, "pthread_create failed");
}

static void open_group(void)
{
	static const int events[] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES,
				      PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS };

	for (int i = 0; i < 4; i++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						.size = sizeof(attr),
						.config = events[i],
						.exclude_kernel = 1,
						.read_format = PERF_FORMAT_GROUP |
							       PERF_FORMAT_TOTAL_TIME_ENABLED |
							       PERF_FORMAT_TOTAL_TIME_RUNNING };
		int fd = syscall(SYS_perf_event_open, &attr, 0, -1, group, 0);

		if (fd < 0)
			err(1, "perf_event_open");
		group = i ? group : fd;
	}
}

static void read_twice(void)
{
	uint64_t values[7];

	if (group < 0)
		open_group();
	if (read(group, values, sizeof(values)) < 0 || read(group, values, sizeof(values)) < 0)
		err(1, "read");
}

static inline __attribute__((always_inline)) void time_batches(void (*operation)(void), long rounds)
{
	double batches[BATCHES];

	for (int batch = 0; batch < BATCHES; batch++) {
		double start = now();

		for (long i = 0; i < rounds; i++)
			operation();
		batches[batch] = (now() - start) / rounds;
	}
	print_median(batches, BATCHES);
}

int main(int argc, char **argv)
{
	long rounds = argc > 2 ? atol(argv[2]) / BATCHES : 0;

	spins = argc > 3 ? atol(argv[3]) : 0;
	if (!rounds)
		errx(2, "give an operation, and at least %d rounds", BATCHES);
	if (!strcmp(argv[1], "stay"))
		perfgate_span_begin(&open_span, "span");
	if (!strcmp(argv[1], "clock"))
		time_batches(clock_twice, rounds);
	else if (!strcmp(argv[1], "reads"))
		time_batches(read_twice, rounds);
	else if (!strcmp(argv[1], "region"))
		time_batches(region, rounds);
	else if (!strcmp(argv[1], "stay"))
		time_batches(stay, rounds);
	else if (!strcmp(argv[1], "span"))
		time_batches(span, rounds);
	else if (!strcmp(argv[1], "thread"))
		time_batches(thread, rounds);
	else
		errx(2, "unknown operation");
	return 0;
}
