// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which marker each task has: from its thread's first marker, through fork and exec, to its exit.
 * Markers are made in the task's own work. The rest runs in probes and tracepoints, under pg_tasks_lock.
 */
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "compat/memory.h"
#include "core/work.h"
#include "gate/hearing.h"
#include "gate/names.h"
#include "gate/override.h"
#include "gate/ties.h"
#include "region/frames.h"
#include "region/path.h"
#include "region/registry.h"

static void set_extent(struct pg_marker *marker, union pg_extent extent)
{
	/* Pairs with pg_marker_extent(). */
	smp_store_release(&marker->extent.word, extent.word);
}

static void set_marker(struct pg_task *t, struct pg_marker *marker)
{
	struct pg_marker *old = pg_task_marker(t);

	rcu_assign_pointer(t->marker, marker ? pg_marker_get(marker) : NULL);
	pg_task_follow_marker(t);
	if (marker && !pg_owns_marker(t, marker))
		pg_ties_note_follower(t);
	pg_marker_put(old);
}

static void own(struct pg_task *t, struct pg_marker *marker)
{
	struct pg_process *process = t->process;

	WRITE_ONCE(marker->owner, t);
	hlist_add_head_rcu(&marker->in_process, &process->markers);
	if (process->nr_markers == PG_MARKERS_SEARCHED)
		pg_names_listen_to(process);
	WRITE_ONCE(process->nr_markers, process->nr_markers + 1);
}

static void disown(struct pg_marker *marker)
{
	struct pg_process *process = marker->owner->process;

	marker->guarded = 0;
	pg_marker_set_notify(marker, 0);
	pg_marker_set_tallied(marker, false);
	pg_marker_set_hears_spans(marker, false);
	hlist_del_rcu(&marker->in_process);
	WRITE_ONCE(process->nr_markers, process->nr_markers - 1);
	WRITE_ONCE(marker->owner, NULL);
	pg_names_recount(process, marker);
}

/* Takes over the caller's reference. The threads that had the task's path get its new one. */
static void install(struct pg_task *t, struct pg_marker *marker)
{
	struct pg_marker *old;
	struct pg_task *below;

	rcu_read_lock();
	raw_spin_lock_irq(&pg_tasks_lock);
	old = pg_task_marker(t);
	own(t, marker);
	if (pg_owns_marker(t, old))
		disown(old);
	for (below = t; below; below = pg_task_next_descendant(below, t)) {
		if (below->process == t->process && pg_task_marker(below) == old)
			set_marker(below, marker);
	}
	pg_hearing_update(t);
	pg_marker_put(marker);
	raw_spin_unlock_irq(&pg_tasks_lock);
	rcu_read_unlock();
}

static void put_marker(struct pg_marker *marker)
{
	raw_spin_lock_irq(&pg_tasks_lock);
	pg_marker_put(marker);
	raw_spin_unlock_irq(&pg_tasks_lock);
}

void pg_registry_count_miss(struct pg_task *t)
{
	struct pg_watch *watch;

	rcu_read_lock();
	hlist_for_each_entry_rcu(watch, &t->watches, in_task)
		pg_count(watch->session, missed);
	rcu_read_unlock();
}

/* Whether every user who may profile the current task could have profiled @marker's maker. */
static bool has_same_rights(const struct pg_marker *marker)
{
	return pg_cred_is_within(marker->cred, current_cred());
}

static void take_base(struct pg_marker *marker, struct pg_marker *from, union pg_extent extent)
{
	memcpy(marker->base, from->base + extent.start, extent.size);
	extent.start = 0;
	marker->first_rank = extent.live ? from->first_rank : READ_ONCE(from->frozen_ranks);
	marker->frozen_ranks = marker->first_rank;
	/* The parent may be in an exec, which leaves the ranks of these levels as they are. */
	data_race(memcpy(marker->base_ranks, from->base_ranks, sizeof(marker->base_ranks)));
	if (!has_same_rights(from))
		extent.flags |= PG_BASE_PRIVATE;
	extent.live = marker->block;
	set_extent(marker, extent);
}

static struct pg_marker *take_spare(struct pg_process *process)
{
	struct pg_marker *spare;

