// SPDX-License-Identifier: MIT
/*
 * bench_waits MODE WORK_US [u]: two threads on one CPU wake each other, after that much work. Prints the time of
 * a turn, less that of the same work alone. MODE is unwatched; bystander, beside a session with tallies; waits,
 * which are recorded with their stacks; or wakers, the same with PERFGATE_TALLIES_WAKERS.
 * With u, stacks lack their part in the kernel.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perfgate.h>
#include <perfgate/region.h>

#include "timing.h"

#define ROUNDS 200
#define RING_BYTES (1 << 20)

static sem_t turns[2];
static long work_steps;
static bool is_unprivileged;

static void require(bool holds)
{
	if (!holds) {
		perror("bench_waits");
		exit(1);
	}
}

static __attribute__((noipa)) void work(long steps)
{
	while (steps--)
		__asm__ volatile("");
}

static double time_of_work(long steps)
{
	double least = 1e18;

	for (int i = 0; i < 9; i++) {
		double before = now(), time;

		work(steps);
		time = now() - before;
		least = time < least ? time : least;
	}
	return least;
}

static void *answer(void *unused)
{
	PERFGATE_REGION("answer");
	for (int i = 0; i < ROUNDS; i++) {
		sem_wait(&turns[1]);
		work(work_steps);
		sem_post(&turns[0]);
	}
	return unused;
}

/* Under SCHED_BATCH a wakeup preempts nobody, so each turn is one wait. */
static void play(double work_ns)
{
	double times[ROUNDS], alone;
	pthread_t other;

	work_steps = (long)(work_ns * 1e5 / time_of_work(100000));
	alone = time_of_work(work_steps) - time_of_work(0);
	require(!sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 }));
	require(!pthread_create(&other, NULL, answer, NULL));
	PERFGATE_REGION("ask");
	for (int i = 0; i < ROUNDS; i++) {
		double before = now();

		work(work_steps);
		sem_post(&turns[1]);
		sem_wait(&turns[0]);
		times[i] = (now() - before) / 2 - alone;
	}
	pthread_join(other, NULL);
	print_median(times, ROUNDS);
}

/* With the fields that perf asks for, into a ring that nobody reads. */
static struct perf_event_mmap_page *record(int session, pid_t pid, int cpu, bool wakers)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.sample_period = 1000000000,
					.inherit = 1,
					.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
						       PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER |
						       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
						       PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW };
	FILE *file = fopen("/sys/bus/event_source/devices/perfgate/type", "r");
	int last = wakers ? PERFGATE_PMU_WAKEUPS : PERFGATE_PMU_WAKEUPS - 1, first = -1, pmu;
	void *ring = NULL;

	require(file && fscanf(file, "%d", &pmu) == 1);
	for (int config = PERFGATE_PMU_CALLS - 1; config <= last; config++) {
		struct perfgate_event event = { .size = sizeof(event) };

		attr.type = ring ? pmu : PERF_TYPE_SOFTWARE;
		attr.config = ring ? config : PERF_COUNT_SW_PAGE_FAULTS;
		attr.exclude_kernel = is_unprivileged || config == PERFGATE_PMU_WAKEUPS;
		event.fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);
		require(!ioctl(session, PERFGATE_IOC_ADD_EVENT, &event));
		require(!ring || !ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, first));
		first = ring ? first : event.fd;
		ring = ring  ?:
			       mmap(NULL, RING_BYTES + getpagesize(), PROT_READ, MAP_SHARED, first,
				    0);
		require(ring != MAP_FAILED);
	}
	return ring;
}

static int open_session(bool wakers)
{
	struct perfgate_sampling sampling = { sizeof(sampling), .flags = PERFGATE_SAMPLING_LABEL };
	struct perfgate_tallies tallies = { sizeof(tallies),
					    .flags = PERFGATE_TALLIES_RECORDS |
						     (wakers ? PERFGATE_TALLIES_WAKERS : 0) };
	int session = open(PERFGATE_DEVICE, O_RDWR);

	require(!ioctl(session, PERFGATE_IOC_SET_SAMPLING, &sampling) &&
		!ioctl(session, PERFGATE_IOC_SET_TALLIES, &tallies));
	return session;
}

int main(int argc, char **argv)
{
	struct perf_event_mmap_page *ring = NULL;
	int cpu = sched_getcpu(), go[2], status;
	cpu_set_t one = { 0 };
	bool wakers;
	pid_t pid;

	CPU_SET(cpu, &one);
	require(argc >= 3 && !sched_setaffinity(0, sizeof(one), &one) && !pipe(go));
	is_unprivileged = argc > 3;
	wakers = !strcmp(argv[1], "wakers");
	pid = fork();
	if (!pid) {
		close(go[1]);
		require(read(go[0], &status, 1) == 1);
		play(1e3 * atof(argv[2]));
		return 0;
	}
	if (wakers || !strcmp(argv[1], "waits"))
		ring = record(open_session(wakers), pid, cpu, wakers);
	else if (!strcmp(argv[1], "bystander"))
		open_session(false);
	require(write(go[1], "", 1) == 1 && wait(&status) == pid && !status);
	require(!ring || ring->data_head > 2 * ROUNDS * sizeof(struct perfgate_call));
}
