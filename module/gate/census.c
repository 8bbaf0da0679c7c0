// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds work that ran on the wrong side of a gate. A census notes where each task stands, and charges
 * its CPU time since the last census to where it stood then. Each move takes one while a budget
 * lasts. After that, calls take the quick path for a while, and their regions go unjudged.
 * Runs in task works, tracepoints and a worker, under RCU and pg_tasks_lock.
 */
#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "compat/arch.h"
#include "gate/census.h"
#include "gate/others.h"
#include "gate/cpu_wide.h"
#include "gate/state.h"

#define BUDGET 2048
#define FIXED_COST 16
#define STRAYS 8
#define MAX_MAKERS 8
#define LONGEST_PAUSE (HZ / 5)

/* Where a task stands. */
#define OPEN BIT(0)
#define HOLDS BIT(1) /* its own latest move was an open */
#define ABOVE BIT(2) /* it made a task that holds, and may just be preparing that one's work */
#define BESIDE BIT(3) /* it is closed, and a task of its program holds */
#define AGAINST BIT(4) /* its gate is not as its nearest maker with a say has set its own */

/* The listed watches come first among a session's. Start with NULL. */
static struct pg_watch *next_listed(struct pg_session *session, struct pg_watch *watch, int *left)
{
	struct list_head *node = watch ? watch->in_session.next : session->watches.next;

	*left = watch ? *left - 1 : PG_CENSUS_TASKS;
	if (node == &session->watches || !*left)
		return NULL;
	watch = list_entry(node, struct pg_watch, in_session);
	return watch->census.listed ? watch : NULL;
}

#define for_each_listed(watch, session, left) \
	for (watch = NULL; (watch = next_listed(session, watch, &(left)));)

/* Changes with each of the task's own moves. */
static u32 stamp_of(struct pg_watch *watch)
{
	return pg_pairing_opens(watch) << 1 | pg_pairing_holds_open(watch);
}

/* The scheduler adds to a running task's time only at a tick, and a region can be much shorter. */
static u64 time_run(struct pg_watch *watch, u64 now)
{
	struct pg_census_entry *entry = &watch->census;
	struct task_struct *task = watch->task->task;
	s64 ran = READ_ONCE(task->se.sum_exec_runtime) - entry->runtime;
	s64 elapsed = now - entry->since;

	ran = max(ran, min(pg_time_on_cpu(task, now), elapsed));
	entry->runtime += max_t(s64, ran, 0);
	return max_t(s64, min(ran, elapsed), 0);
}

/* @known: no move has gone without a census. */
static void charge(struct pg_watch *watch, u64 now, bool known)
{
	struct pg_census_entry *entry = &watch->census;
	u64 ran = time_run(watch, now);
	u8 where = entry->where;

	if (known && entry->since) {
		*(where & OPEN ? &entry->open_ns : &entry->closed_ns) += ran;
		if (where & HOLDS)
			entry->own_wall_ns += max_t(s64, now - entry->since, 0);
		if (where & BESIDE)
			entry->beside_ns += ran;
		if ((where & (BESIDE | ABOVE)) == BESIDE)
			entry->sibling_ns += ran;
		if (where & AGAINST)
			entry->maybe_against_ns += ran;
		if ((where & (HOLDS | OPEN)) == HOLDS)
			entry->maybe_cut_off_ns += ran;
	}
	entry->since = now;

	/* A task that never closes the region that it opened has handed it on, as goroutines do. */
	if (READ_ONCE(entry->was_cut_off))
		entry->cut_off_ns += entry->maybe_cut_off_ns;
	if (READ_ONCE(entry->was_cut_off) || (where & OPEN))
		entry->maybe_cut_off_ns = 0;
	WRITE_ONCE(entry->was_cut_off, false);
}

