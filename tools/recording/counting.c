// SPDX-License-Identifier: MIT
/*
 * Gives what counters gain to the rows of tasks whose gates are open. While all tasks are in one row, on one
 * side of the gate, one inherited meter counts them all. Once they differ, each has a meter of its own.
 */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "recording/census.h"
#include "recording/clock.h"
#include "recording/counting.h"
#include "recording/memory.h"
#include "recording/sums.h"
#include "util/containers.h"

/* For a thread to finish a reading. One that is stopped, or in a signal handler, may never. */
#define PATIENCE_NS 1000000000
/* Less than this is a task's way from the kernel to its first system call. */
#define LATE_NS 1000000
/* A task that is killed on that way has missed nothing of its own. */
#define LEAST_MISSED_NS 100000
#define MISSED_SHARE 100
#define SPLIT_TRIES 20

static struct account whole;
static bool is_counting, holds_open;
static uint64_t read_ns, missed_ns;

uint64_t counting_read_ns(void)
{
	return read_ns;
}

static void give_up(const char *why)
{
	census.findings.why_no_counts = census.findings.why_no_counts ?: why;
}

/* Counts go to a path of their own only where rows or --region need that. */
static struct path *charged_path(struct path *path, bool is_open)
{
	return is_open && (rules.keeps_rows || rules.selected.count) ? path : empty_path;
}

static struct account wanted_by(struct task *task)
{
	struct path *path = task_own_spot(task_leader(task, LATEST), LATEST).path;
	bool is_open = task_is_open(task, path, LATEST);

	return (struct account){ NULL, charged_path(path, is_open), is_open };
}

static bool are_alike(struct account left, struct account right)
{
	return left.is_open == right.is_open && left.path == right.path;
}

static void settle(struct account *account, const struct task *task)
{
	uint64_t before_ns = clock_now();

	if (!account->meter || account->meter->borrower)
		return;
	if (!meter_read(account->meter,
			account->is_open ? sums_counters(task, account->path) : NULL))
		give_up("a counter could not be read");
	before_ns = clock_now() - before_ns;
	read_ns = read_ns && read_ns < before_ns ? read_ns : before_ns;
}

static void move(struct account *account, const struct task *task, struct account wanted)
{
	if (are_alike(*account, wanted))
		return;
	settle(account, task);
	account->path = wanted.path;
	account->is_open = wanted.is_open;
}

static void ask_back(const struct account *account)
{
	if (account->meter && account->meter->borrower)
		__atomic_store_n(&account->meter->lent_to->asks, true, __ATOMIC_SEQ_CST);
}

/* A thread that is in a reading has charged its own gains, or is about to. */
static void take_back(struct account *account, uint64_t deadline_ns)
{
	struct task *task = account->meter ? account->meter->borrower : NULL;
	struct thread *thread = task ? account->meter->lent_to : NULL;
	struct path *path;

	if (!task)
		return;
	__atomic_store_n(&thread->asks, true, __ATOMIC_SEQ_CST);
	while (deadline_ns != NEVER && __atomic_load_n(&thread->is_reading, __ATOMIC_SEQ_CST)) {
		if (clock_now() >= deadline_ns)
			return;
		sched_yield();
	}
	memcpy(account->meter->latest, arena_at(arena, thread->latest),
	       account->meter->count * sizeof(struct perfgate_reading));
	account->meter->borrower = NULL;
	path = thread->begun_ns ? trail_path_at(thread->place) : task->inherited;
	account->is_open = thread->opens_gate;
	account->path = charged_path(path, account->is_open);
	if (thread->opens_gate && !holds_open)
		holds_open = true;
	else if (thread->opens_gate)
		arena_count_open(arena, false, tasks_now_ns);
	thread->opens_gate = false;
}

static struct account *account_of(struct task *task)
{
	return whole.meter ? &whole : &task->account;
}

static void take_all_back(uint64_t deadline_ns)
{
	for_each(task, live_tasks)
		ask_back(account_of(*task));
	for_each(task, live_tasks)
		take_back(account_of(*task), deadline_ns);
}

void counting_recall(struct task *task)
{
	if (is_counting && task)
		take_back(account_of(task), clock_now() + PATIENCE_NS);
	else if (is_counting)
		take_all_back(clock_now() + PATIENCE_NS);
}