	lockdep_assert_held(&pg_tasks_lock);
	spare = hlist_entry_safe(process->spares.first, struct pg_marker, in_spares);
	if (spare)
		hlist_del(&spare->in_spares);
	return spare;
}

/*
 * A new marker on the memory that is offered, or else on the block of a thread that has exited, if that
 * is still where it was. Either uses up a spare, so there are never more than there were threads.
 */
static struct pg_marker *find_block(struct pg_task *t, unsigned long offered)
{
	struct pg_marker *spare, *marker = NULL;

	raw_spin_lock_irq(&pg_tasks_lock);
	spare = take_spare(t->process);
	raw_spin_unlock_irq(&pg_tasks_lock);
	if (offered) {
		marker = pg_marker_create(offered);
	} else if (spare) {
		marker = pg_marker_create(spare->address);
		if (IS_ERR(marker)) {
			marker = NULL;
		} else if (marker->page != spare->page || !pg_marker_is_intact(marker)) {
			pg_marker_discard(marker);
			marker = NULL;
		}
	}
	put_marker(spare);
	return marker;
}

static struct pg_marker *get_own_marker(struct pg_task *t)
{
	struct pg_marker *marker;

	raw_spin_lock_irq(&pg_tasks_lock);
	marker = pg_task_marker(t);
	marker = pg_owns_marker(t, marker) ? pg_marker_get(marker) : NULL;
	raw_spin_unlock_irq(&pg_tasks_lock);
	return marker;
}

static u64 make_block(struct pg_task *t, struct pg_marker *old, unsigned long offered)
{
	struct pg_marker *marker = find_block(t, offered);
	u64 address;

	if (!marker)
		return PERFGATE_MARKER_NEEDS_MEMORY;
	if (IS_ERR(marker)) {
		pg_registry_count_miss(t);
		return 0;
	}
	pg_marker_clear_block(marker);
	if (old)
		take_base(marker, old, pg_marker_extent(old));
	else
		set_extent(marker, (union pg_extent){ .live = true });
	address = marker->address;
	install(t, marker);
	return address;
}

/* Returns whether the thread has a new block. */
static bool register_thread(struct pg_task *t, u64 __user *answer_to, unsigned long offered)
{
	struct pg_marker *old = get_own_marker(t);
	bool known = old && pg_marker_extent(old).live && old->exec_id == current->self_exec_id;
	u64 answer = known ? old->address : make_block(t, old, offered);

	put_marker(old);
	if (copy_to_user(answer_to, &answer, sizeof(answer)))
		pg_registry_count_miss(t);
	return !known && answer > PERFGATE_MARKER_NEEDS_MEMORY;
}

static bool notifies(struct pg_task *t)
{
	struct pg_marker *marker;
	bool wanted;

	rcu_read_lock();
	marker = pg_task_marker(t);
	wanted = pg_owns_marker(t, marker) &&
		 (READ_ONCE(marker->notify) || READ_ONCE(marker->tallied));
	rcu_read_unlock();
	return wanted;
}

/*
 * Returns whether the system call makes a boundary. Anyone can make the call, so one that nobody has
 * asked for makes none. A page fault can last for ever: rmmod is to fail then, and not to wait.
 */
bool pg_registry_marker_call(struct pg_task *t)
{
	unsigned long arguments[6];
	bool registered;

	syscall_get_arguments(current, task_pt_regs(current), arguments);
	if ((int)arguments[0] != PERFGATE_PRCTL || arguments[1] != PERFGATE_MARKER_REGISTER)
		return notifies(t);
	if ((current->flags & PF_EXITING) || !try_module_get(THIS_MODULE))
		return false;
	registered = register_thread(t, (u64 __user *)arguments[2], arguments[3]);
	module_put(THIS_MODULE);
	return registered;
}

void pg_registry_fork(struct pg_task *t, struct pg_task *maker, u64 clone_flags)
{
	struct pg_marker *marker = pg_task_marker(maker);

	lockdep_assert_held(&pg_tasks_lock);
	if (!marker)
		return;
	if (clone_flags & CLONE_THREAD) {
		set_marker(t, marker);
		return;
	}
	t->parents_extent = marker->extent;
	t->parents_extent.live &= marker->exec_id == current->self_exec_id;
	if (!t->parents_extent.live && !t->parents_extent.levels)
		return;
	if (!pg_owns_marker(maker, marker))
		t->parents_extent.borrowed = PG_ALL_LEVELS;
	t->shares_memory = clone_flags & CLONE_VM;
	t->parents_marker = pg_marker_get(marker);
	pg_work_defer_to(t, PG_TODO_INHERIT_PATH);
}

