// SPDX-License-Identifier: MIT
/*
 * The two threads that serve a run without the module. One waits on descriptors: the launcher's, the filter's,
 * and perf's. The other waits for threads that ask in the arena. One lock guards all of this folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "in_perf/counters.h"
#include "launch/descriptors.h"
#include "launch/filter.h"
#include "launch/launch.h"
#include "launch/relay.h"
#include "launch/standby.h"
#include "recording/counting.h"
#include "recording/follow.h"
#include "recording/memory.h"
#include "recording/open_calls.h"
#include "recording/perf_counters.h"
#include "recording/requests.h"
#include "recording/stream.h"
#include "recording/sums.h"
#include "recording/supervisor.h"
#include "recording/totals.h"
#include "recording/waits.h"
#include "util/escape.h"
#include "util/util.h"

#define TICK_NS 20000000
/* For a flight recorder, which has no file to keep whole, and runs for days. */
#define SLOW_TICK_NS 100000000
/* Of Linux 6.6: the program and this thread hand the CPU straight to each other. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_ON_SAME_CPU 1UL

static struct supervision asked;
static pthread_t waiter, doorman;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct seccomp_notif *request;
static struct stream_ends perfs = { -1, -1, -1 };
static int launches[2], counters[2] = { -1, -1 }, stream[2] = { -1, -1 };
static int filter, poller, ticks, stop, relay = -1, listener = -1;
static pid_t perf;
static bool has_launched, is_stopping, has_stopped_perf;

static long tick_ns(void)
{
	return asked.profile.sink ? SLOW_TICK_NS : TICK_NS;
}

static void wait_on(int fd)
{
	require(fd < 0 || !epoll_ctl(poller, EPOLL_CTL_ADD, fd,
				     &(struct epoll_event){ EPOLLIN, { .fd = fd } }),
		"wait for the program");
}

static void stop_waiting_on(int fd)
{
	epoll_ctl(poller, EPOLL_CTL_DEL, fd, NULL);
}

static void tell_of_failure(int error)
{
	char *name = escaped(asked.program, "");

	say("cannot run '%s': %s. %s", name, strerror(error),
	    error == ENOENT ? "Check its name and PATH" :
			      "Check that it is a program that you may run");
	free(name);
	has_launched = false;
}

/* Without a listener the two prctls go unheard, and named regions work all the same. */
static void take_listener(int next, int error)
{
	stop_waiting_on(listener);
	close(listener);
	listener = next;
	census.findings.has_listener = next >= 0;
	census.findings.listener_error = error;
	if (next < 0)
		return;
	standby_add(listener);
	ioctl(listener, SET_LISTENER_FLAGS, WAKE_ON_SAME_CPU);
	wait_on(listener);
}

/* perf stat -r launches the program again. What is left of the last run then goes to the standby. */
static void take_launch(void)
{
	const struct counter *events = NULL;
	struct launch launch;
	size_t count = 0;
	int next;

	if (!descriptor_receive(launches[0], &launch, sizeof(launch), &next)) {
		stop_waiting_on(launches[0]);
		return;
	}
	follow_end();
	if (launch.exec_error) {
		tell_of_failure(launch.exec_error);
	} else {
		take_listener(next, launch.filter_error);
		events = asked.has_counters ? perf_counters_begin_run(&count) : NULL;
		if (asked.has_counters && !events) {
			kill(launch.profiler, SIGKILL);
			die("this perf did not load perfgate's library, so its counts would not be gated. Set PERF to a perf that is linked dynamically, and is neither setuid nor started through a script that gives it capabilities; or use the module");
		}
		follow_launch(launch.program, poller, events, count);
		has_launched = true;
	}
	descriptor_send(launches[0], "", 1, -1);
}

