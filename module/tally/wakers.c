// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finds who ended a wait: the task, timer or interrupt that woke the thread, or the task that had its CPU.
 * The tracepoints are in place only while some session asks for that. They take no lock.
 */
#include <linux/pid_namespace.h>

#include "compat/memory.h"
#include "compat/rcu.h"
#include "compat/tracepoints.h"
#include "core/traced.h"
#include "tally/ledger.h"
#include "tally/waker_records.h"
#include "tally/wakers.h"

#define KEPT_TURNS 4
/* In a turn's task, beside its id in the first namespace. */
#define UNDUMPABLE BIT(31)
#define UNKNOWN_TASK U32_MAX

/* A task's time on a CPU. Other CPUs read it as it changes, so it has an id and no pointer. */
struct turn {
	u64 since_ns, until_ns;
	u32 task;
};

struct turns {
	struct turn present;
	struct turn kept[KEPT_TURNS]; /* the long and the recent */
};

static DEFINE_PER_CPU(struct turns, turns);
/* The task under which a timer's function is running, outside and inside a hard interrupt. */
static DEFINE_PER_CPU(struct task_struct *, under_timer[2]);

unsigned int pg_wakers_listeners;

static struct pg_ledger *ledger_in(struct pg_session *session, struct task_struct *task)
{
	struct pg_task *t = pg_task_find(task);
	struct pg_watch *watch = t ? pg_watch_find(t, session) : NULL;

	return watch ? pg_ledger_of(watch) : NULL;
}

/* An exiting task may have given up what says so. */
static bool is_dumpable(struct task_struct *task)
{
	return !(task->flags & PF_EXITING) && pg_task_is_dumpable(task);
}

/* A process has no memory left by the time that it wakes its parent. */
void pg_wakers_note_exit(void)
{
	struct pg_task *t = READ_ONCE(pg_wakers_listeners) ? pg_task_find(current) : NULL;
	struct pg_watch *watch;

	if (!t)
		return;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);
		struct pg_wakers *wakers = ledger ? pg_ledger_wakers(ledger) : NULL;

		if (wakers)
			WRITE_ONCE(wakers->exited_dumpable, is_dumpable(current));
	}
}

/* Returns the task's ledger, if it has one and may be shown. */
static struct pg_ledger *describe(struct pg_waker *waker, struct pg_session *session,
				  struct task_struct *task, bool dumpable)
{
	struct pid_namespace *ns = ns_of_pid(session->creator);
	struct pg_ledger *ledger = ledger_in(session, task);
	u32 tid = ledger ? READ_ONCE(ledger->tid) : task_pid_nr_ns(task, ns);

	dumpable |= ledger && READ_ONCE(pg_ledger_wakers(ledger)->exited_dumpable);
	if (!tid || !(session->may_profile_all ||
		      (dumpable && pg_cred_is_within(__task_cred(task), session->cred)))) {
		waker->facts.kind = PERFGATE_WAKER_HIDDEN;
		return NULL;
	}
	waker->facts.kind = PERFGATE_WAKER_THREAD;
	waker->facts.pid = task_tgid_nr_ns(task, ns);
	waker->facts.tid = tid;
	strscpy(waker->facts.comm, task->comm, sizeof(waker->facts.comm));
	if (ledger)
		waker->node = READ_ONCE(ledger->node);
	return ledger;
}

/* A lock is often released just after the region that held it. Its level stays until the next push. */
static void look_back(struct pg_waker *waker, struct pg_ledger *own)
{
	const struct pg_ledger_level *level = &own->levels[own->depth], *left = level + 1;
	u64 now = waker->facts.time_ns, waited = waker->facts.waited_ns;

	if (own->leads && own->depth < PERFGATE_MAX_LEVELS && left->row &&
	    left->start_ns >= level->start_ns && left->start_ns <= now - waited / 2 &&
	    own->since_ns >= now - waited / 8) {
		waker->node = left->row->node;
		waker->facts.flags |= PERFGATE_WAKER_HAS_LEFT;
	}
}

/* Whether the earlier wait took up half of the later one. */
static bool holds_up(const struct perfgate_waker *earlier, const struct perfgate_waker *later)
{
	u64 half = later->waited_ns / 2;

	return earlier->waited_ns > half && earlier->time_ns > later->time_ns - half;
}

