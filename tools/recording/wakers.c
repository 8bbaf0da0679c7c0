// SPDX-License-Identifier: MIT
/* Finds who ended a wait: the task, timer or interrupt that woke the thread, or the task that had its CPU. */
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "recording/clock.h"
#include "recording/wakers.h"
#include "util/containers.h"

#define KEPT_TURNS 4
#define RECENT_WAITS 3
/* A thread's log is sure to reach back so far. */
#define MOST_LOOK_BACK_NS 20000000
#define UNKNOWN_TASK UINT32_MAX
/* The inode that the kernel gives it. */
#define FIRST_PID_NAMESPACE 0xeffffffc

/* A task's time on a CPU. Its ids in our namespace are known only once that is over. */
struct turn {
	uint64_t since_ns, until_ns;
	uint32_t global, pid, tid;
	char comm[16];
};

struct turns {
	struct turn present;
	struct turn kept[KEPT_TURNS]; /* the long and the recent */
};

/* For each of the program's threads that has left a CPU. */
struct waiter {
	uint32_t key; /* its tid */
	uint32_t global, cpu;
	uint64_t born_ns, woken_ns;
	struct waker_chain pending;
	struct waker_chain recent[RECENT_WAITS]; /* long waits that may have held others up */
};

static struct turns *cpus;
static struct waiter *waiters;
static TABLE_OF(uint32_t, uint32_t) tids; /* of waiters, by their global ids */

static bool ids_are_global(void)
{
	static struct stat link;

	if (!link.st_ino && stat("/proc/self/ns/pid", &link))
		link.st_ino = 1;
	return link.st_ino == FIRST_PID_NAMESPACE;
}

bool wakers_are_heard(void)
{
	return cpus;
}

static void forget_turns(struct turns *turns)
{
	*turns = (struct turns){ .present = { tasks_now_ns, .global = UNKNOWN_TASK } };
}

static struct turns *turns_of(uint32_t cpu)
{
	while (arrlenu(cpus) <= cpu)
		forget_turns(arraddnptr(cpus, 1));
	return &cpus[cpu];
}

static struct waiter *waiter_of(const struct task *task)
{
	struct waiter *waiter = task ? hmfind(waiters, task->tid) : NULL;

	return waiter && waiter->born_ns == task->born_ns ? waiter : NULL;
}

static struct task *task_with_global(uint32_t global)
{
	uint32_t tid = hmget(tids, global);
	struct task *task = tid ? tasks_find(tid, LATEST) : NULL;
	const struct waiter *waiter = waiter_of(task);

	return waiter && waiter->global == global ? task : NULL;
}

static void read_comm(struct perfgate_waker *facts)
{
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/comm", facts->tid);
	file = fopen(path, "re");
	if (!file)
		return;
	if (fgets(facts->comm, sizeof(facts->comm), file))
		*strchrnul(facts->comm, '\n') = '\0';
	fclose(file);
}

/* Returns the task, if it is one of the program's. */
static struct task *describe(struct found_waker *waker, const struct turn *turn, uint64_t time_ns)
{
	uint32_t tid = turn->tid						?:
			       ids_are_global() && turn->global != UNKNOWN_TASK ? turn->global :
										  0;
	struct task *task = tid ? tasks_find(tid, time_ns) : task_with_global(turn->global);
	struct perfgate_waker *facts = &waker->facts;

	facts->kind = task || tid ? PERFGATE_WAKER_THREAD : PERFGATE_WAKER_HIDDEN;
	if (facts->kind == PERFGATE_WAKER_HIDDEN)
		return NULL;
	facts->pid = task ? task->pid : turn->pid;
	facts->tid = task ? task->tid : tid;
	memcpy(facts->comm, task ? task->comm : turn->comm, sizeof(facts->comm));
	if (!*facts->comm)
		read_comm(facts);
	waker->path = task ? task_path(task, time_ns) : NULL;
	if (waker->path == unknown_path)
		waker->path = empty_path;
	return task;
}

/* The region right inside the outer path that the task was in; NULL if it was in none. */
static struct path *region_inside(const struct path *outer, struct task *task, uint64_t time_ns)
{
	struct path *path = task_own_spot(task, time_ns).path;

	while (path != unknown_path && path->levels && path->outer != outer)
		path = path->outer;
	return path == unknown_path || path->levels ? path : NULL;
}

/* A lock is often released just after the region that held it. */
static void look_back(struct found_waker *waker, struct task *task)
{
	uint64_t now_ns = waker->facts.time_ns, waited_ns = waker->facts.waited_ns;
	struct path *left =
		region_inside(waker->path, task, now_ns - MIN(waited_ns / 8, MOST_LOOK_BACK_NS));
	struct path *earlier = region_inside(waker->path, task, now_ns - waited_ns / 2);

	if (left && left != unknown_path && (earlier == left || earlier == unknown_path)) {
		waker->path = left;
		waker->facts.flags |= PERFGATE_WAKER_HAS_LEFT;
	}
}

