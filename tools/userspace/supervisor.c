// SPDX-License-Identifier: MIT
/*
 * The thread that stands in for the module. It answers the program's prctls, feeds those and the logs
 * to the model in the order of their times, and moves the one gate that perf's events obey.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <linux/audit.h>

#include "../../userlib/launch/launch.h"
#include "model/stored.h"
#include "userspace/blocks.h"
#include "userspace/descriptors.h"
#include "userspace/events.h"
#include "userspace/filter.h"
#include "userspace/queue.h"
#include "userspace/relay.h"
#include "userspace/rings.h"
#include "userspace/standby.h"
#include "userspace/supervisor.h"
#include "userspace/tallies.h"
#include "userspace/task_log.h"
#include "util/escape.h"
#include "util/util.h"

#define TICK_NS 5000000
/* Of Linux 6.6: the program and this thread hand the CPU straight to each other. */
#define SET_LISTENER_FLAGS SECCOMP_IOW(4, __u64)
#define WAKE_ON_SAME_CPU 1UL

static struct supervision asked;
static struct model model;
static struct accounts accounts;
static struct watch *movers;
static FILE *journal;
static uint32_t program;
static size_t nr_counters;
static struct perfgate_reading readings[PERFGATE_MAX_COUNTERS];

static pthread_t thread;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct seccomp_notif *request;
static int launches[2], perfs_ends[2] = { -1, -1 };
static int filter, poller, ticks, stop, relay = -1, listener = -1;

/* How many slots, from the outermost, a thread must wait for. */
static uint32_t awaited_slots(void)
{
	const struct rules *rules = &model.rules;

	if (!asked.switches)
		return 0;
	if (rules->selected.count || nr_counters)
		return PERFGATE_MARKER_SLOTS;
	return rules->start == PERFGATE_START_CLOSED &&
	       !(rules->flags & PERFGATE_CONFIG_IGNORE_NAMES);
}

static void give_up_counters(const char *why)
{
	accounts.findings.why_no_counters = why;
	nr_counters = 0;
	rings_await(awaited_slots());
}

static void pass_time(uint64_t until_ns)
{
	for (struct watch *watch = accounts.running; watch; watch = watch->next_running) {
		if (nr_counters && accounts.is_on && until_ns > model.now_ns &&
		    !tallies_note_work(watch->task))
			give_up_counters(
				"threads or processes ran in different rows between two boundaries, and perf's counters are their sum");
	}
	accounts_pass_time(&accounts, &model, until_ns);
}

static void read_counters(bool restart)
{
	if (nr_counters && !events_read(asked.counters.named, readings))
		give_up_counters("one of them could not be read");
	if (nr_counters)
		tallies_note_readings(readings, restart);
}

static void forget_memory(struct watch *watch, bool whole)
{
	blocks_forget(watch, whole);
	rings_remove(watch);
}

/* perf ends with the program's first process, whatever that leaves behind. */
static void end_watch(struct watch *watch)
{
	if (watch->task->pid == program && watch->task->process->tasks == 1) {
		read_counters(false);
		tallies_pause(true);
	}
	forget_memory(watch, watch->task->process->tasks == 1);
	if (watch->has_moved)
		WATCH_UNLINK(movers, watch, next_mover);
	free(watch);
}

static void begin_watch(struct task *task)
{
	task->watch = allocated(calloc(1, sizeof(struct watch)));
	watch_of(task)->task = task;
	if (task->maker && task->maker->pid != task->pid)
		blocks_inherit(watch_of(task), watch_of(task->maker));
}

static void take(const struct journal_entry *entry)
{
	bool is_birth = entry->kind == ENTRY_LAUNCH || entry->kind == ENTRY_FORK;
	struct task *task = model_find(&model, entry->tid);

	pass_time(entry->time_ns);
	/* Its exit was lost. */
	if (is_birth && task && task->tid == entry->tid && entry->kind == ENTRY_FORK)
		take(&(struct journal_entry){ entry->time_ns, entry->tid, .kind = ENTRY_EXIT });
	if (journal)
		journal_write(journal, entry);
	if (task && !is_birth) {
		accounts_before(&accounts, &model, watch_of(task), entry);
		if (asked.keeps_rows)
			tallies_note_waits(watch_of(task), entry->kind);
		if (entry->kind == ENTRY_EXEC)
			forget_memory(watch_of(task), true);
		if (entry->kind == ENTRY_EXIT)
			end_watch(watch_of(task));
	}
	task = model_apply(&model, entry);
	if (task && is_birth)
		begin_watch(task);
	if (task)
		accounts_after(&accounts, &model, watch_of(task), entry);
}

