// SPDX-License-Identifier: MIT
/* Takes each thing that happens in the program to the parts that it concerns, in the order that they need. */
#include <string.h>

#include "recording/blocks.h"
#include "recording/census.h"
#include "recording/clock.h"
#include "recording/counting.h"
#include "recording/follow.h"
#include "recording/labels.h"
#include "recording/memory.h"
#include "recording/sums.h"
#include "recording/task_log.h"
#include "recording/threads.h"
#include "recording/waits.h"
#include "util/containers.h"

static struct process *first_process;
static struct task_losses losses;
static bool needs_review, has_survivors;

void follow_end_rows(void)
{
	waits_settle();
	counting_settle(true);
	sums_pause(true);
}

static void end_task(struct task *task)
{
	waits_end(task);
	waits_settle_task(task);
	counting_end_task(task);
	census_note_exit(task);
	sums_end_task(task);
	threads_end(task);
	blocks_forget(task, false);
	/* perf ends with the program's first process, whatever that leaves behind. */
	if (task->process == first_process && first_process->alive == 1) {
		first_process = NULL;
		follow_end_rows();
	}
	tasks_end(task);
	if (tasks_have_called && rules.scope == PERFGATE_SCOPE_ALL) {
		counting_recall(NULL);
		threads_note_gates();
	}
}

static void add_task(const struct task_event *event)
{
	struct task *stale = tasks_find_live(event->tid), *maker = tasks_find_live(event->maker);
	struct task *task;

	/* Its exit was lost. */
	if (stale)
		end_task(stale);
	task = tasks_add(event->tid, event->pid, maker == stale ? NULL : maker);
	counting_note_birth(task);
	if (task->maker && task->maker->process != task->process) {
		threads_inherit(task, task->maker);
		task->block = task->maker->block;
	}
}

/* A thread that execs takes the id of its process, once all the others have exited. */
static struct task *find_after_exec(uint32_t pid)
{
	for_each(task, live_tasks) {
		if ((*task)->pid == pid) {
			tasks_take_id(*task, pid);
			return *task;
		}
	}
	return NULL;
}

static void exec(struct task *task)
{
	counting_note_exec(task);
	labels_note_start();
	blocks_forget(task, true);
	tasks_exec(task);
	task->is_remote = false;
}

static void take(const struct task_event *event)
{
	struct task *task = tasks_find_live(event->tid);

	census_pass_time(event->time_ns);
	needs_review |= event->kind < TASK_RUNS;
	if (!task && event->kind == TASK_EXECS)
		task = find_after_exec(event->tid);
	if (!task && event->kind == TASK_MARKS && losses.tasks)
		task = tasks_add(event->tid, event->tid, NULL);
	if (event->kind == TASK_FORKS)
		add_task(event);
	if (!task)
		return;
	switch (event->kind) {
	case TASK_FORKS:
		break;
	case TASK_EXECS:
		exec(task);
		__attribute__((fallthrough));
	case TASK_RENAMES:
		snprintf(task->comm, sizeof(task->comm), "%.15s", event->comm);
		break;
	case TASK_EXITS:
		end_task(task);
		break;
	case TASK_MARKS:
		threads_bind(task, event->thread);
		break;
	case TASK_RUNS:
		census_note_running(task, true);
		waits_end(task);
		break;
	case TASK_BLOCKS:
	case TASK_IS_PREEMPTED:
		census_note_running(task, false);
		waits_begin(task, event->kind == TASK_BLOCKS ? PERFGATE_WAIT_BLOCKED :
							       PERFGATE_WAIT_PREEMPTED);
		break;
	}
}

void follow_catch_up(void)
{
	census_pass_time(task_log_read(take, &losses));
	census.findings.lost_tasks = losses.tasks || (losses.switches && rules.keeps_rows);
	if (tasks_identify_new() || needs_review)
		counting_review();
	needs_review = false;
}

void follow_forget(uint64_t time_ns)
{
	waits_settle();
	tasks_update_ties();
	counting_tick();
	labels_pass(time_ns);
	threads_forget(time_ns);
	tasks_forget(time_ns);
}

void follow_end(void)
{
	follow_catch_up();
	follow_end_rows();
	first_process = NULL;
	while (arrlen(live_tasks)) {
		struct task *task = arrlast(live_tasks);

		task->is_abandoned = has_survivors = true;
		arrfree(task->waits.undivided);
		census_note_running(task, false);
		census.totals.open_regions += task->call == GATE_OPEN;
		tasks_end(task);
	}
	task_log_close();
}

bool follow_may_have_survivors(void)
{
	return has_survivors || losses.tasks || arena->has_strangers;
}

void follow_launch(pid_t pid, int poller, const struct counter *counters, size_t count)
{
	struct task *task;

	follow_end();
	sums_pause(false);
	task = tasks_add(pid, pid, NULL);
	first_process = task->process;
	if (rules.start == PERFGATE_START_OPEN && !rules.selected.count)
		census.totals.state |= PERFGATE_STATE_OPENED;
	task_log_open(pid, poller, count);
	counting_begin(task, counters, count);
}

static bool is_open(struct task *task)
{
	return task_is_open(task, task_path(task, LATEST), LATEST);
}

/* About as much of the program's time inside a region goes to waiting for perfgate. */
static void review(struct task *task, bool was_open, bool makes_regions)
{
	counting_review();
	if (makes_regions && !was_open && is_open(task))
		census_note_region(task);
	if (rules.counts && was_open && !is_open(task))
		census.totals.switch_ns += clock_now() - tasks_now_ns;
}

void follow_call(struct task *task, bool opens, bool is_proxy)
{
	bool is_hit = is_proxy && (rules.flags & PERFGATE_CONFIG_PROXY_CALLS), was_open;
	struct log_entry call;

	waits_divide(task);
	if (!is_hit && (rules.flags & PERFGATE_CONFIG_IGNORE_CALLS))
		return;
	/* A thread that has not seen this by now is in the list of new ones. */
	if (!__atomic_exchange_n(&arena->threads_ask, true, __ATOMIC_SEQ_CST))
		follow_catch_up();
	if (task->died_ns != NEVER)
		return;
	counting_recall(NULL);
	was_open = is_open(task);
	if (was_open && !task_state(task, LATEST) && rules.start == PERFGATE_START_CLOSED)
		census.totals.state |= PERFGATE_STATE_OPENED_BY_NAMES;
	census_note_call(task, opens, is_hit);
	tasks_call(task, opens ? GATE_OPEN : GATE_CLOSED);
	threads_note_gates();
	if (opens)
		sums_open(task);
	else if (sums_close(task, &call))
		labels_add_unnamed_call(task, &call);
	review(task, was_open, true);
}

void follow_marker(struct task *task, const struct mark *mark, uint64_t time_ns)
{
	bool was_open;

	counting_recall(task);
	was_open = is_open(task);
	waits_divide(task);
	threads_pass(task, mark, time_ns ?: tasks_now_ns);
	if (is_open(task) && !task_state(task, LATEST) && rules.start == PERFGATE_START_CLOSED)
		census.totals.state |= PERFGATE_STATE_OPENED_BY_NAMES;
	counting_note_boundary(task);
	review(task, was_open, rules.counts);
	counting_lend(task);
}

void follow_first_call(struct task *task, uint64_t robust_list)
{
	tasks_identify(task, robust_list);
	counting_note_first_call(task);
	if (task->is_worker)
		counting_review();
}

void follow_join(struct task *task)
{
	threads_seed(task);
	counting_review();
	counting_lend(task);
}
