// SPDX-License-Identifier: MIT
/*
 * bench_loop OPERATION ROUNDS [EVENTS [FOLLOWERS]]: prints the nanoseconds that one operation takes,
 * as the median over batches, which leaves out timer interrupts. It first opens EVENTS counters of
 * its own, and makes FOLLOWERS sleeping threads.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "timing.h"

#define BATCHES 31
#define MAX_EVENTS 64
#define GROUP_WITH_TIMES \
	(PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static int events[MAX_EVENTS];
static int nr_events;
static int control, ack;
static int per_operation = 1;

static void floor_call(int i)
{
	(void)i;
	prctl(PR_GET_TIMING, 0, 0, 0, 0);
}

static void call(int i)
{
	prctl(i % 2 ? PR_TASK_PERF_EVENTS_DISABLE : PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
}

static void idle_call(int i)
{
	(void)i;
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
}

static void ioctls(int i)
{
	for (int event = 0; event < nr_events; event++)
		ioctl(events[event], i % 2 ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

static void control_fifo(int i)
{
	const char *order = i % 2 ? "disable\n" : "enable\n";
	char reply[8];

	if (!control) {
		control = open("control", O_WRONLY);
		ack = open("ack", O_RDONLY);
	}
	if (write(control, order, strlen(order)) < 0 || read(ack, reply, sizeof(reply)) <= 0)
		err(1, "control");
}

static void mark(int i)
{
	(void)i;
	syscall(SYS_getppid);
}

static void mark_in_regions(int i)
{
	static int pushed;

	if (!pushed++) {
		perfgate_region_push("request");
		perfgate_region_push("parse");
	}
	mark(i);
}

static inline __attribute__((always_inline)) void outermost_marker(int i)
{
	if (i % 2)
		perfgate_region_pop();
	else
		perfgate_region_push("parse");
}

static void inner_marker(int i)
{
	static int pushed;

	if (!pushed++)
		perfgate_region_push("request");
	outermost_marker(i);
}

static void span_end_point(int i)
{
	static struct perfgate_span span;

	if (i % 2)
		perfgate_span_end(&span);
	else
		perfgate_span_begin(&span, "request");
}

static void span_stay(int i)
{
	static struct perfgate_span span;
	static int begun;

	if (!begun++)
		perfgate_span_begin(&span, "request");
	if (i % 2)
		perfgate_span_leave(&span);
	else
		perfgate_span_enter(&span);
}

static void read_group(int i)
{
	unsigned long long values[3 + MAX_EVENTS];

	(void)i;
	if (read(events[0], values, sizeof(values)) < 0)
		err(1, "read");
}

static void dup_and_close(int i)
{
	(void)i;
	close(dup(STDOUT_FILENO));
}

/* Needs the module lock_taker. */
static void take_locks(int i)
{
	static const char order[] = "plain 1000 -1";
	static int parameter;

	(void)i;
	per_operation = 1000;
	parameter = parameter ?: open("/sys/module/lock_taker/parameters/take", O_WRONLY);
	if (write(parameter, order, sizeof(order) - 1) < 0)
		err(1, "lock_taker");
}

static void fork_and_exit(int i)
{
	(void)i;
	if (!fork())
		_exit(0);
	wait(NULL);
}

/* Exported, for probes to find. */
__attribute__((noinline)) void probed_function(int i)
{
	__asm__ volatile("" : : "r"(i), "r"(__builtin_frame_address(0)));
}

static const struct operation {
	const char *name;
	void (*run)(int i);
} operations[] = {
	{ "floor", floor_call },
	{ "call", call },
	{ "idle", idle_call },
	{ "ioctl", ioctls },
	{ "control", control_fifo },
	{ "mark", mark },
	{ "named", mark_in_regions },
	{ "close", dup_and_close },
	{ "fork", fork_and_exit },
	{ "lock", take_locks },
	{ "function", probed_function },
	{ "outermost", outermost_marker },
	{ "inner", inner_marker },
	{ "span", span_end_point },
	{ "stay", span_stay },
	{ "read", read_group },
	{ NULL, NULL },
};

static void open_events(bool grouped)
{
	static const int kinds[] = { PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CONTEXT_SWITCHES,
				     PERF_COUNT_SW_CPU_MIGRATIONS, PERF_COUNT_SW_PAGE_FAULTS };

	for (int i = 0; i < nr_events; i++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						.size = sizeof(attr),
						.config = kinds[i % 4],
						.inherit = !grouped,
						.read_format = grouped ? GROUP_WITH_TIMES : 0 };

		events[i] = syscall(SYS_perf_event_open, &attr, 0, -1,
				    grouped && i ? events[0] : -1, 0);
		if (events[i] < 0)
			err(1, "perf_event_open");
	}
}

static void *sleep_on(void *barrier)
{
	pthread_barrier_wait(barrier);
	pause();
	return NULL;
}

static void make_followers(int count)
{
	static pthread_barrier_t started;
	pthread_t thread;

	pthread_barrier_init(&started, NULL, count + 1);
	while (count--)
		pthread_create(&thread, NULL, sleep_on, &started);
	pthread_barrier_wait(&started);
	usleep(100000);
}

int main(int argc, char **argv)
{
	const struct operation *operation = operations;
	double batches[BATCHES];
	int rounds;

	while (argc > 2 && operation->name && strcmp(operation->name, argv[1]))
		operation++;
	nr_events = argc > 3 ? atoi(argv[3]) : 0;
	if (argc < 3 || !operation->name || nr_events > MAX_EVENTS)
		errx(2, "usage: bench_loop OPERATION ROUNDS [EVENTS [FOLLOWERS]]");
	rounds = atoi(argv[2]);
	open_events(operation->run == read_group);
	make_followers(argc > 4 ? atoi(argv[4]) : 0);

	for (int batch = 0; batch < BATCHES; batch++) {
		double start = now();

		for (int i = 0; i < rounds; i++)
			operation->run(i);
		batches[batch] = (now() - start) / rounds / per_operation;
	}
	print_median(batches, BATCHES);
	return 0;
}