static void tick(void)
{
	uint64_t passed, old_ns;

	if (read(ticks, &passed, sizeof(passed)) < 0 || !has_launched)
		return;
	follow_catch_up();
	old_ns = tasks_now_ns - MIN(tasks_now_ns, 2UL * TICK_NS);
	/* A thread that died while it asked must leave that list before its page is freed. */
	requests_answer_threads();
	if (rules.counts)
		follow_forget(old_ns);
	else
		stream_ask();
}

/* Returns false if there is no more to wait for on it. */
static bool handle(int fd, uint32_t events)
{
	if (fd == relay)
		return relay_pass();
	if (fd == counters[0])
		return perf_counters_serve(fd, asked.numbers_counters);
	if (fd == stream[0])
		return stream_read();
	if (fd == stream[1])
		return stream_hear_answer();
	if (fd == listener && !(events & EPOLLIN))
		return false;
	if (fd == listener)
		requests_answer_call(listener, request);
	else if (fd == launches[0])
		take_launch();
	else if (fd == ticks)
		tick();
	else
		follow_catch_up();
	return true;
}

static void *wait_on_descriptors(void *unused)
{
	struct epoll_event event = { .data.fd = -1 };

	while (event.data.fd != stop) {
		if (epoll_wait(poller, &event, 1, -1) != 1)
			continue;
		pthread_mutex_lock(&lock);
		if (!handle(event.data.fd, event.events))
			stop_waiting_on(event.data.fd);
		if (stream_is_full() && !has_stopped_perf) {
			has_stopped_perf = true;
			stream_stop_perf();
			follow_end_rows();
		}
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static void *wait_on_doorbell(void *unused)
{
	for (;;) {
		uint32_t rung = SHARED_LOAD(arena->doorbell);

		if (SHARED_LOAD(is_stopping))
			return unused;
		pthread_mutex_lock(&lock);
		requests_answer_threads();
		pthread_mutex_unlock(&lock);
		syscall(SYS_futex, &arena->doorbell, FUTEX_WAIT, rung, NULL, NULL, 0);
	}
}

void supervisor_open(const struct supervision *supervision, int control[2])
{
	asked = *supervision;
	rules = asked.rules;
	filter = filter_compile(asked.has_counters || (asked.has_openmp && has_strict_paths()));
	if (filter < 0)
		die("cannot make a seccomp filter: %s. %s", strerror(-filter),
		    filter_advice(-filter));
	relay = relay_open(asked.launcher, asked.program);
	request = standby_start(relay);
	paths_start(&rules.selected);
	memory_open(&rules);
	if (!rules.counts)
		perfs = stream_open(&asked.profile);
	control[0] = perfs.orders;
	control[1] = perfs.answers;
	require(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, launches) &&
			(!asked.has_counters ||
			 !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, counters)),
		"make a socket");
}

/* A program whose profile goes to the standard output writes to the standard error, as under perf. */
static int redirect_output(void)
{
	int programs = dup(equal(asked.profile.path, "-") ? STDERR_FILENO : STDOUT_FILENO);

	require(dup2(perfs.output, STDOUT_FILENO) >= 0, "redirect perf's output");
	return programs;
}

void supervisor_enter(void)
{
	int fds[LAUNCHER_NR_DESCRIPTORS] = {
		[LAUNCHER_SOCKET] = launches[1],
		[LAUNCHER_FILTER] = filter,
		[LAUNCHER_STDOUT] = rules.counts ? -1 : redirect_output(),
		[LAUNCHER_STDERR] = relay_enter(),
		[LAUNCHER_ORDERS] = perfs.orders,
		[LAUNCHER_ANSWERS] = perfs.answers,
		[LAUNCHER_COUNTERS] = counters[1],
	};
	char list[LAUNCHER_NR_DESCRIPTORS * 16], *end = list;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fcntl(fds[i], F_SETFD, 0);
		end += fds[i] < 0 ? sprintf(end, ",") : sprintf(end, "%d,", fds[i]);
	}
	require(!setenv(LAUNCHER_DESCRIPTORS, list, 1), "set a variable");
	sprintf(list, "%d", counters[1]);
	require(counters[1] < 0 || !setenv(COUNTERS_SOCKET, list, 1), "set a variable");
	memory_export();
}

