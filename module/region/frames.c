// SPDX-License-Identifier: GPL-2.0-only
/*
 * Functions as regions: the stack of those that a thread is inside, which belongs to one session.
 * The thread writes it in its uprobes, at fork and at exec. Samples read it under RCU, on any CPU.
 */
#include <linux/sched/task_stack.h>

#include "compat/arch.h"
#include "gate/trigger.h"
#include "region/frames.h"
#include "region/table.h"

#define MAX_MAKERS 64

/* For a function that the task was born or exec'd inside, and cannot return from. */
#define NEVER_LEFT ULONG_MAX

static struct pg_frames *frames_of(struct pg_watch *watch)
{
	return READ_ONCE(watch->frames);
}

static void give_frames(struct pg_watch *watch, const struct pg_frames *from)
{
	struct pg_frames *frames = pg_pool_take(&pg_frames_pool);

	if (!frames) {
		pg_count(watch->session, missed);
		return;
	}
	if (from) {
		/* Another thread may be changing them, which can only mix two of its states. */
		data_race(*frames = *from);
		frames->ending_note = 0;
	}
	/* Pairs with frames_of(). */
	smp_store_release(&watch->frames, frames);
}

/* How many of the current task's frames a stack pointer lies inside. A pair can outlast its function. */
static unsigned int count_around(const struct pg_frames *frames, unsigned long sp)
{
	unsigned int count = READ_ONCE(frames->count), i = count;

	while (i--) {
		if (frames->pairs & BIT(i))
			continue;
		if (pg_is_inside_frame(frames->sp[i], sp))
			break;
		count = i;
	}
	return count;
}

static u8 position_now(struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	union pg_extent extent;

	if (!pg_owns_marker(t, marker))
		return 0;
	extent = pg_marker_extent(marker);
	return extent.levels + (extent.live ? pg_slots_in_use(READ_ONCE(marker->block->state)) : 0);
}

/* These four are for the current task's uprobes, which run under no lock. NULL if it has no frames. */
struct pg_watch *pg_frames_watch(struct pg_session *session, bool make_frames)
{
	struct pg_task *t = pg_task_find(current);
	struct pg_watch *watch = t ? pg_watch_find(t, session) : NULL;
	unsigned long flags;

	if (watch && make_frames && !watch->frames) {
		raw_spin_lock_irqsave(&pg_tasks_lock, flags);
		give_frames(watch, NULL);
		raw_spin_unlock_irqrestore(&pg_tasks_lock, flags);
		pg_pools_check();
	}
	return watch && watch->frames ? watch : NULL;
}

void pg_frames_keep(struct pg_watch *watch, unsigned int count)
{
	struct pg_frames *frames = watch->frames;
	u32 unended = frames->pairs & ~(BIT_ULL(count) - 1);

	if (count == frames->count)
		return;
	if (unended)
		pg_count_by(watch->session, unended_pairs, hweight32(unended));
	WRITE_ONCE(frames->count, count);
	frames->pairs &= ~unended;
	frames->skipped = 0;
}

bool pg_frames_would_fold(struct pg_watch *watch, u8 function)
{
	struct pg_frames *frames = watch->frames;

	return frames->count && frames->function[frames->count - 1] == function &&
	       frames->entered_ns[frames->count - 1] > watch->born_ns &&
	       frames->position[frames->count - 1] == position_now(watch->task);
}

/* There must be room. */
void pg_frames_add(struct pg_watch *watch, u8 function, unsigned long sp)
{
	struct pg_frames *frames = watch->frames;
	unsigned int count = frames->count;

	frames->sp[count] = sp;
	WRITE_ONCE(frames->entered_ns[count], ktime_get_mono_fast_ns());
	WRITE_ONCE(frames->function[count], function);
	WRITE_ONCE(frames->position[count], position_now(watch->task));
	/* Pairs with pg_frames_count(). */
	smp_store_release(&frames->count, count + 1);
}

/* For the hit of any trigger but a pair's. Returns the current task's watch if it concerns its frames. */
struct pg_watch *pg_frames_hear(struct pg_event *trigger)
{
	u8 function = READ_ONCE(trigger->function);

	if (!function && trigger->role != PERFGATE_ROLE_LEAVE &&
	    trigger->role != PERFGATE_ROLE_EXIT)
		return NULL;
	return pg_frames_watch(trigger->session, function);
}