/* Whether the earlier wait took up half of the later one. */
static bool holds_up(const struct perfgate_waker *earlier, const struct perfgate_waker *later)
{
	uint64_t half_ns = later->waited_ns / 2;

	return earlier->waited_ns > half_ns && earlier->time_ns > later->time_ns - half_ns;
}

static void follow_chain(struct waker_chain *chain, const struct waiter *own)
{
	for (size_t i = 0; own && i < RECENT_WAITS && chain->count == 1; i++) {
		const struct waker_chain *wait = &own->recent[i];

		for (size_t step = 0; step < wait->count && chain->count < PERFGATE_MAX_WAKERS &&
				      holds_up(&wait->wakers[step].facts, &chain->wakers->facts);
		     step++)
			chain->wakers[chain->count++] = wait->wakers[step];
	}
}

/* The thread may still be on its way off its CPU. */
static void note_waker(const struct task *woken, const struct cpu_event *event, uint64_t time_ns)
{
	struct turn running = turns_of(event->cpu)->present;
	struct waker_chain *chain = &waiter_of(woken)->pending;
	struct found_waker *waker = chain->wakers;
	struct task *task;

	chain->count = 1;
	*waker = (struct found_waker){
		.facts = { time_ns, woken->waits.since_ns ? time_ns - woken->waits.since_ns : 0,
			   .kind = event->context }
	};
	/* An idle CPU does the work of an interrupt between CPUs without taking one. */
	if (event->context == PERFGATE_WAKER_THREAD && !event->tid && !running.global)
		waker->facts.kind = PERFGATE_WAKER_INTERRUPT;
	if (waker->facts.kind != PERFGATE_WAKER_THREAD)
		return;
	running.pid = event->pid;
	running.tid = event->tid;
	task = describe(waker, &running, time_ns);
	if (!task || waker->facts.waited_ns < PERFGATE_LONG_WAIT_NS)
		return;
	look_back(waker, task);
	follow_chain(chain, waiter_of(task));
}

static void note_leaving(const struct task *task, const struct cpu_event *event)
{
	struct waiter *waiter = hmfind(waiters, task->tid);

	if (waiter && (waiter->born_ns != task->born_ns || waiter->global != event->global)) {
		(void)hmdel(tids, waiter->global);
		waiter = NULL;
	}
	if (!waiter) {
		hmputs(waiters,
		       ((struct waiter){ task->tid, event->global, .born_ns = task->born_ns }));
		hmput(tids, event->global, task->tid);
		waiter = hmgetp(waiters, task->tid);
	}
	waiter->cpu = event->cpu;
	waiter->woken_ns = 0;
}

/* Once something has been over for as long as it lasted, it cannot be half of a wait that ends later. */
static uint64_t turn_expiry_ns(const struct turn *turn)
{
	return 2 * turn->until_ns - turn->since_ns;
}

static void note_switch(const struct cpu_event *event, uint64_t time_ns)
{
	const struct task *task = event->tid ? tasks_find_live(event->tid) : NULL;
	struct turns *turns = turns_of(event->cpu);
	struct turn *first = turns->kept;

	for (struct turn *other = first + 1; other < turns->kept + KEPT_TURNS; other++)
		first = turn_expiry_ns(other) < turn_expiry_ns(first) ? other : first;
	*first = (struct turn){ turns->present.since_ns, time_ns, event->global, event->pid,
				.tid = event->tid };
	memcpy(first->comm, event->comm, sizeof(first->comm));
	turns->present = (struct turn){ time_ns, .global = event->next_global };
	memcpy(turns->present.comm, event->next_comm, sizeof(first->comm));
	if (task)
		note_leaving(task, event);
}

void wakers_take(const struct cpu_event *event, uint64_t time_ns)
{
	const struct task *task =
		event->kind <= CPU_ENQUEUES ? task_with_global(event->global) : NULL;

	if (event->kind == CPU_SWITCHES) {
		note_switch(event, time_ns);
	} else if (event->kind == CPU_LOSES_RECORDS) {
		forget_turns(turns_of(event->cpu));
	} else if (task && event->kind == CPU_WAKES) {
		note_waker(task, event, time_ns);
	} else if (task && task->waits.since_ns) {
		waiter_of(task)->woken_ns = time_ns;
		waiter_of(task)->cpu = event->cpu;
	} else if (task) {
		waiter_of(task)->pending.count = 0;
	}
}

