// SPDX-License-Identifier: GPL-2.0-only
/*
 * The record of each task, and the tree that says whom it follows.
 * Changed in probes and tracepoints under pg_tasks_lock; read under RCU, in NMI too.
 */
#include "compat/rcu.h"
#include "core/task.h"

#define MAX_MAKERS 8

struct pg_pool pg_task_pool = PG_POOL(task);
struct pg_pool pg_process_pool = PG_POOL(process);

DEFINE_RAW_SPINLOCK(pg_tasks_lock);

/* Keyed by pointer, since exec from a second thread swaps ids. It cannot be resized in a probe. */
DEFINE_HASHTABLE(pg_tasks, PG_TASK_HASH_BITS);

static atomic_t programs;

/* The task after @node among those that @maker made. */
static struct pg_task *next_made(struct pg_task *maker, struct list_head *node, bool owners_too)
{
	struct pg_task *t;

	if (list_is_last(node, &maker->made))
		return NULL;
	t = list_entry(node->next, struct pg_task, in_maker);
	return owners_too || !pg_owns_gate(t) ? t : NULL;
}

static __always_inline struct pg_task *next_below(struct pg_task *t, struct pg_task *top,
						  bool owners_too)
{
	struct pg_task *next = next_made(t, &t->made, owners_too);

	lockdep_assert_held(&pg_tasks_lock);
	for (; !next && t != top; t = pg_task_maker(t))
		next = next_made(pg_task_maker(t), &t->in_maker, owners_too);
	return next;
}

/* Walks those who follow @top. Start with @top itself. */
struct pg_task *pg_task_next_follower(struct pg_task *t, struct pg_task *top)
{
	return next_below(t, top, false);
}

/* Walks the whole tree below @top. */
struct pg_task *pg_task_next_descendant(struct pg_task *t, struct pg_task *top)
{
	return next_below(t, top, true);
}

/* True too if the chain of makers is too long to tell. */
bool pg_task_may_be_below(struct pg_task *t, struct pg_task *top)
{
	int left = MAX_MAKERS;

	while (t != top && !pg_owns_gate(t) && left--)
		t = pg_task_maker(t);
	return t == top || left < 0;
}

static void recount_followers(struct pg_task *maker)
{
	WRITE_ONCE(maker->has_followers, next_made(maker, &maker->made, false) != NULL);
}

/* Puts @t in its place among those that @maker made, or in no list if that is NULL. */
static void hang_below(struct pg_task *t, struct pg_task *maker)
{
	list_del_init(&t->in_maker);
	rcu_assign_pointer(t->maker, maker);
	if (!maker)
		return;
	if (pg_owns_gate(t))
		list_add_tail(&t->in_maker, &maker->made);
	else
		list_add(&t->in_maker, &maker->made);
	recount_followers(maker);
}

static void move_to_owners_awake(struct pg_task *t)
{
	if (hlist_unhashed(&t->in_owners_awake))
		return;
	hlist_del_init(&t->in_owners_awake);
	if (!pg_owns_gate(t))
		hlist_add_head(&t->in_owners_awake, &pg_gate_owner(t)->awake);
}

/* The task has another marker, or none. */
void pg_task_follow_marker(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);

	hlist_del_init(&t->in_markers_awake);
	if (marker && !pg_owns_marker(t, marker))
		hlist_add_head(&t->in_markers_awake, &marker->awake);
}

/*
 * Has the owners of a follower's gate and marker kick it. One with switched copies is in their lists,
 * or else is dozing: it has a work waiting, in which it joins them again and looks at its gate. So a
 * follower costs its owner one kick for each time that it wakes.
 */
void pg_task_join_awake(struct pg_task *t)
{
	lockdep_assert_held(&pg_tasks_lock);
	WRITE_ONCE(t->dozing, false);
	if (hlist_unhashed(&t->in_owners_awake) && !pg_owns_gate(t))
		hlist_add_head(&t->in_owners_awake, &pg_gate_owner(t)->awake);
	if (hlist_unhashed(&t->in_markers_awake))
		pg_task_follow_marker(t);
}

void pg_task_leave_awake(struct pg_task *t, bool dozing)
{
	lockdep_assert_held(&pg_tasks_lock);
	WRITE_ONCE(t->dozing, dozing);
	hlist_del_init(&t->in_owners_awake);
	hlist_del_init(&t->in_markers_awake);
}

/* Gives a follower, and all who follow it, a gate of their own. */
void pg_task_own_gate(struct pg_task *t, enum pg_state state)
{
	struct pg_task *follower;

	lockdep_assert_held(&pg_tasks_lock);
	WRITE_ONCE(t->team, state);
	t->team_switched = pg_gate_owner(t)->team_switched;
	for (follower = t; follower; follower = pg_task_next_follower(follower, t)) {
		rcu_assign_pointer(follower->gate_owner, t);
		move_to_owners_awake(follower);
	}
	hang_below(t, pg_task_maker(t));
}

void pg_task_mark_exited(struct pg_task *t)
{
	lockdep_assert_held(&pg_tasks_lock);
	WRITE_ONCE(t->exited, true);
}