static bool leads_all(struct task *leader)
{
	for_each(task, live_tasks) {
		if (task_leader(*task, LATEST) != leader)
			return false;
	}
	return true;
}

static void open_own(struct task *task, struct account wanted)
{
	wanted.meter = meter_open((pid_t)task->tid, false, false);
	task->account = wanted;
	task->lacks_meter = !wanted.meter && errno != ESRCH ? errno : 0;
	if (wanted.is_open && (!wanted.meter || task->ran_on || task->ran_ns > LATE_NS))
		task->missed_ns = task->ran_ns;
	missed_ns += task->missed_ns;
	task->ran_ns = 0;
}

/* Drops what the tasks' own meters have gained. Returns whether that was anything. */
static bool drop_own_gains(void)
{
	struct perfgate_reading gains[PERFGATE_MAX_COUNTERS] = { 0 };
	bool has_gained = false;

	for_each(task, live_tasks) {
		if ((*task)->account.meter)
			meter_read((*task)->account.meter, gains);
	}
	for (size_t i = 0; i < meters_count(); i++)
		has_gained |= gains[i].count;
	return has_gained;
}

/*
 * The tasks run on, and what they do between the last reading of the whole and the first of their own is
 * lost. So those are repeated until they did nothing, or else until the gap is as short as it gets.
 */
static void split(void)
{
	uint64_t least_ns = UINT64_MAX / 2;

	for_each(task, live_tasks) {
		(*task)->ran_ns = 0;
		open_own(*task, whole);
	}
	for (int tries = 0;; tries++) {
		uint64_t gap_ns = -clock_now();

		drop_own_gains();
		settle(&whole, NULL);
		if (!drop_own_gains())
			break;
		gap_ns += clock_now();
		if (tries >= SPLIT_TRIES && (gap_ns < 2 * least_ns || tries >= 2 * SPLIT_TRIES))
			break;
		least_ns = gap_ns < least_ns ? gap_ns : least_ns;
	}
	meter_close(whole.meter);
	whole.meter = NULL;
}

static void review_whole(void)
{
	struct account wanted;

	if (whole.meter->borrower && leads_all(whole.meter->borrower)) {
		whole.meter->lent_to->is_alone &= arrlen(live_tasks) == 1;
		return;
	}
	take_back(&whole, clock_now() + PATIENCE_NS);
	if (whole.meter->borrower || !arrlen(live_tasks))
		return;
	wanted = wanted_by(live_tasks[0]);
	for_each(task, live_tasks) {
		if (!are_alike(wanted, wanted_by(*task))) {
			split();
			return;
		}
	}
	move(&whole, NULL, wanted);
}

static void review_own(struct task *task)
{
	struct task *leader = task_leader(task, LATEST);

	if (leader != task && leader->died_ns == NEVER) {
		leader->has_followers = true;
		counting_recall(leader);
	}
	if (task->account.meter && task->account.meter->borrower)
		return;
	if (!task->account.path)
		open_own(task, wanted_by(task));
	move(&task->account, task, wanted_by(task));
	if (task->lacks_meter && task->account.is_open)
		give_up(task->lacks_meter == EMFILE ?
				"there were too many threads for each to have its own: raise ulimit -Hn" :
				"a thread refused counters of its own, as one does that is not dumpable");
}

/* The wall time with a gate open has one count for all that perfgate reads, and one for each borrower. */
static void note_open_time(void)
{
	bool is_open = false;

	for_each(task, live_tasks) {
		const struct account *account = account_of(*task);

		is_open |= is_counting && account->is_open &&
			   !(account->meter && account->meter->borrower);
	}
	if (is_open != holds_open)
		arena_count_open(arena, is_open, tasks_now_ns);
	holds_open = is_open;
}

void counting_review(void)
{
	if (!is_counting)
		return;
	if (whole.meter)
		review_whole();
	for (ptrdiff_t i = 0; !whole.meter && i < arrlen(live_tasks); i++)
		live_tasks[i]->has_followers = false;
	for (ptrdiff_t i = 0; !whole.meter && i < arrlen(live_tasks); i++)
		review_own(live_tasks[i]);
	note_open_time();
}