/* A thread's ring is read after the log of tasks, so that it is empty by the thread's exit. */
static void catch_up(void)
{
	uint64_t now_ns = queue_now();

	accounts.findings.lost_tasks |= !task_log_read();
	rings_read();
	queue_release(now_ns, take);
	pass_time(now_ns);
}

static void end_tasks(void)
{
	catch_up();
	while (model.tasks)
		take(&(struct journal_entry){ model.now_ns, model.tasks->tid, .kind = ENTRY_EXIT });
}

/* Tasks that only follow have no say while one that has moved its own gate lives. */
static bool wants_gate_open(void)
{
	for (struct watch *watch = movers; watch; watch = watch->next_mover) {
		if (model_is_open(&model, watch->task))
			return true;
	}
	return !movers && (model.tasks ? model_is_open(&model, model.tasks) : accounts.is_on);
}

static void move_gate(void)
{
	if (!asked.switches || accounts.is_on == wants_gate_open())
		return;
	accounts.is_on = !accounts.is_on;
	accounts.findings.late_perf |= !events_switch(accounts.is_on);
}

static void take_now(struct watch *watch, struct journal_entry *entry)
{
	bool was_on = accounts.is_on;

	entry->time_ns = model.now_ns;
	entry->tid = watch->task->tid;
	if (!watch->has_moved && (entry->kind > ENTRY_CLOSE || model_obeys(&model, entry))) {
		watch->has_moved = true;
		watch->next_mover = movers;
		movers = watch;
	}
	take(entry);
	move_gate();
	if (was_on)
		read_counters(false);
	/* About as much of the program's time inside a region goes to waiting for this thread. */
	if (was_on && !accounts.is_on)
		accounts.stats.switch_ns += queue_now() - model.now_ns;
}

/* Returns false if it has not answered. A thread in another time namespace gets no ring. */
static bool give_ring(struct watch *watch, uint64_t block, uint64_t second)
{
	struct seccomp_notif_addfd added = { .id = request->id, .newfd_flags = O_CLOEXEC };
	struct seccomp_notif_resp answer = { .id = request->id, .val = -1 };
	int fd;

	if (!blocks_adopt(watch, block))
		return false;
	fd = model.now_ns / 1000000000 - second > 1 ? -1 : rings_add(watch, awaited_slots());
	if (fd >= 0) {
		added.srcfd = fd;
		answer.val = ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &added);
		close(fd);
	}
	answer.error = answer.val < 0 ? -ENOMEM : 0;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	return true;
}

static void register_block(struct watch *watch, uint64_t answer, uint64_t memory)
{
	uint32_t notify = asked.keeps_rows || journal ? PERFGATE_MARKER_SLOTS : awaited_slots();

	accounts.stats.state |= PERFGATE_STATE_MET_NAMES;
	if (notify && !ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id))
		accounts.findings.unreachable |= !blocks_register(watch, answer, memory, notify);
}

/* Returns whether it has answered. */
static bool serve(struct watch *watch)
{
	uint64_t mask = request->data.arch & __AUDIT_ARCH_64BIT ? UINT64_MAX : UINT32_MAX;
	uint64_t operation = request->data.args[1] & mask, first = request->data.args[2] & mask;
	uint64_t second = request->data.args[3] & mask;
	int option = (int)request->data.args[0];
	struct journal_entry entry;

	memset(&entry, 0, ENTRY_HEAD);
	watch->waits_for_us = true;
	if (option != PERFGATE_PRCTL) {
		entry.kind = option == PR_TASK_PERF_EVENTS_ENABLE ? ENTRY_OPEN : ENTRY_CLOSE;
		entry.flags = operation == PERFGATE_PROXY_CALL ? ENTRY_PROXY : 0;
		take_now(watch, &entry);
	} else if (operation == JOURNAL_OFFER) {
		return give_ring(watch, first, second);
	} else if (operation == PERFGATE_MARKER_REGISTER) {
		register_block(watch, first, second);
	} else if ((operation == PERFGATE_MARKER_PUSHED || operation == PERFGATE_MARKER_POPPED) &&
		   blocks_read(watch, operation == PERFGATE_MARKER_PUSHED, &entry)) {
		take_now(watch, &entry);
	}
	return false;
}