/* A task that moved during its maker's region has its own idea of what to measure there. */
static void end_makers_region(struct pg_census_entry *entry, u32 own_stamp)
{
	if (entry->maybe_against_ns && entry->own_stamp == own_stamp) {
		entry->against_ns += entry->maybe_against_ns;
		entry->makers_opens = entry->makers_stamp >> 1;
		entry->sat_out++;
	} else {
		entry->partly_against_ns += entry->maybe_against_ns;
	}
	entry->maybe_against_ns = 0;
	entry->own_stamp = own_stamp;
}

/* Marks the makers of a task that holds. Returns the nearest that has moved its own gate. */
static struct pg_watch *visit_makers(struct pg_watch *watch, u8 mark)
{
	struct pg_task *t = watch->task;
	int left = MAX_MAKERS;

	while ((t = pg_task_maker(t)) && left--) {
		struct pg_watch *maker = pg_watch_find(t, watch->session);

		if (!maker)
			break;
		maker->census.where |= mark;
		if (!mark && !t->exited && pg_pairing_has_moved(maker))
			return maker;
	}
	return NULL;
}

static bool is_open_program(struct pg_census *census, u32 program)
{
	unsigned int i;

	for (i = 0; i < census->nr_open_programs; i++) {
		if (census->open_programs[i] == program)
			return true;
	}
	return false;
}

static u32 program_of(struct pg_watch *watch)
{
	return READ_ONCE(watch->task->process->program);
}

static void note_holder(struct pg_watch *watch)
{
	struct pg_census *census = &watch->session->census;

	visit_makers(watch, ABOVE);
	if (is_open_program(census, program_of(watch)))
		census->overlapped = true;
	else if (census->nr_open_programs < PG_CENSUS_PROGRAMS)
		census->open_programs[census->nr_open_programs++] = program_of(watch);
}

static void look_at_gate(struct pg_watch *watch)
{
	watch->census.where = (pg_gate_is_open(watch->session, watch->task) ? OPEN : 0) |
			      (pg_pairing_holds_open(watch) ? HOLDS : 0);
}

static void look_around(struct pg_watch *watch)
{
	struct pg_census_entry *entry = &watch->census;
	struct pg_watch *maker = visit_makers(watch, 0);
	u32 makers_stamp = maker ? stamp_of(maker) : 0;
	bool open = entry->where & OPEN;

	/* Beside a function, which is a region, other threads have a total and a warning of their own. */
	if (maker && watch->session->settings.is_strict && pg_is_held(maker) &&
	    pg_others_include(watch->session, watch->task))
		return;
	if (!open && is_open_program(&watch->session->census, program_of(watch)))
		entry->where |= BESIDE;
	if (makers_stamp != entry->makers_stamp) {
		end_makers_region(entry, stamp_of(watch));
		entry->makers_stamp = makers_stamp;
	}
	if (!maker || open == !!(maker->census.where & OPEN))
		return;
	/* With a closed start, the time between a maker's regions is not something it asked for. */
	if (!open || watch->session->settings.start_open || !pg_pairing_has_moved(watch))
		entry->where |= AGAINST;
}

static bool has_budget(struct pg_session *session)
{
	return test_bit(PG_UNUSUAL_CENSUS, &session->unusual);
}

static bool is_up_to_date(struct pg_session *session)
{
	return has_budget(session) || pg_session_calls(session) == session->census.calls;
}

/* @stray is a task that has closed a gate which it had not opened. Returns the number of tasks. */
static int take(struct pg_session *session, struct pg_watch *stray)
{
	struct pg_census *census = &session->census;
	bool known = is_up_to_date(session);
	u64 now = local_clock();
	struct pg_watch *watch;
	int left;

	lockdep_assert_held(&pg_tasks_lock);
	for_each_listed(watch, session, left) {
		charge(watch, now, known);
		look_at_gate(watch);
	}
	census->nr_open_programs = 0;
	for_each_listed(watch, session, left) {
		if ((watch->census.where & (HOLDS | OPEN)) == (HOLDS | OPEN))
			note_holder(watch);
	}
	if (stray && !is_open_program(census, program_of(stray)))
		stray = NULL;
	for_each_listed(watch, session, left) {
		look_around(watch);
		if (stray && program_of(watch) == program_of(stray))
			WRITE_ONCE(watch->census.strayed, true);
	}
	return PG_CENSUS_TASKS - left;
}

