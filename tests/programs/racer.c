// SPDX-License-Identifier: MIT
/*
 * racer SCOPE ROUNDS TRACEPOINT: a profiler enables and disables a counter of marks in a loop, while
 * its target calls in a loop. The target's two threads make a mark whenever it is certain whether
 * that must count. Prints how many must have, how many must not, and the count.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <perfgate.h>

#include "work.h"

enum {
	CHANGING,
	OFF,
	ON
};

/* Its owner does not start to change it while somebody relies on its state. */
struct lease {
	atomic_int state;
	atomic_int holders;
};

struct shared {
	struct lease wish, gate;
	atomic_long wanted, unwanted;
	atomic_int started, done;
};

static struct shared *shared;

static int hold(struct lease *lease)
{
	int state = lease->state;

	if (state == CHANGING)
		return state;
	lease->holders++;
	state = lease->state;
	if (state == CHANGING)
		lease->holders--;
	return state;
}

static void start_change(struct lease *lease)
{
	lease->state = CHANGING;
	while (lease->holders)
		sched_yield();
}

static void mark_if_certain(void)
{
	int wish = hold(&shared->wish), gate = hold(&shared->gate);

	if (wish == OFF || gate == OFF) {
		make_marks(1);
		shared->unwanted++;
	} else if (wish == ON && gate == ON) {
		make_marks(1);
		shared->wanted++;
	}
	shared->wish.holders -= wish != CHANGING;
	shared->gate.holders -= gate != CHANGING;
}

static void *follow(void *unused)
{
	while (!shared->done) {
		mark_if_certain();
		usleep(20);
	}
	return unused;
}

static void call_in_a_loop(int scope)
{
	pthread_t follower;

	while (!shared->started)
		sched_yield();
	if (scope != PERFGATE_SCOPE_THREAD)
		pthread_create(&follower, NULL, follow, NULL);
	for (int on = 1; !shared->done; on = !on) {
		start_change(&shared->gate);
		prctl(on ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
		shared->gate.state = on ? ON : OFF;
		for (int i = rand() % 4; i >= 0; i--)
			mark_if_certain();
	}
	if (scope != PERFGATE_SCOPE_THREAD)
		pthread_join(follower, NULL);
}

static void wish_in_a_loop(int event, long rounds)
{
	shared->started = 1;
	for (long i = 0; i < rounds || shared->wanted < rounds / 10; i++) {
		start_change(&shared->wish);
		if (ioctl(event, i % 2 ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0))
			err(1, "ioctl");
		shared->wish.state = i % 2 ? OFF : ON;
		spin(rand() % 40000);
	}
	shared->done = 1;
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.inherit = 1 };
	struct perfgate_session *session;
	long long count;
	int event;
	pid_t pid;

	if (argc != 4)
		errx(2, "usage: racer SCOPE ROUNDS TRACEPOINT");
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	pid = fork();
	if (!pid) {
		call_in_a_loop(atoi(argv[1]));
		_exit(0);
	}

	attr.config = atoi(argv[3]);
	event = syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0);
	session = perfgate_session_open();
	if (!session ||
	    perfgate_session_configure(session, atoi(argv[1]), PERFGATE_START_CLOSED, 0) ||
	    perfgate_session_add_event(session, event))
		errx(1, "%s", perfgate_last_error());
	wish_in_a_loop(event, atol(argv[2]));
	if (wait(NULL) != pid || read(event, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	printf("%ld %ld %lld\n", shared->wanted, shared->unwanted, count);
	perfgate_session_close(session);
	return 0;
}