static void follow_chain(struct pg_waker_chain *chain, const struct pg_wakers *own)
{
	const struct perfgate_waker *first = &chain->wakers->facts;
	const struct pg_waker_chain *wait;
	unsigned int i;

	for (wait = own->recent; wait < own->recent + PG_RECENT_WAITS && chain->count == 1;
	     wait++) {
		for (i = 0; i < wait->count && chain->count < PERFGATE_MAX_WAKERS &&
			    holds_up(&wait->wakers[i].facts, first);
		     i++)
			chain->wakers[chain->count++] = wait->wakers[i];
	}
}

static bool in_hard_interrupt(void)
{
	return hardirq_count();
}

static void note_waker(struct pg_ledger *woken, struct pg_wakers *wakers)
{
	struct pg_waker_chain *chain = &wakers->pending;
	struct pg_waker *waker = chain->wakers;
	u64 now = ktime_get_mono_fast_ns();
	/* It may still be on its way off its CPU. Pairs with leave_cpu(). */
	u64 waited = smp_load_acquire(&wakers->away) ? max_t(s64, now - woken->left_ns, 0) : 0;
	struct pg_ledger *own;

	*waker = (struct pg_waker){ .facts = { now, waited } };
	chain->count = 1;
	/* An idle CPU does the work of an interrupt between CPUs without taking one. */
	if (!in_task() || is_idle_task(current)) {
		waker->facts.kind = this_cpu_read(under_timer[in_hard_interrupt()]) == current ?
					    PERFGATE_WAKER_TIMER :
					    PERFGATE_WAKER_INTERRUPT;
		return;
	}
	own = describe(waker, woken->watch->session, current, is_dumpable(current));
	if (!own || waited < PERFGATE_LONG_WAIT_NS)
		return;
	look_back(waker, own);
	follow_chain(chain, pg_ledger_wakers(own));
	if (READ_ONCE(woken->waiting) && woken->blocked && pg_ledger_is_open(woken))
		pg_waker_records_write_wakeup(woken, &waker->facts);
}

/* Unlike sched_wakeup, this always runs in the waker. Interrupts are off unless that is the task itself. */
static void on_waking(void *data, struct task_struct *task)
{
	struct pg_watch *watch;
	struct pg_task *t;

	pg_probe_enter();
	t = task == current ? NULL : pg_task_find(task);
	if (!t)
		goto leave;
	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_ledger *ledger = pg_ledger_of(watch);
		struct pg_wakers *wakers = ledger ? pg_ledger_wakers(ledger) : NULL;

		if (wakers)
			note_waker(ledger, wakers);
	}
leave:
	pg_probe_leave();
}

static u32 turn_of(struct task_struct *task)
{
	return task->pid | (!task->pid || is_dumpable(task) ? 0 : UNDUMPABLE);
}

/* Once something has been over for as long as it lasted, it cannot be half of a wait that ends later. */
static u64 turn_expiry(const struct turn *turn)
{
	return 2 * turn->until_ns - turn->since_ns;
}

void pg_wakers_switch(struct task_struct *prev, struct task_struct *next, u64 now)
{
	struct turns *own = this_cpu_ptr(&turns);
	struct turn *first = own->kept, *other;

	for (other = first + 1; other < own->kept + KEPT_TURNS; other++)
		first = turn_expiry(other) < turn_expiry(first) ? other : first;
	WRITE_ONCE(first->since_ns, own->present.since_ns);
	WRITE_ONCE(first->until_ns, now);
	WRITE_ONCE(first->task, turn_of(prev));
	WRITE_ONCE(own->present.since_ns, now);
	WRITE_ONCE(own->present.task, turn_of(next));
}

static u32 longest_turn(int cpu, u64 from, u64 now)
{
	const struct turns *its = per_cpu_ptr(&turns, cpu);
	s64 longest = max_t(s64, now - max(READ_ONCE(its->present.since_ns), from), 0);
	u32 task = longest ? READ_ONCE(its->present.task) : UNKNOWN_TASK;
	const struct turn *turn;

	for (turn = its->kept; turn < its->kept + KEPT_TURNS; turn++) {
		s64 length = READ_ONCE(turn->until_ns) - max(READ_ONCE(turn->since_ns), from);

		if (length > longest) {
			longest = length;
			task = READ_ONCE(turn->task);
		}
	}
	return task;
}

static void note_rival(struct pg_waker_chain *chain, struct pg_ledger *ledger, u64 waited, u64 now)
{
	u32 turn = longest_turn(pg_ledger_wakers(ledger)->cpu, now - waited, now);
	pid_t id = turn & ~UNDUMPABLE;
	struct pg_waker *waker = chain->wakers;
	struct task_struct *task;

	*waker = (struct pg_waker){ .facts = { now, waited, .kind = PERFGATE_WAKER_IDLE,
					       .flags = PERFGATE_WAKER_PREEMPTS } };
	chain->count = !id;
	if (!id)
		return;
	task = id == current->pid ? current : pid_task(find_pid_ns(id, &init_pid_ns), PIDTYPE_PID);
	if (!task || task == ledger->watch->task->task)
		return;
	describe(waker, ledger->watch->session, task, !(turn & UNDUMPABLE));
	chain->count = 1;
}