/* perf has been forked, so it keeps the user's limit of descriptors. */
void supervisor_start(pid_t profiler)
{
	const struct timespec period = { 0, tick_ns() };
	struct rlimit limit;

	perf = profiler;
	signal(SIGXFSZ, SIG_IGN);
	close(launches[1]);
	close(counters[1]);
	close(filter);
	relay_close_input();
	if (!rules.counts)
		stream_start(stream);
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	poller = epoll_create1(EPOLL_CLOEXEC);
	ticks = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	stop = eventfd(0, EFD_CLOEXEC);
	require(poller >= 0 && ticks >= 0 && stop >= 0 &&
			!timerfd_settime(ticks, 0, &(struct itimerspec){ period, period }, NULL),
		"wait for the program");
	for (const int *fd = (int[]){ launches[0], ticks, stop, relay, counters[0], stream[0],
				      stream[1], INT_MAX };
	     *fd != INT_MAX; fd++)
		wait_on(*fd);
	errno = pthread_create(&waiter, NULL, wait_on_descriptors, NULL) ?:
			pthread_create(&doorman, NULL, wait_on_doorbell, NULL);
	require(!errno, "start a thread");
}

void supervisor_end_rows(void)
{
	pthread_mutex_lock(&lock);
	follow_catch_up();
	follow_end_rows();
	pthread_mutex_unlock(&lock);
}

void supervisor_switch_file(void)
{
	pthread_mutex_lock(&lock);
	stream_switch_file();
	pthread_mutex_unlock(&lock);
}

void supervisor_abandon(void)
{
	supervisor_end_rows();
	nanosleep(&(struct timespec){ 0, 3 * tick_ns() }, NULL);
	kill(perf, SIGKILL);
}

size_t supervisor_counters(struct perfgate_counter counters[PERFGATE_MAX_COUNTERS])
{
	size_t count;

	pthread_mutex_lock(&lock);
	count = perf_counters_describe(counters);
	pthread_mutex_unlock(&lock);
	return count;
}

bool supervisor_read_rows(struct rows *rows, readings_merger *merge)
{
	bool are_right;

	pthread_mutex_lock(&lock);
	follow_catch_up();
	waits_count_open();
	waits_settle();
	counting_settle(false);
	sums_copy(rows, merge);
	totals_raise_costs(rows);
	are_right = !census.findings.why_no_counts;
	pthread_mutex_unlock(&lock);
	return are_right;
}

void supervisor_visit_open_calls(uint64_t age_ns, open_call_visitor visit)
{
	pthread_mutex_lock(&lock);
	follow_catch_up();
	if (!sums_are_paused())
		open_calls_visit(age_ns, visit);
	pthread_mutex_unlock(&lock);
}

bool supervisor_stop(void)
{
	struct sift_totals samples = { 0 };
	bool is_whole;

	eventfd_write(stop, 1);
	SHARED_STORE(is_stopping, true);
	__atomic_add_fetch(&arena->doorbell, 1, __ATOMIC_SEQ_CST);
	syscall(SYS_futex, &arena->doorbell, FUTEX_WAKE, 1, NULL, NULL, 0);
	pthread_join(waiter, NULL);
	pthread_join(doorman, NULL);
	pthread_mutex_lock(&lock);
	is_whole = rules.counts || stream_close(&samples);
	follow_end();
	memory_end();
	totals_complete(has_launched, &samples);
	if (!follow_may_have_survivors())
		memory_release();
	pthread_mutex_unlock(&lock);
	if (relay_finish())
		census.totals.state |= PERFGATE_STATE_CHILD_KILLED;
	close(listener);
	close(launches[0]);
	standby_take_over();
	return is_whole;
}