/* A task that is not known has none of perf's events either, as after the exec of a setuid program. */
static void answer_request(void)
{
	struct task *task;

	memset(request, 0, sizeof(*request));
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, request))
		return;
	catch_up();
	task = model_find(&model, request->pid);
	if (!task || !serve(watch_of(task)))
		filter_let_through(listener, request->id);
}

static void wait_on(int fd)
{
	require(!epoll_ctl(poller, EPOLL_CTL_ADD, fd,
			   &(struct epoll_event){ EPOLLIN, { .fd = fd } }),
		"wait for the program");
}

static void stop_waiting_on(int fd)
{
	epoll_ctl(poller, EPOLL_CTL_DEL, fd, NULL);
}

static void take_events(pid_t profiler)
{
	size_t count = asked.switches ? events_take(profiler, asked.sideband, relay) : 0;

	if (asked.switches && !asked.controls && !count && events_are_denied())
		die("cannot use the descriptors of perf's events. If a script starts a perf that has capabilities, set PERF to that perf itself; otherwise raise ulimit -n");
	accounts.stats.filtered_events = !asked.switches;
	accounts.stats.switched_events = asked.switches;
	accounts.stats.sideband_events = events_lose_sideband();
	accounts.is_on = false;
	if (!asked.counters.wanted || accounts.findings.why_no_counters)
		return;
	if (asked.counters.any && count <= PERFGATE_MAX_COUNTERS) {
		asked.counters.opened = count;
		asked.counters.named = count ? UINT64_MAX >> (PERFGATE_MAX_COUNTERS - count) : 0;
	}
	nr_counters = __builtin_popcountll(asked.counters.named);
	if (events_are_denied())
		give_up_counters(
			"perfgate may not use perf's descriptors, which takes the right to trace it and, in a container, the system call pidfd_getfd");
	else if (count != asked.counters.opened || (count && !nr_counters))
		give_up_counters("perf opened more than 64, or did not name them in a trial run");
	read_counters(true);
}

static void tell_of_failure(const struct launch *launch)
{
	char *name = escaped(asked.program, "");

	if (launch->exec_error)
		say("cannot run '%s': %s. %s", name, strerror(launch->exec_error),
		    launch->exec_error == ENOENT ? "Check its name and PATH" :
						   "Check that it is a program that you may run");
	else
		say("cannot install a seccomp filter: %s. %s", strerror(launch->filter_error),
		    filter_advice(launch->filter_error));
	free(name);
	accounts.stats.filtered_events = accounts.stats.switched_events = 0;
}

/* perf stat -r launches the program again. What is left of the last run then goes to the standby. */
static void take_launch(void)
{
	struct launch launch;
	int next;

	if (!descriptor_receive(launches[0], &launch, sizeof(launch), &next)) {
		stop_waiting_on(launches[0]);
		return;
	}
	end_tasks();
	read_counters(false);
	if (next < 0) {
		tell_of_failure(&launch);
		descriptor_send(launches[0], "", 1, -1);
		return;
	}
	stop_waiting_on(listener);
	close(listener);
	listener = next;
	standby_add(listener);
	ioctl(listener, SET_LISTENER_FLAGS, WAKE_ON_SAME_CPU);
	wait_on(listener);
	program = launch.program;
	tallies_pause(false);
	take_events(launch.profiler);
	take(&(struct journal_entry){ model.now_ns, launch.program, .kind = ENTRY_LAUNCH });
	task_log_open(launch.program, asked.switches || asked.keeps_rows);
	catch_up();
	move_gate();
	descriptor_send(launches[0], "", 1, -1);
}

static void handle(int fd, uint32_t events)
{
	uint64_t passed;

	if (fd == listener && (events & EPOLLIN)) {
		answer_request();
	} else if (fd == launches[0]) {
		take_launch();
	} else if (fd == ticks && read(ticks, &passed, sizeof(passed)) > 0) {
		catch_up();
		move_gate();
	} else if (fd == listener || (fd == relay && !relay_pass())) {
		stop_waiting_on(fd);
	}
}

