// SPDX-License-Identifier: MIT
/*
 * Gives what counters gain to the rows of tasks whose gates are open. While all tasks are in one row, on one
 * side of the gate, one inherited meter counts them all. Once they differ, each has a meter of its own.
 */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>

#include "recording/census.h"
#include "recording/clock.h"
#include "recording/counting.h"
#include "recording/memory.h"
#include "recording/others.h"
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
/*
 * What other threads count is exact if the outermost markers wait. So many of them do once such a thread
 * has run, within an allowance for the whole run. Otherwise its gains are divided as its running time was.
 */
#define EXACT_BOUNDARIES 8
#define MOST_ALLOWANCE 1000
#define ALLOWANCE_EACH_TICK 20

static struct account whole;
static bool is_counting, holds_open;
static uint64_t read_ns, missed_ns;
static unsigned int allowance = MOST_ALLOWANCE;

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

static struct account account_for(const struct task *task, struct path *path)
{
	bool is_open = task_is_open(task, path, LATEST);

	return (struct account){ NULL, charged_path(path, is_open), is_open };
}

static bool may_be_among_others(struct task *task)
{
	return others_are_shown() && others_may_include(task, task_path(task, LATEST), LATEST);
}

static struct account wanted_by(struct task *task)
{
	return account_for(task, task->process->has_path && may_be_among_others(task) ?
					 other_threads_path :
					 task_path(task, LATEST));
}

static bool are_alike(struct account left, struct account right)
{
	return left.is_open == right.is_open && left.path == right.path;
}

static struct perfgate_reading *sums_of(struct account account, const struct task *task)
{
	return account.is_open ? sums_counters(task, account.path) : NULL;
}

/* Moves that share of the gains to the sums, unless that is NULL. */
static void take_share(struct perfgate_reading *sums, struct perfgate_reading *gains, double share)
{
	for (size_t i = 0; i < meters_count(); i++) {
		struct perfgate_reading part = { (uint64_t)(share * (double)gains[i].count),
						 (uint64_t)(share * (double)gains[i].enabled_ns),
						 (uint64_t)(share * (double)gains[i].running_ns) };

		gains[i].count -= part.count;
		gains[i].enabled_ns -= part.enabled_ns;
		gains[i].running_ns -= part.running_ns;
		if (!sums)
			continue;
		sums[i].count += part.count;
		sums[i].enabled_ns += part.enabled_ns;
		sums[i].running_ns += part.running_ns;
	}
}

static bool read_divided(struct task *task)
{
	const struct running_time *time = &task->running_time;
	struct perfgate_reading gains[PERFGATE_MAX_COUNTERS] = { 0 };
	bool is_read = meter_read(task->account.meter, gains);

	if (time->among_others_ns)
		take_share(sums_of(account_for(task, other_threads_path), task), gains,
			   (double)time->among_others_ns / (double)time->all_ns);
	if (time->among_others_ns < time->all_ns)
		take_share(sums_of(account_for(task, empty_path), task), gains, 1);
	return is_read;
}

static void settle(struct account *account, struct task *task)
{
	uint64_t before_ns = clock_now();

	if (!account->meter || account->meter->borrower)
		return;
	if (task && task->is_divided && task->running_time.all_ns ?
		    !read_divided(task) :
		    !meter_read(account->meter, sums_of(*account, task)))
		give_up("a counter could not be read");
	if (task)
		task->running_time = (struct running_time){ 0 };
	before_ns = clock_now() - before_ns;
	read_ns = read_ns && read_ns < before_ns ? read_ns : before_ns;
}

static void move(struct account *account, struct task *task, struct account wanted)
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
	task->running_time = (struct running_time){ 0 };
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

/* Finds what tasks depend on in each other. */
static void survey(void)
{
	for_each(task, live_tasks) {
		(*task)->has_followers = (*task)->process->has_path = (*task)->process->has_others =
			false;
		(*task)->ties.held_for_children = 0;
	}
	for (ptrdiff_t i = 0; has_strict_paths() && i < arrlen(live_tasks); i++) {
		struct task *task = live_tasks[i];
		struct ties *parent;

		ties_update(&task->ties);
		parent = task->trail && task->tid != task->pid ? NULL : task->ties.parent;
		if (parent)
			parent->held_for_children = MAX(parent->held_for_children, task->ties.held);
		if (!others_are_shown())
			continue;
		task->process->has_path |= task_own_spot(task, LATEST).path->levels &&
					   !task_is_tied_thread(task, LATEST);
		task->process->has_others |= may_be_among_others(task);
	}
}