/* The pauses grow with the session's age, so a short run is judged closely and a long one cheaply. */
static void take_and_pay(struct pg_session *session, struct pg_watch *stray)
{
	struct pg_census *census = &session->census;

	census->budget -= FIXED_COST + take(session, stray);
	if (census->budget > 0 || !has_budget(session))
		return;
	clear_bit(PG_UNUSUAL_CENSUS, &session->unusual);
	census->calls = pg_session_calls(session);
	queue_delayed_work(
		system_long_wq, &census->refill,
		clamp_t(unsigned long, (jiffies - census->birth) / 16, 1, LONGEST_PAUSE));
}

static void grant_budget(struct pg_session *session)
{
	session->census.budget = BUDGET;
	WRITE_ONCE(session->census.strays, STRAYS);
	set_bit(PG_UNUSUAL_CENSUS, &session->unusual);
}

static void refill(struct work_struct *work)
{
	struct pg_session *session = container_of(work, struct pg_session, census.refill.work);

	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	take(session, NULL);
	grant_budget(session);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
}

void pg_census_init(struct pg_session *session)
{
	session->census.birth = jiffies;
	INIT_DELAYED_WORK(&session->census.refill, refill);
	grant_budget(session);
}

/* Call once the session has no watch left. */
void pg_census_end(struct pg_session *session)
{
	cancel_delayed_work_sync(&session->census.refill);
}

/* Has each census look at the task. @maker is the listed watch of the task that has just made it. */
void pg_census_enlist(struct pg_watch *watch, struct pg_watch *maker)
{
	struct pg_census_entry *entry = &watch->census;

	lockdep_assert_held(&pg_tasks_lock);
	if (entry->listed)
		return;
	entry->listed = true;
	entry->runtime = READ_ONCE(watch->task->task->se.sum_exec_runtime);
	pg_watch_put_after(watch, maker);
	entry->strayed = maker && maker->census.strayed;
	if (maker && maker->census.since) {
		entry->since = local_clock();
		look_at_gate(watch);
		look_around(watch);
	}
}

/* A task that could never be listed would ask at each hit, and spend no budget. */
static bool may_enlist(struct pg_session *session)
{
	return has_budget(session) && !list_empty(&session->in_cpu_wide) &&
	       pg_cpu_wide_covers_current(session);
}

static unsigned long ask(struct pg_watch *watch, enum pg_state state, bool held, bool was_open)
{
	struct pg_session *session = watch->session;
	struct pg_census_entry *entry = &watch->census;
	bool stray = state == PG_CLOSED && !held && READ_ONCE(session->census.strays) > 0;
	unsigned long todo = PG_TODO_CENSUS | (state == PG_OPEN ? PG_TODO_OPENING : 0);

	if (!READ_ONCE(entry->listed))
		return may_enlist(session) ? todo | PG_TODO_FAMILY : 0;
	if (state == PG_CLOSED && held && !was_open)
		WRITE_ONCE(entry->was_cut_off, true);
	if (!stray && !has_budget(session))
		return 0;
	WRITE_ONCE(entry->stray, stray);
	WRITE_ONCE(entry->wanted, true);
	return todo;
}

/* For a move of the current task, in any context; see pg_pairing_move(). Returns what it has to do. */
unsigned long pg_census_move(struct pg_watch *watch, enum pg_source source, enum pg_state state,
			     bool held, bool was_open)
{
	return ask(watch, state, pg_pairing_move(watch, source, state, held, was_open), was_open);
}

/* For a task that has just been enlisted, and whose move asked too early. */
void pg_census_want(struct pg_watch *watch)
{
	WRITE_ONCE(watch->census.wanted, true);
}