static void copy_chain(struct pg_waker_chain *to, const struct pg_waker_chain *from)
{
	unsigned int i;

	to->count = from->count;
	for (i = 0; i < to->count; i++)
		to->wakers[i] = from->wakers[i];
}

/* As for a turn. */
static u64 expiry(const struct pg_waker_chain *wait)
{
	return wait->wakers->facts.time_ns + wait->wakers->facts.waited_ns;
}

static void remember(struct pg_wakers *wakers, const struct pg_waker_chain *wait)
{
	struct pg_waker_chain *first = wakers->recent, *other;

	for (other = first + 1; other < wakers->recent + PG_RECENT_WAITS; other++)
		first = expiry(other) < expiry(first) ? other : first;
	copy_chain(first, wait);
}

void pg_wakers_end_wait(struct pg_ledger *ledger, const u64 *parts, u64 now)
{
	struct pg_wakers *wakers = pg_ledger_wakers(ledger);
	struct pg_waker_chain *latest = wakers->latest;
	int kind;

	WRITE_ONCE(wakers->away, false);
	latest[PERFGATE_WAIT_BLOCKED].count = 0;
	latest[PERFGATE_WAIT_PREEMPTED].count = 0;
	/* With a signal pending, a task can leave its CPU as if to sleep, and need no wakeup. */
	if (ledger->blocked && READ_ONCE(ledger->woken_ns))
		copy_chain(&latest[PERFGATE_WAIT_BLOCKED], &wakers->pending);
	if (parts[PERFGATE_WAIT_PREEMPTED])
		note_rival(&latest[PERFGATE_WAIT_PREEMPTED], ledger, parts[PERFGATE_WAIT_PREEMPTED],
			   now);
	for (kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		if (parts[kind] >= PERFGATE_LONG_WAIT_NS && latest[kind].count)
			remember(wakers, &latest[kind]);
	}
}

static void set_under_timer(struct task_struct *task)
{
	this_cpu_write(under_timer[in_hard_interrupt()], task);
}

static void on_hrtimer(PG_HRTIMER_PARAMETERS)
{
	set_under_timer(current);
}

static void after_hrtimer(void *data, struct hrtimer *timer)
{
	set_under_timer(NULL);
}

static void on_timer(void *data, struct timer_list *timer, unsigned long now)
{
	set_under_timer(current);
}

static void after_timer(void *data, struct timer_list *timer)
{
	set_under_timer(NULL);
}

/* The ends come first and go last, so that a timer which is heard to begin is heard to end. */
static struct pg_traced traced[] = {
	{ "hrtimer_expire_exit", after_hrtimer },
	{ "timer_expire_exit", after_timer },
	{ "hrtimer_expire_entry", on_hrtimer },
	{ "timer_expire_entry", on_timer },
	{ "sched_waking", on_waking },
};

/* Nothing has written these since the last session, which waited for that. */
static void forget(int cpu)
{
	*per_cpu_ptr(&turns, cpu) =
		(struct turns){ .present = { ktime_get_mono_fast_ns(), .task = UNKNOWN_TASK } };
	per_cpu(under_timer[0], cpu) = NULL;
	per_cpu(under_timer[1], cpu) = NULL;
}

int pg_wakers_listen(void)
{
	int cpu, err = 0;

	check_trace_callback_type_hrtimer_expire_entry(on_hrtimer);
	check_trace_callback_type_hrtimer_expire_exit(after_hrtimer);
	check_trace_callback_type_timer_expire_entry(on_timer);
	check_trace_callback_type_timer_expire_exit(after_timer);
	check_trace_callback_type_sched_waking(on_waking);
	if (!pg_wakers_listeners) {
		for_each_possible_cpu(cpu)
			forget(cpu);
		err = pg_trace(traced, ARRAY_SIZE(traced));
	}
	/* Pairs with on_switch(). */
	smp_store_release(&pg_wakers_listeners, pg_wakers_listeners + !err);
	return err;
}

void pg_wakers_ignore(void)
{
	WRITE_ONCE(pg_wakers_listeners, pg_wakers_listeners - 1);
	if (!pg_wakers_listeners)
		pg_untrace(traced, ARRAY_SIZE(traced));
}