static bool is_exact(const struct process *process)
{
	return process->has_others && process->exact_boundaries && allowance;
}

static void choose_waits(const struct task *task)
{
	size_t inherited = MAX(task->trail->thread->sealed,
			       task->tid == task->pid ? arrlenu(task->ties.calls) : 0);
	size_t outermost = is_exact(task->process) ? inherited + 1 : 0;

	SHARED_STORE(task->trail->thread->asks_below, MAX(task->ties.held_for_children, outermost));
}

static void review_whole(void)
{
	struct account wanted;

	if (whole.meter->borrower && leads_all(whole.meter->borrower) &&
	    !whole.meter->borrower->ties.has_lost) {
		whole.meter->lent_to->is_alone &= arrlen(live_tasks) == 1;
		return;
	}
	take_back(&whole, clock_now() + PATIENCE_NS);
	if (whole.meter->borrower || !arrlen(live_tasks))
		return;
	survey();
	wanted = wanted_by(live_tasks[0]);
	for_each(task, live_tasks) {
		if (!are_alike(wanted, wanted_by(*task))) {
			split();
			return;
		}
	}
	move(&whole, NULL, wanted);
}

/* Whether boundaries can change its row without perfgate's hearing of them. */
static bool is_divided(struct task *task)
{
	return !tasks_have_called && !is_exact(task->process) && may_be_among_others(task);
}

static void review_own(struct task *task)
{
	struct task *leader = task_leader(task, LATEST);

	if (leader != task && leader->died_ns == NEVER) {
		leader->has_followers = true;
		counting_recall(leader);
	}
	if (task->ties.has_lost || may_be_among_others(task))
		counting_recall(task);
	if (task->account.meter && task->account.meter->borrower) {
		choose_waits(task);
		return;
	}
	if (!task->account.path)
		open_own(task, wanted_by(task));
	if (task->is_divided != is_divided(task))
		settle(&task->account, task);
	move(&task->account, task, wanted_by(task));
	task->is_divided = is_divided(task);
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
	if (whole.meter && whole.meter->borrower)
		ties_update(&whole.meter->borrower->ties);
	if (whole.meter)
		review_whole();
	if (!whole.meter)
		survey();
	for (ptrdiff_t i = 0; !whole.meter && i < arrlen(live_tasks); i++)
		review_own(live_tasks[i]);
	note_open_time();
}

void counting_note_birth(struct task *task)
{
	struct task *parent = task->ties.parent ? tasks_find_live(task->ties.parents_tid) : NULL;

	if (parent)
		counting_recall(parent);
	if (task->process->alive > 1)
		task->process->exact_boundaries = EXACT_BOUNDARIES;
}

static bool has_run_unmarked(const struct task *task)
{
	return task->running_time.all_ns && task->process->has_others;
}

void counting_note_boundary(struct task *task)
{
	struct process *process = task->process;

	allowance -= is_exact(process);
	process->exact_boundaries -= !!process->exact_boundaries;
	for (ptrdiff_t i = 0; process->has_others && i < arrlen(live_tasks); i++) {
		struct task *other = live_tasks[i];

		if (other->process != process || !has_run_unmarked(other))
			continue;
		if (may_be_among_others(other))
			process->exact_boundaries = EXACT_BOUNDARIES;
		if (!other->is_divided)
			other->running_time = (struct running_time){ 0 };
	}
}

void counting_tick(void)
{
	bool has_run = false;

	allowance = MIN(allowance + ALLOWANCE_EACH_TICK, MOST_ALLOWANCE);
	for (ptrdiff_t i = 0; is_counting && i < arrlen(live_tasks); i++) {
		struct task *task = live_tasks[i];

		if (!task->is_divided || !has_run_unmarked(task))
			continue;
		task->process->exact_boundaries = EXACT_BOUNDARIES;
		has_run = true;
	}
	if (has_run)
		counting_review();
}

static bool can_borrow(struct task *task)
{
	if (tasks_have_called || task->trail->thread->asks_always || !account_of(task)->meter ||
	    arena->nr_groups > MOST_LENT_GROUPS || !census.findings.has_listener)
		return false;
	return whole.meter ?
		       leads_all(task) :
		       !task->has_followers && !threads_share_gate() && !may_be_among_others(task);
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
	thread->asks_below = 0;
	if (!whole.meter)
		choose_waits(task);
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
