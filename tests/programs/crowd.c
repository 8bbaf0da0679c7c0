// SPDX-License-Identifier: MIT
/*
 * crowd THREADS TRACEPOINT: a profiler puts ten counters of marks on each thread of its target, with
 * a session for every two threads, and the target's main thread brackets one of their three rounds
 * of marks. It fails unless every count is exact. It prints the bytes of kernel memory that the
 * sessions and their weak events took, and then the nanoseconds of CPU time that all of it took.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <perfgate.h>

#include "timing.h"
#include "work.h"

#define MAX_THREADS 1000
#define EVENTS_EACH 10
#define WANTED 20

struct shared {
	pthread_barrier_t profiler, team;
	pid_t tids[MAX_THREADS];
};

static struct shared *shared;
static int events[MAX_THREADS][EVENTS_EACH];
static struct perfgate_session *sessions[MAX_THREADS / 2];

static void *work(void *tid)
{
	static const int marks[] = { 1, WANTED, 3 };

	*(pid_t *)tid = gettid();
	for (int round = 0; round < 3; round++) {
		pthread_barrier_wait(&shared->team);
		pthread_barrier_wait(&shared->team);
		make_marks(marks[round]);
	}
	return NULL;
}

static void be_the_target(int count)
{
	static pthread_t threads[MAX_THREADS];

	pthread_barrier_init(&shared->team, NULL, count + 1);
	for (int i = 0; i < count; i++) {
		if (pthread_create(&threads[i], NULL, work, &shared->tids[i]))
			errx(1, "cannot start thread %d", i);
	}
	for (int round = 0; round < 3; round++) {
		pthread_barrier_wait(&shared->team);
		if (!round) {
			pthread_barrier_wait(&shared->profiler);
			pthread_barrier_wait(&shared->profiler);
		}
		prctl(round == 1 ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
		pthread_barrier_wait(&shared->team);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}

static void open_events(int count, int tracepoint)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = tracepoint };

	for (int i = 0; i < count * EVENTS_EACH; i++) {
		int fd = syscall(SYS_perf_event_open, &attr, shared->tids[i / EVENTS_EACH], -1, -1,
				 0);

		if (fd < 0)
			err(1, "perf_event_open");
		events[i / EVENTS_EACH][i % EVENTS_EACH] = fd;
	}
}

static void opt_in(int thread)
{
	struct perfgate_session **session = &sessions[thread / 2];

	if (!*session) {
		*session = perfgate_session_open();
		if (!*session || perfgate_session_configure(*session, PERFGATE_SCOPE_TEAM,
							    PERFGATE_START_CLOSED, 0))
			errx(1, "%s", perfgate_last_error());
	}
	for (int i = 0; i < EVENTS_EACH; i++) {
		if (perfgate_session_add_event(*session, events[thread][i]))
			errx(1, "%s", perfgate_last_error());
	}
}

static void check_and_close(int thread)
{
	for (int i = 0; i < EVENTS_EACH; i++) {
		long long count = -1;

		if (read(events[thread][i], &count, sizeof(count)) < 0 || count != WANTED)
			errx(1, "thread %d counted %lld marks, and not %d", thread, count, WANTED);
		close(events[thread][i]);
	}
}

/* What the kernel has charged to the cgroup "crowd", or 0 if there is none. */
static long charged(void)
{
	FILE *file = fopen("/sys/fs/cgroup/crowd/memory.current", "r");
	long bytes = 0;

	if (file && (fscanf(file, "%ld", &bytes) != 1 || fclose(file)))
		err(1, "memory.current");
	return bytes;
}

int main(int argc, char **argv)
{
	int count = argc == 3 ? atoi(argv[1]) : 0;
	pthread_barrierattr_t across;
	long before;

	if (count < 2 || count > MAX_THREADS)
		errx(2, "usage: crowd THREADS TRACEPOINT");
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 12 * MAX_THREADS, 12 * MAX_THREADS });
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	pthread_barrierattr_init(&across);
	pthread_barrierattr_setpshared(&across, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->profiler, &across, 2);
	if (!fork())
		be_the_target(count);

	pthread_barrier_wait(&shared->profiler);
	open_events(count, atoi(argv[2]));
	before = charged();
	for (int thread = 0; thread < count; thread++)
		opt_in(thread);
	printf("%ld\n", charged() - before);
	pthread_barrier_wait(&shared->profiler);
	wait(NULL);

	for (int thread = 0; thread < count; thread++)
		check_and_close(thread);
	for (int i = 0; i < MAX_THREADS / 2; i++)
		perfgate_session_close(sessions[i]);
	printf("%.0f\n", cpu_time(RUSAGE_SELF) + cpu_time(RUSAGE_CHILDREN));
	return 0;
}