/* Returns whether the task has further watches. */
static bool take_first_wanted(struct pg_task *t)
{
	struct pg_watch *watch;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		struct pg_census *census = &watch->session->census;
		bool stray = watch->census.stray;

		if (!watch->census.wanted)
			continue;
		watch->census.wanted = false;
		watch->census.stray = false;
		if (has_budget(watch->session)) {
			take_and_pay(watch->session, stray ? watch : NULL);
		} else if (stray && census->strays > 0) {
			WRITE_ONCE(census->strays, census->strays - 1);
			take(watch->session, watch);
		}
		return watch->in_task.next;
	}
	return false;
}

/* One session at a time, so that many on one task cannot keep interrupts off for long. */
void pg_census_take_wanted(struct pg_task *t)
{
	bool more;

	do {
		rcu_read_lock();
		raw_spin_lock_irq(&pg_tasks_lock);
		more = take_first_wanted(t);
		raw_spin_unlock_irq(&pg_tasks_lock);
		rcu_read_unlock();
	} while (more);
}

/*
 * When a maker and its workers bracket the same code, each has about as many regions as the others,
 * of about the same length, and it is chance what the others do meanwhile. So time that a worker sat
 * out counts if it exceeds the worker's own regions by far, or as far as the maker had more of them.
 */
static u64 detached_time(const struct pg_census_entry *entry, u32 opens)
{
	s32 more = entry->makers_opens - opens;

	if (entry->against_ns + entry->partly_against_ns > 8 * entry->own_wall_ns)
		return entry->against_ns + entry->partly_against_ns;
	if (entry->against_ns > 2 * entry->own_wall_ns)
		return entry->against_ns;
	if (more <= 0 || !entry->sat_out)
		return 0;
	return div_u64(entry->against_ns, entry->sat_out) * min_t(u32, more, entry->sat_out);
}

static void judge(struct pg_census_sums *sums, struct pg_watch *watch)
{
	struct pg_census_entry copy = watch->census, *entry = &copy;

	/* As if its maker's region ended now. */
	end_makers_region(entry, stamp_of(watch));
	sums->followed_ns += entry->open_ns;
	sums->beside_ns += entry->beside_ns;
	sums->cut_off_ns += entry->cut_off_ns;
	if (!pg_pairing_has_moved(watch)) {
		sums->unfollowed_ns +=
			max(entry->against_ns, entry->open_ns ? 0 : entry->sibling_ns);
	} else if (pg_pairing_opens(watch)) {
		sums->detached_ns += detached_time(entry, pg_pairing_opens(watch));
		sums->closed_ns += entry->closed_ns;
		sums->out_of_turn_ns += entry->beside_ns;
	}
}

/* Call once the task counts as exited, and before its functions are given up. Returns its work. */
unsigned long pg_census_exit(struct pg_watch *watch)
{
	struct pg_session *session = watch->session;

	lockdep_assert_held(&pg_tasks_lock);
	if (!watch->census.listed)
		return 0;
	charge(watch, local_clock(), has_budget(session));
	judge(&session->census.of_exited, watch);
	watch->census.listed = false;
	pg_watch_put_last(watch);
	watch->census.stray = false;
	watch->census.wanted = (watch->census.where & HOLDS) && has_budget(session);
	return watch->census.wanted ? PG_TODO_CENSUS : 0;
}

void pg_census_report(struct pg_session *session, struct perfgate_stats *out)
{
	struct pg_census_sums sums = session->census.of_exited;
	struct pg_watch *watch;
	int left;

	if (pg_session_has_heard(session))
		take(session, NULL);
	for_each_listed(watch, session, left)
		judge(&sums, watch);
	/* Tasks that only ever open in turns, and do most of their work in each other's turns. */
	if (!session->census.overlapped && 2 * sums.out_of_turn_ns > sums.closed_ns)
		sums.detached_ns = max(sums.detached_ns, sums.out_of_turn_ns);

	out->followed_ns = sums.followed_ns;
	out->unfollowed_ns = sums.unfollowed_ns;
	out->detached_ns = sums.detached_ns;
	out->cut_off_ns = sums.cut_off_ns;
	out->beside_ns = sums.beside_ns;
}
