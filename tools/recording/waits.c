// SPDX-License-Identifier: MIT
/*
 * Gives the time that a thread spends on no CPU to the call that it is in. A record of a context switch does
 * not say when a blocked thread was woken. Unless tracepoints do, the time that it then waited for a CPU is what
 * the scheduler's own sum for the thread has gained, beyond the preemptions that were recorded.
 */
#include <stdio.h>
#include <sys/param.h>

#include "recording/labels.h"
#include "recording/sums.h"
#include "recording/waits.h"
#include "util/containers.h"

/* A wakeup takes a moment even with a free CPU, and that is part of the wait that it ends. */
#define USUAL_WAKEUP_NS 100000
/* So many threads' sums are read at a time. It takes about 10 us each. */
#define MOST_READINGS 100
#define WORTH_READING_NS 1000000 /* for a thread that has exited, and may be gone */

static uint64_t awaited_ns;

void waits_begin(struct task *task, unsigned int kind)
{
	task->waits.since_ns = tasks_now_ns;
	task->waits.kind = kind;
}

static void add(struct task *task, struct wait wait, unsigned int kind,
		const struct waker_chain *wakers)
{
	if (!wait.length_ns)
		return;
	sums_add_wait(task, wait.spot.path, kind, wait.length_ns);
	if (rules.records_waits)
		labels_add_wait(task, &wait, kind, wakers);
}

/* Its last part was spent waiting for a CPU. The chains may be NULL. */
static void add_divided(struct task *task, struct wait wait, uint64_t queued_ns,
			const struct waker_chain *chains)
{
	add(task, (struct wait){ wait.spot, wait.end_ns - queued_ns, wait.length_ns - queued_ns },
	    PERFGATE_WAIT_BLOCKED, chains ? &chains[PERFGATE_WAIT_BLOCKED] : NULL);
	add(task, (struct wait){ wait.spot, wait.end_ns, queued_ns }, PERFGATE_WAIT_PREEMPTED,
	    chains ? &chains[PERFGATE_WAIT_PREEMPTED] : NULL);
}

/* Only a thread's own calls have waits, and not those that it follows or was forked in. */
static bool is_in_own_call(const struct task *task, struct spot spot)
{
	return spot.path != unknown_path &&
	       (spot.path->levels ? !(spot.flags & PLACE_INHERITED) : task->opened_ns) &&
	       task_is_open(task, spot.path, tasks_now_ns - 1);
}

static void end_part(struct task *task, bool is_last)
{
	struct waits *waits = &task->waits;
	struct wait wait = { .end_ns = tasks_now_ns, .length_ns = tasks_now_ns - waits->since_ns };
	bool is_blocked = waits->kind == PERFGATE_WAIT_BLOCKED;
	bool may_have_queued = is_blocked && is_last && wait.length_ns > USUAL_WAKEUP_NS;

	if (!waits->since_ns || !wait.length_ns || !rules.keeps_rows || sums_are_paused())
		return;
	waits->preempted_ns += is_blocked ? 0 : wait.length_ns;
	waits->wakeups += is_blocked && is_last;
	waits->long_blocks_ns += may_have_queued ? wait.length_ns : 0;
	wait.spot = task_own_spot(task, tasks_now_ns - 1);
	if (!is_in_own_call(task, wait.spot))
		return;
	awaited_ns += waits->is_for_us ? wait.length_ns : 0;
	if (may_have_queued)
		arrput(waits->undivided, wait);
	else
		add(task, wait, waits->kind, NULL);
}

/* A wait outside any call matters for the threads that it holds up. */
static void end_with_wakers(struct task *task)
{
	struct waits *waits = &task->waits;
	struct wait wait = { .end_ns = tasks_now_ns, .length_ns = tasks_now_ns - waits->since_ns };
	uint64_t woken_ns = MAX(wakers_woken_ns(task) ?: tasks_now_ns, waits->since_ns);
	uint64_t queued_ns =
		tasks_now_ns > woken_ns + USUAL_WAKEUP_NS ? tasks_now_ns - woken_ns : 0;
	struct waker_chain chains[PERFGATE_NR_WAITS];

	if (waits->kind == PERFGATE_WAIT_PREEMPTED)
		queued_ns = wait.length_ns;
	wakers_end_wait(task, (uint64_t[]){ wait.length_ns - queued_ns, queued_ns }, chains);
	wait.spot = task_own_spot(task, tasks_now_ns - 1);
	if (sums_are_paused() || !is_in_own_call(task, wait.spot))
		return;
	awaited_ns += waits->is_for_us ? wait.length_ns : 0;
	add_divided(task, wait, queued_ns, chains);
}

void waits_end(struct task *task)
{
	if (task->waits.since_ns && wakers_are_heard())
		end_with_wakers(task);
	else
		end_part(task, true);
	task->waits.since_ns = 0;
	task->waits.is_for_us = false;
}

void waits_divide(struct task *task)
{
	task->waits.is_for_us = true;
	end_part(task, false);
	task->waits.since_ns = task->waits.since_ns ? tasks_now_ns : 0;
}

/* How long it has waited for a CPU after its wakeups, since the last reading. 0 if that is unknown or usual. */
static uint64_t read_queued_time(struct task *task)
{
	struct waits *waits = &task->waits;
	uint64_t known_ns = waits->queued_ns + waits->preempted_ns, wakeups = waits->wakeups;
	unsigned long long queued_ns;
	char path[64];
	FILE *file;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/schedstat", task->pid, task->tid);
	file = fopen(path, "re");
	if (!file)
		return 0;
	if (fscanf(file, "%*u %llu", &queued_ns) != 1)
		queued_ns = 0;
	fclose(file);
	waits->queued_ns = queued_ns;
	waits->preempted_ns = waits->wakeups = 0;
	return queued_ns > known_ns + wakeups * USUAL_WAKEUP_NS ? queued_ns - known_ns : 0;
}

/* Several waits share the time by their lengths, those outside any call too. Each keeps its record of a block. */
static void settle(struct task *task, bool reads)
{
	struct waits *waits = &task->waits;
	double share = reads ? (double)read_queued_time(task) / (double)waits->long_blocks_ns : 0;

	for_each(wait, waits->undivided)
		add_divided(task, *wait, (uint64_t)(MIN(share, 1) * (double)(wait->length_ns - 1)),
			    NULL);
	arrfree(waits->undivided);
	waits->long_blocks_ns = reads ? 0 : waits->long_blocks_ns;
}

void waits_settle_task(struct task *task)
{
	settle(task, task->waits.undivided && task->waits.long_blocks_ns > WORTH_READING_NS);
}

void waits_settle(void)
{
	static size_t first;
	size_t readings = 0;

	wakers_forget();
	first += MOST_READINGS;
	for (size_t i = 0; i < arrlenu(live_tasks); i++) {
		struct task *task = live_tasks[(first + i) % arrlenu(live_tasks)];

		if (task->waits.long_blocks_ns && (task->trail || task->call))
			settle(task, readings++ < MOST_READINGS);
	}
}

void waits_count_open(void)
{
	for_each(task, live_tasks) {
		if (!(*task)->waits.since_ns || rules.records_waits)
			continue;
		end_part(*task, false);
		(*task)->waits.since_ns = tasks_now_ns;
	}
}

uint64_t waits_for_perfgate_ns(void)
{
	return awaited_ns;
}