/* One that changed too fast to be read may have had a span at any moment, and so need not. */
static bool begins_with_base(const struct pg_path *path, const struct pg_marker *marker,
			     union pg_extent extent)
{
	return path->size >= extent.size &&
	       !memcmp(path->names, marker->base + extent.start, extent.size);
}

/* A span's path takes the base's place. Its text goes after the old, which may still be read. */
static union pg_extent begin_anew(union pg_extent extent)
{
	extent.start += extent.size;
	extent.size = 0;
	extent.flags &= PG_BASE_PRIVATE | PG_BASE_STRAY_POP;
	if (extent.borrowed != PG_ALL_LEVELS)
		extent.borrowed = 0;
	return extent;
}

/* Each new level of the base has the rank of the slot that made it. */
static void keep_ranks(struct pg_marker *marker, const struct pg_path *path, union pg_extent extent,
		       bool anew)
{
	unsigned int slots = pg_slots_in_use(READ_ONCE(marker->block->state)), slot = 0, level;

	for (level = anew ? 0 : extent.levels; level < path->levels; level++) {
		while (slot + 1 < slots && path->levels_before[slot + 1] <= level)
			slot++;
		marker->next_ranks[level] = marker->first_rank + slot;
	}
	WRITE_ONCE(marker->frozen_ranks, min(marker->first_rank + slots, 128U));
}

static void set_frozen_extent(struct pg_marker *marker, union pg_extent extent)
{
	unsigned int level;

	for (level = 0; level < extent.levels; level++)
		WRITE_ONCE(marker->base_ranks[level], marker->next_ranks[level]);
	set_extent(marker, extent);
}

/*
 * Copies the names in a marker's block to the end of its base, and returns the extent that then
 * stands for the same path. @own_positions: the task's frames have their places in this marker.
 */
static union pg_extent freeze(struct pg_task *t, struct pg_marker *marker, union pg_extent extent,
			      bool own_positions)
{
	struct pg_path *path;
	unsigned long flags;
	bool anew;

	memcpy(marker->next_ranks, marker->base_ranks, sizeof(marker->next_ranks));
	rcu_read_lock();
	local_irq_save(flags);
	path = pg_path_get();
	if (path) {
		pg_path_freeze(path, marker, extent);
		pg_frames_settle(t, own_positions, extent.levels, path->levels_before);
		anew = path->in_span || !begins_with_base(path, marker, extent);
		if (extent.live)
			keep_ranks(marker, path, extent, anew);
		if (anew)
			extent = begin_anew(extent);
		pg_path_shorten(path, PG_PATH_SIZE - extent.start);
		memcpy(marker->base + extent.start + extent.size, path->names + extent.size,
		       path->size - extent.size);
		if (extent.live && (!has_same_rights(marker) || !pg_current_is_dumpable() ||
				    !pg_cred_is_within(current_cred(), marker->cred)))
			extent.flags |= PG_BASE_PRIVATE;
		extent.size = path->size;
		extent.levels = path->levels;
		extent.flags |= path->flags;
	}
	pg_path_put();
	local_irq_restore(flags);
	rcu_read_unlock();

	if (extent.live && READ_ONCE(marker->block->stray_pops))
		extent.flags |= PG_BASE_STRAY_POP;
	extent.borrowed = min(extent.borrowed, extent.levels);
	extent.live = false;
	return extent;
}

/*
 * A new process has a copy of its parent's block, at the same address. It can pop those names, unless
 * they were another thread's, or the memory is still its parent's.
 */
static struct pg_marker *inherit(struct pg_task *t, struct pg_marker *from)
{
	union pg_extent extent = t->parents_extent;
	struct pg_marker *marker = pg_marker_create(extent.live ? from->address : 0);