static bool can_borrow(struct task *task)
{
	if (tasks_have_called || task->trail->thread->asks_always || !account_of(task)->meter ||
	    arena->nr_groups > MOST_LENT_GROUPS || !census.findings.has_listener)
		return false;
	return whole.meter ? leads_all(task) : !task->has_followers && !threads_share_gate();
}

void counting_lend(struct task *task)
{
	struct thread *thread = task->trail->thread;
	size_t size = meters_count() * sizeof(struct perfgate_reading);
	struct account *account;

	/* Inherited counters cannot be mapped. */
	if (whole.meter && !whole.meter->borrower && meters_are_mapped() &&
	    arrlen(live_tasks) == 1 && can_borrow(task))
		split();
	account = account_of(task);
	thread->asks = is_counting;
	if (!is_counting || !can_borrow(task) || account->meter->borrower)
		return;
	thread->latest = thread->latest ?: arena_allocate(arena, thread, size);
	if (!thread->latest)
		return;
	memcpy(arena_at(arena, thread->latest), account->meter->latest, size);
	account->meter->borrower = task;
	account->meter->lent_to = thread;
	thread->loan = account->meter->serial;
	thread->is_alone = !whole.meter || arrlen(live_tasks) == 1;
	thread->opens_gate = account->is_open;
	if (thread->opens_gate)
		arena_count_open(arena, true, tasks_now_ns);
	thread->asks = false;
	note_open_time();
}

int counting_lent_fd(const struct task *task, size_t index, bool of_group)
{
	const struct meter *meter = whole.meter ?: task->account.meter;

	if (!meter || !task->trail || task->trail->thread->loan != meter->serial)
		return -1;
	return of_group		    ? meter_group_fd(meter, index) :
	       index < meter->count ? meter->fds[index] :
				      -1;
}

void counting_begin(struct task *first, const struct counter *counters, size_t count)
{
	struct account wanted = wanted_by(first);

	if (!count)
		return;
	meters_plan(counters, count, rules.keeps_rows);
	SHARED_STORE(arena->threads_ask, true);
	is_counting = true;
	wanted.meter = meter_open((pid_t)first->tid, true, !rules.per_thread);
	if (!wanted.meter)
		give_up("perfgate may not open the events that perf did: put sudo before perfgate");
	*(rules.per_thread ? &first->account : &whole) = wanted;
	is_counting = wanted.meter;
	note_open_time();
}

static void end_loan(struct task *task)
{
	struct account *account = account_of(task);

	if (account->meter && account->meter->borrower == task)
		take_back(account, NEVER);
}

void counting_note_first_call(struct task *task)
{
	if (!task->ran_on && task->account.meter)
		missed_ns -= task->missed_ns;
	task->missed_ns = 0;
}

void counting_note_exec(struct task *task)
{
	end_loan(task);
	task->ran_on = true;
}

void counting_end_task(struct task *task)
{
	struct account *account = account_of(task);

	end_loan(task);
	if (!is_counting || whole.meter)
		return;
	if (!account->meter && (account->path ? *account : wanted_by(task)).is_open)
		missed_ns += task->ran_ns;
	settle(account, task);
	meter_close(account->meter);
	account->meter = NULL;
}

static void judge_missed_time(void)
{
	struct perfgate_reading totals[PERFGATE_MAX_COUNTERS];

	sums_total(totals);
	if (missed_ns > LEAST_MISSED_NS && missed_ns > totals[0].enabled_ns / MISSED_SHARE)
		give_up("new threads or processes ran inside regions before perfgate could give them counters of their own");
}

void counting_settle(bool end)
{
	if (!is_counting)
		return;
	take_all_back(end ? clock_now() + PATIENCE_NS : 0);
	settle(&whole, NULL);
	for_each(task, live_tasks)
		settle(&(*task)->account, *task);
	judge_missed_time();
	is_counting = !end;
	note_open_time();
	if (!end)
		return;
	meter_close(whole.meter);
	whole = (struct account){ 0 };
	for_each(task, live_tasks) {
		meter_close((*task)->account.meter);
		(*task)->account.meter = NULL;
	}
}