uint64_t wakers_woken_ns(const struct task *task)
{
	const struct waiter *waiter = waiter_of(task);

	return waiter ? waiter->woken_ns : 0;
}

static struct turn longest_turn(const struct waiter *waiter, uint64_t from_ns)
{
	struct turns *turns = turns_of(waiter->cpu);
	struct turn longest = { .global = UNKNOWN_TASK };

	turns->present.until_ns = tasks_now_ns;
	for (size_t i = 0; i <= KEPT_TURNS; i++) {
		struct turn turn = i < KEPT_TURNS ? turns->kept[i] : turns->present;

		turn.since_ns = MIN(MAX(turn.since_ns, from_ns), turn.until_ns);
		if (turn.until_ns - turn.since_ns > longest.until_ns - longest.since_ns &&
		    turn.global != waiter->global)
			longest = turn;
	}
	return longest;
}

static void note_rival(struct waker_chain *chain, const struct waiter *waiter, uint64_t waited_ns)
{
	struct turn turn = longest_turn(waiter, tasks_now_ns - waited_ns);

	chain->count = turn.global != UNKNOWN_TASK;
	chain->wakers[0] = (struct found_waker){ .facts = { tasks_now_ns, waited_ns,
							    .kind = PERFGATE_WAKER_IDLE,
							    .flags = PERFGATE_WAKER_PREEMPTS } };
	if (chain->count && turn.global)
		describe(chain->wakers, &turn, turn.until_ns - 1);
}

/* As for a turn. */
static uint64_t expiry_ns(const struct waker_chain *wait)
{
	return wait->wakers->facts.time_ns + wait->wakers->facts.waited_ns;
}

static void remember(struct waiter *waiter, const struct waker_chain *wait)
{
	struct waker_chain *first = waiter->recent;

	for (size_t i = 1; i < RECENT_WAITS; i++)
		first = expiry_ns(&waiter->recent[i]) < expiry_ns(first) ? &waiter->recent[i] :
									   first;
	*first = *wait;
}

void wakers_end_wait(const struct task *task, const uint64_t parts_ns[PERFGATE_NR_WAITS],
		     struct waker_chain chains[PERFGATE_NR_WAITS])
{
	struct waiter *waiter = waiter_of(task);

	chains[PERFGATE_WAIT_BLOCKED].count = chains[PERFGATE_WAIT_PREEMPTED].count = 0;
	if (!waiter)
		return;
	if (parts_ns[PERFGATE_WAIT_BLOCKED] && waiter->woken_ns)
		chains[PERFGATE_WAIT_BLOCKED] = waiter->pending;
	waiter->pending.count = 0;
	if (parts_ns[PERFGATE_WAIT_PREEMPTED])
		note_rival(&chains[PERFGATE_WAIT_PREEMPTED], waiter,
			   parts_ns[PERFGATE_WAIT_PREEMPTED]);
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		if (parts_ns[kind] >= PERFGATE_LONG_WAIT_NS && chains[kind].count)
			remember(waiter, &chains[kind]);
	}
}

static char *spell(char *names, const struct path *path)
{
	return path && path->levels ? stpcpy(spell(names, path->outer), path->name) + 1 : names;
}

void wakers_label(struct sift_label *label, const struct waker_chain *chain)
{
	static char bytes[PERFGATE_MAX_WAKERS * (sizeof(struct perfgate_waker) +
						 (size_t)PERFGATE_MAX_LEVELS * NAME_BYTES)];
	const struct found_waker *first = chain->wakers;
	char *end = bytes;

	for (size_t i = 0; i < chain->count; i++) {
		struct perfgate_waker facts = chain->wakers[i].facts;
		char *names = end + sizeof(facts);

		end = spell(names, chain->wakers[i].path);
		facts.names_size = end - names;
		facts.time_ns = clock_to_monotonic(facts.time_ns);
		facts.flags |= i + 1 < chain->count ? PERFGATE_WAKER_HAS_NEXT : 0;
		memcpy(names - sizeof(facts), &facts, sizeof(facts));
	}
	label->flags |= chain->count ? PERFGATE_LABEL_WAKERS : 0;
	label->wakers = bytes;
	label->wakers_size = end - bytes;
	label->wants_wakeup = chain->count && first->path &&
			      !(first->facts.flags & PERFGATE_WAKER_PREEMPTS) &&
			      first->facts.waited_ns >= PERFGATE_LONG_WAIT_NS;
}

void wakers_forget(void)
{
	for (size_t i = hmlenu(waiters); i--;) {
		uint32_t tid = waiters[i].key, global = waiters[i].global;

		if (tasks_find(tid, LATEST))
			continue;
		if (hmget(tids, global) == tid)
			(void)hmdel(tids, global);
		(void)hmdel(waiters, tid);
	}
}