	if (IS_ERR(marker))
		return NULL;
	if (extent.live && !pg_marker_is_intact(marker)) {
		pg_marker_discard(marker);
		return NULL;
	}
	take_base(marker, from, extent);
	if (extent.live && READ_ONCE(from->ended_slot)) {
		/* The parent may be changing it, which then fails the checks. */
		data_race(marker->ended = from->ended);
		marker->ended_slot = READ_ONCE(from->ended_slot);
	}
	if (extent.live)
		pg_path_bring_in(marker);
	if (extent.borrowed == PG_ALL_LEVELS || t->shares_memory)
		set_frozen_extent(marker, freeze(t, marker, marker->extent, true));
	return marker;
}

void pg_registry_inherit(struct pg_task *t)
{
	struct pg_marker *from = t->parents_marker, *marker;

	if (!(current->flags & PF_EXITING) && try_module_get(THIS_MODULE)) {
		marker = inherit(t, from);
		module_put(THIS_MODULE);
		if (marker)
			install(t, marker);
		else if (!fatal_signal_pending(current))
			pg_registry_count_miss(t);
	}
	raw_spin_lock_irq(&pg_tasks_lock);
	t->parents_marker = NULL;
	pg_marker_put(from);
	raw_spin_unlock_irq(&pg_tasks_lock);
}

/* The last moment at which the names can be read. The exec may still fail. Needs RCU. */
void pg_registry_before_exec(void)
{
	struct pg_task *t = pg_task_find(current);
	struct pg_marker *marker = t ? pg_task_marker(t) : NULL;
	union pg_extent extent;

	if (!marker)
		return;
	WRITE_ONCE(marker->in_exec, NULL);
	extent = pg_marker_extent(marker);
	if (!pg_owns_marker(t, marker))
		extent.borrowed = PG_ALL_LEVELS;
	marker->after_exec = freeze(t, marker, extent, pg_owns_marker(t, marker));
	/* A sample in this task finds the extent whole. */
	barrier();
	WRITE_ONCE(marker->in_exec, t);
}

static void drop_spares(struct pg_process *process)
{
	struct pg_marker *spare;

	while ((spare = take_spare(process)))
		pg_marker_put(spare);
}

static void give_up_marker(struct pg_task *t)
{
	if (pg_owns_marker(t, pg_task_marker(t)))
		disown(pg_task_marker(t));
	set_marker(t, NULL);
}

/* The other threads are gone, and so is the memory. Returns what the task has to do. Needs RCU. */
unsigned long pg_registry_exec(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	unsigned long flags;

	if (!marker && hlist_empty(&t->process->spares))
		return 0;
	raw_spin_lock_irqsave(&pg_tasks_lock, flags);
	drop_spares(t->process);
	if (marker && marker->in_exec == t && (!marker->owner || marker->owner == t)) {
		set_frozen_extent(marker, marker->after_exec);
		WRITE_ONCE(marker->in_exec, NULL);
		if (!marker->owner)
			own(t, marker);
		pg_task_follow_marker(t);
	} else if (marker) {
		pg_registry_count_miss(t);
		give_up_marker(t);
	}
	raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
	return PG_TODO_BOUNDARY;
}

/* A thread's regions end with it, for its followers too. Returns what the task has to do. */
unsigned long pg_registry_exit(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	bool owns = pg_owns_marker(t, marker);
	unsigned long todo = 0;
	struct pg_watch *watch;

	lockdep_assert_held(&pg_tasks_lock);
	hlist_for_each_entry(watch, &t->watches, in_task) {
		if (owns)
			pg_names_meet(watch->session, marker);
		if (!watch->inside)
			continue;
		pg_names_set_inside(watch, false);
		if (watch->session->settings.one_gate)
			todo |= pg_override_follow_up(watch);
	}
	if (owns) {
		if (refcount_read(&marker->refs) > 1 || READ_ONCE(t->process->switched))
			todo |= PG_TODO_BOUNDARY;
		disown(marker);
		if (marker->extent.live)
			hlist_add_head(&pg_marker_get(marker)->in_spares, &t->process->spares);
		set_extent(marker, (union pg_extent){});
	}
	if (!atomic_read(&current->signal->live))
		drop_spares(t->process);
	return todo;
}

/* Call before the task's record is destroyed. */
void pg_registry_free(struct pg_task *t)
{
	lockdep_assert_held(&pg_tasks_lock);
	give_up_marker(t);
	pg_marker_put(t->parents_marker);
	if (t->process->records == 1)
		drop_spares(t->process);
}