/* How many frames outlast a function's entry or return. */
unsigned int pg_frames_lasting(struct pg_watch *watch, struct pg_event *trigger,
			       struct pt_regs *regs)
{
	if (trigger->role == PERFGATE_ROLE_LEAVE)
		return count_around(watch->frames, pg_returning_frame(regs));
	if (trigger->role == PERFGATE_ROLE_EXIT)
		return count_around(watch->frames, user_stack_pointer(regs));
	/* A frame at the same place has made a tail call, unless its return may have gone unseen. */
	return count_around(watch->frames, user_stack_pointer(regs) - !pg_skips_return_probes());
}

void pg_frames_move(struct pg_watch *watch, struct pg_event *trigger, struct pt_regs *regs)
{
	bool enters = pg_is_entry_role(trigger->role);
	struct pg_frames *frames = watch->frames;

	if (enters && frames->count == PERFGATE_MAX_LEVELS)
		pg_count(watch->session, deep_paths);
	pg_frames_keep(watch, pg_frames_lasting(watch, trigger, regs));
	if (enters && frames->count < PERFGATE_MAX_LEVELS &&
	    !pg_frames_would_fold(watch, trigger->function))
		pg_frames_add(watch, trigger->function, user_stack_pointer(regs));
}

/* The watch whose frames a task has: its own or, as with markers, that of a maker in its process. */
struct pg_watch *pg_frames_holder(struct pg_session *session, struct pg_task *t)
{
	struct pg_marker *marker = pg_task_marker(t);
	struct pg_process *process = t->process;
	int left = MAX_MAKERS;

	if (!pg_session_has_functions(session))
		return NULL;
	for (; t && t->process == process && pg_task_marker(t) == marker; t = pg_task_maker(t)) {
		struct pg_watch *watch = pg_watch_find(t, session);

		if (watch && frames_of(watch))
			return READ_ONCE(t->exited) ? NULL : watch;
		if (!session->settings.has_followers)
			break;
		if (!left--) {
			pg_count(session, missed);
			break;
		}
	}
	return NULL;
}

unsigned int pg_frames_count(struct pg_watch *holder)
{
	struct pg_frames *frames = frames_of(holder);

	if (holder->task->task == current && pg_skips_return_probes())
		return count_around(frames, pg_returning_frame(task_pt_regs(current)));
	/* Pairs with pg_frames_add(). */
	return smp_load_acquire(&frames->count);
}

static void put_after_marker(struct pg_frames *frames)
{
	memset(frames->position, PG_ALL_LEVELS, sizeof(frames->position));
}

static void make_permanent(struct pg_frames *frames)
{
	int i;

	for (i = 0; i < PERFGATE_MAX_LEVELS; i++)
		frames->sp[i] = NEVER_LEFT;
	frames->pairs = 0;
	frames->skipped = 0;
}

/* For a new process, once it has its watches. */
void pg_frames_fork(struct pg_task *t, struct pg_task *maker, u64 clone_flags)
{
	struct pg_marker *marker = pg_task_marker(maker);
	struct pg_watch *watch, *holder;

	hlist_for_each_entry(watch, &t->watches, in_task) {
		holder = pg_frames_holder(watch->session, maker);
		if (holder)
			give_frames(watch, frames_of(holder));
		if (!holder || !watch->frames)
			continue;
		if (holder->task != maker || !pg_keeps_stack(clone_flags))
			make_permanent(watch->frames);
		if (marker && !pg_owns_marker(holder->task, marker))
			put_after_marker(watch->frames);
	}
}

/*
 * The slots of the current task's marker have become levels of its base, which had @old_levels.
 * @levels_before is as in struct pg_path.
 */
void pg_frames_settle(struct pg_task *t, bool own_marker, u8 old_levels, const u8 *levels_before)
{
	struct pg_watch *watch;
	int i;

	hlist_for_each_entry_rcu(watch, &t->watches, in_task) {
		struct pg_frames *frames = frames_of(watch);

		if (frames && !own_marker)
			put_after_marker(frames);
		for (i = 0; frames && i < frames->count; i++) {
			int slot = min(frames->position[i] - old_levels, PERFGATE_MARKER_SLOTS);

			if (slot >= 0)
				WRITE_ONCE(frames->position[i], levels_before[slot]);
		}
	}
}

void pg_frames_exec(struct pg_watch *watch)
{
	if (watch->frames)
		make_permanent(watch->frames);
}