static void *supervise(void *unused)
{
	struct epoll_event event = { .data.fd = -1 };

	while (event.data.fd != stop) {
		if (epoll_wait(poller, &event, 1, -1) != 1)
			continue;
		pthread_mutex_lock(&lock);
		handle(event.data.fd, event.events);
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

void supervisor_open(const struct supervision *supervision, int control[2])
{
	int ours[2] = { -1, -1 };

	filter = filter_compile();
	if (filter < 0)
		die("cannot make a seccomp filter: %s. %s", strerror(-filter),
		    filter_advice(-filter));
	asked = *supervision;
	model.rules = asked.rules;
	model_begin(&model, PERFGATE_MAX_PATHS);
	accounts.switches = asked.switches;
	if (asked.keeps_rows)
		tallies_begin(&model, asked.per_thread,
			      asked.counters.wanted ? PERFGATE_MAX_COUNTERS : 0);
	if (asked.keeps_journal)
		journal = journal_begin(&model.rules, asked.keeps_rows);
	if (asked.controls)
		events_open_control(perfs_ends, ours);
	if (asked.relays)
		relay = relay_open(asked.launcher, asked.program, asked.controls);
	memcpy(control, perfs_ends, sizeof(perfs_ends));
	require(!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, launches), "make a socket");
	request = standby_start(relay, ours);
}

void supervisor_enter(void)
{
	int fds[LAUNCHER_NR_DESCRIPTORS] = { launches[1], filter, asked.relays ? relay_enter() : -1,
					     perfs_ends[0], perfs_ends[1] };
	char list[LAUNCHER_NR_DESCRIPTORS * 16], *end = list;

	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		fcntl(fds[i], F_SETFD, 0);
		end += fds[i] < 0 ? sprintf(end, ",") : sprintf(end, "%d,", fds[i]);
	}
	require(!setenv(LAUNCHER_DESCRIPTORS, list, 1), "set a variable");
}

/* perf has been forked, so it keeps the user's limit of descriptors. */
void supervisor_start(void)
{
	const struct timespec tick = { 0, TICK_NS };
	struct rlimit limit;

	close(launches[1]);
	close(filter);
	close(perfs_ends[0]);
	close(perfs_ends[1]);
	relay_close_input();
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	poller = epoll_create1(EPOLL_CLOEXEC);
	ticks = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	stop = eventfd(0, EFD_CLOEXEC);
	require(poller >= 0 && ticks >= 0 && stop >= 0 &&
			!timerfd_settime(ticks, 0, &(struct itimerspec){ tick, tick }, NULL),
		"wait for the program");
	wait_on(launches[0]);
	wait_on(ticks);
	wait_on(stop);
	if (relay >= 0)
		wait_on(relay);
	errno = pthread_create(&thread, NULL, supervise, NULL);
	require(!errno, "start a thread");
}

void supervisor_end_rows(void)
{
	pthread_mutex_lock(&lock);
	catch_up();
	tallies_pause(true);
	pthread_mutex_unlock(&lock);
}

size_t supervisor_read_rows(struct rows *rows)
{
	size_t counters;

	pthread_mutex_lock(&lock);
	catch_up();
	read_counters(false);
	tallies_copy(rows);
	counters = nr_counters;
	pthread_mutex_unlock(&lock);
	return counters;
}

const struct accounts *supervisor_stop(void)
{
	eventfd_write(stop, 1);
	pthread_join(thread, NULL);
	pthread_mutex_lock(&lock);
	end_tasks();
	read_counters(false);
	task_log_close();
	pthread_mutex_unlock(&lock);
	if (relay >= 0 && relay_finish())
		accounts.stats.state |= PERFGATE_STATE_CHILD_KILLED;
	close(listener);
	close(launches[0]);
	standby_take_over();
	return &accounts;
}

const struct perfgate_reading *supervisor_readings(void)
{
	return readings;
}

bool supervisor_store(const char *profile)
{
	FILE *whole = journal;

	journal = NULL;
	return journal_store(whole, profile);
}

void supervisor_close(void)
{
	if (journal)
		fclose(journal);
	events_release();
	tallies_free();
	queue_free();
	model_free(&model);
}