/* Whether the module may have missed calls that still decide the task's gate. */
void pg_task_mark_old(struct pg_task *t, bool old)
{
	WRITE_ONCE(t->old, old);
}

void pg_task_exec(struct pg_task *t, bool old)
{
	WRITE_ONCE(t->process->old_program, old);
	WRITE_ONCE(t->process->program, atomic_inc_return(&programs));
}

static struct pg_process *process_of_siblings(struct task_struct *task)
{
	struct task_struct *thread;
	struct pg_task *t;

	pg_for_each_thread(task, thread) {
		t = pg_task_find(thread);
		if (t)
			return t->process;
	}
	return NULL;
}

static struct pg_process *get_process(struct task_struct *task, struct pg_task *maker)
{
	struct pg_process *process;

	if (maker && same_thread_group(task, maker->task))
		process = maker->process;
	else
		process = process_of_siblings(task);
	if (!process) {
		process = pg_pool_take(&pg_process_pool);
		if (!process)
			return NULL;
		if (maker) {
			atomic_set(&process->gate, atomic_read(&maker->process->gate));
			process->program = READ_ONCE(maker->process->program);
			process->old_program = READ_ONCE(maker->process->old_program);
		}
	}
	process->records++;
	return process;
}

static void free_task_record(struct rcu_head *head)
{
	pg_pool_free(&pg_task_pool, container_of(head, struct pg_task, work));
}

static void free_last_record(struct rcu_head *head)
{
	pg_pool_free(&pg_process_pool, container_of(head, struct pg_task, work)->process);
	free_task_record(head);
}

/* Needs RCU as well as the lock. Returns NULL if a reserve is empty. */
struct pg_task *pg_task_create(struct task_struct *task, struct pg_task *maker)
{
	struct pg_task *t = pg_pool_take(&pg_task_pool);

	if (!t)
		return NULL;
	t->process = get_process(task, maker);
	if (!t->process) {
		call_rcu(&t->work, free_task_record);
		return NULL;
	}

	t->task = task;
	t->uncalled = true;
	INIT_LIST_HEAD(&t->made);
	INIT_LIST_HEAD(&t->in_maker);
	if (maker) {
		t->thread = READ_ONCE(maker->thread);
		t->exec_stamp = READ_ONCE(maker->exec_stamp);
	}
	rcu_assign_pointer(t->gate_owner, maker ? pg_gate_owner(maker) : t);
	hang_below(t, maker);
	hash_add_rcu(pg_tasks, &t->in_table, (unsigned long)task);
	return t;
}

/* No record outlives its task: its followers pass to its maker, or keep its last state. */
void pg_task_destroy(struct pg_task *t)
{
	struct pg_task *maker = pg_task_maker(t);
	struct pg_task *made;

	lockdep_assert_held(&pg_tasks_lock);
	while ((made = next_made(t, &t->made, true))) {
		if (pg_gate_owner(made) == t)
			pg_task_own_gate(made, t->team);
		hang_below(made, maker);
	}
	pg_task_leave_awake(t, false);
	list_del(&t->in_maker);
	if (maker)
		recount_followers(maker);
	hash_del_rcu(&t->in_table);
	call_rcu(&t->work, --t->process->records ? free_task_record : free_last_record);
}

/* Sets @left to the number of tasks from the first for which @visit fails. */
static int visit_once(int (*visit)(struct task_struct *task, void *data), void *data,
		      unsigned int *left)
{
	struct task_struct *process, *task;
	int err = 0;

	*left = 0;
	rcu_read_lock();
	for_each_process(process) {
		pg_for_each_thread(process, task) {
			raw_spin_lock_irq(&pg_tasks_lock);
			err = err ?: visit(task, data);
			raw_spin_unlock_irq(&pg_tasks_lock);
			*left += err != 0;
		}
	}
	rcu_read_unlock();
	return err;
}

/*
 * Calls @visit for every task on the machine, makers first, under RCU and the lock. If it finds a
 * reserve empty, all are visited again.
 */
int pg_tasks_visit(int (*visit)(struct task_struct *task, void *data), void *data)
{
	unsigned int left;
	int err;

	do {
		err = visit_once(visit, data, &left);
	} while (err == -ENOMEM && !pg_pools_recover(left));
	pg_pools_check();
	return err;
}

/* Calls @test for every record, under the lock. It may destroy the record. */
bool pg_tasks_any(bool (*test)(struct pg_task *t))
{
	struct hlist_node *next;
	struct pg_task *t;
	bool any = false;
	int bucket;

	for (bucket = 0; bucket < HASH_SIZE(pg_tasks); bucket++) {
		if (hlist_empty(&pg_tasks[bucket]))
			continue;
		raw_spin_lock_irq(&pg_tasks_lock);
		hlist_for_each_entry_safe(t, next, &pg_tasks[bucket], in_table)
			any |= test(t);
		raw_spin_unlock_irq(&pg_tasks_lock);
		cond_resched();
	}
	return any;
}
