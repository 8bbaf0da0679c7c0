// SPDX-License-Identifier: MIT
/* What perfgate writes in a thread's part of the arena: what it inherits, its gate, and while it waits, its boundaries. */
#include "recorder/inherit.h"
#include "recording/census.h"
#include "recording/memory.h"
#include "recording/threads.h"
#include "util/containers.h"

static void note_gate(const struct task *task)
{
	struct thread *thread = task->trail->thread;
	enum gate state = task_state(task, LATEST);
	bool measures = state ? state == GATE_OPEN : arena->names_measure;
	const struct node *node = arena_at(arena, thread->place);

	if (thread->names_measure && !measures && node->is_selected)
		SHARED_STORE(thread->closed_at_ns, tasks_now_ns);
	SHARED_STORE(thread->names_measure, measures);
}

void threads_note_gates(void)
{
	for_each(task, live_tasks) {
		if ((*task)->trail)
			note_gate(*task);
	}
}

void threads_bind(struct task *task, struct thread *thread)
{
	if (task->trail && task->is_remote && !task->trail->is_past)
		thread->asks_always = true;
	task->is_remote = thread->asks_always || (task->is_remote && !task->trail);
	task->trail = trail_new(thread, task->trail);
	task->ties.first_trail = task->ties.first_trail ?: task->trail;
	task->leads_ns = task->leads_ns < tasks_now_ns ? task->leads_ns : tasks_now_ns;
	if (thread->code_address)
		task->process->recorder_address = thread->code_address;
	if (tasks_have_called)
		note_gate(task);
}

static void inherit_path(struct thread *thread, struct path *path, uint32_t from_level)
{
	struct path *levels[PERFGATE_MAX_LEVELS];

	path_unfold(path, levels);
	for (uint32_t i = from_level; i < path->levels; i++)
		boundary_inherit(arena, thread, levels[i]->name);
}

/* Adds one level with that path, which begins anew if it is a span's. */
static void inherit_whole(struct thread *thread, struct path *path, bool is_entry)
{
	const struct path *present = trail_path_at(thread->place);
	struct path *levels[PERFGATE_MAX_LEVELS];
	uint32_t place = thread->levels[0].place;

	if (!is_entry && path->levels && (path == present || path->outer == present)) {
		boundary_inherit(arena, thread, path->name);
		return;
	}
	path_unfold(path, levels);
	for (uint32_t i = 0; i < path->levels; i++)
		place = boundary_find_in(arena, thread, place, levels[i]->name);
	span_inherit(arena, thread, place);
}

/* After an exec, slots that added no level are dropped. */
static void hand_on(struct task *task, struct thread *thread)
{
	struct trail *from = task->trail->older;
	struct thread *old = from->thread;
	size_t tied = 0;

	while (tied < old->depth && tied < MOST_LEVELS && !old->levels[tied + 1].start_ns)
		tied++;
	ties_update(&task->ties);
	ties_tell(&task->ties, old);
	inherit_refresh(arena, old, tasks_now_ns);
	ties_seed(&task->ties, thread, tied);
	thread->levels[0].inner_ns = old->levels[0].inner_ns;
	for (size_t i = tied + 1; i <= old->depth && i <= MOST_LEVELS; i++) {
		const struct level *level = &old->levels[i];
		struct level *copy = &thread->levels[thread->depth % MOST_LEVELS];

		if (from->is_past && (level->place ^ level[-1].place) <= PLACE_FLAGS) {
			copy->inner_ns += level->inner_ns;
			continue;
		}
		inherit_whole(thread, trail_path_at(level->place), level->is_entry);
		thread->place = (thread->place & ~PLACE_FLAGS) | (level->place & PLACE_FLAGS);
		copy[1] = (struct level){ level->start_ns, level->inner_ns, thread->place,
					  level->is_call, copy[1].is_entry };
	}
	thread->sealed = from->is_past ? thread->depth : old->sealed;
	thread->measured_until_ns = old->measured_until_ns;
	thread->closed_at_ns = old->closed_at_ns;
	from->is_handed_on = true;
}

static bool descends_by_fork(const struct task *task, uint32_t tid)
{
	while (task->maker && task->maker->process != task->process) {
		task = task->maker;
		if (task->tid == tid)
			return true;
	}
	return false;
}

/* Unless it has begun here, the thread goes on to add the names that it had before a fork. */
void threads_seed(struct task *task)
{
	struct thread *thread = task->trail->thread;

	thread->since_ns = thread->since_ns > tasks_now_ns ? thread->since_ns : tasks_now_ns;
	if (!descends_by_fork(task, thread->forked_from))
		thread->forked_from = 0;
	if (task->trail->older) {
		hand_on(task, thread);
		SHARED_STORE(thread->begun_ns, thread->since_ns);
		return;
	}
	if (task->ties.calls && task->tid == task->pid) {
		ties_seed(&task->ties, thread, SIZE_MAX);
		thread->sealed = task->ties.sealed;
		thread->asks_always |= task->is_remote;
		SHARED_STORE(thread->begun_ns, thread->since_ns);
		return;
	}
	inherit_path(thread, task->sealed, 0);
	thread->sealed = thread->depth;
	if (!task->is_remote)
		return;
	for_each(level, task->snapshot)
		inherit_whole(thread, *level, false);
	if (!task->snapshot)
		inherit_path(thread, task->inherited, task->sealed->levels);
	thread->asks_always = true;
	SHARED_STORE(thread->begun_ns, thread->since_ns);
}

bool threads_make_remote(struct task *task)
{
	struct thread *thread;

	SHARED_STORE(arena->threads_ask, true);
	if (task->trail && !task->trail->is_past) {
		task->trail->thread->asks_always = task->is_remote = true;
		return true;
	}
	thread = arena_new_thread(arena, task->tid, tasks_now_ns);
	if (!thread)
		return false;
	thread->asks_always = true;
	threads_bind(task, thread);
	threads_seed(task);
	return true;
}

/* The levels of a task that waits at each boundary have not changed since the fork. */
void threads_inherit(struct task *child, const struct task *maker)
{
	const struct thread *thread = maker->trail ? maker->trail->thread : NULL;

	child->is_remote = maker->is_remote && !(thread && maker->trail->is_past);
	if (!child->is_remote)
		return;
	for (size_t i = thread ? thread->sealed + 1 : 0;
	     thread && i <= thread->depth && i <= MOST_LEVELS; i++)
		arrput(child->snapshot, trail_path_at(thread->levels[i].place));
	for (ptrdiff_t i = 0; !thread && i < arrlen(maker->snapshot); i++)
		arrput(child->snapshot, maker->snapshot[i]);
}

void threads_pass(struct task *task, const struct mark *mark, uint64_t time_ns)
{
	struct thread *thread = task->trail->thread;

	ties_update(&task->ties);
	ties_tell(&task->ties, thread);
	inherit_refresh(arena, thread, time_ns);
	task->ties.has_lost = false;
	thread->marked_ns = thread->marked_ns ?: time_ns;
	mark_pass(arena, thread, mark, mark_prepare(arena, thread, mark), time_ns);
}

void threads_end(struct task *task)
{
	if (task->trail)
		SHARED_STORE(task->trail->thread->tid, 0);
}

void threads_forget(uint64_t time_ns)
{
	for_each(each, known_tasks) {
		struct task *task = *each;

		if (task->died_ns > time_ns)
			continue;
		while (task->trail) {
			struct trail *trail = task->trail;

			task->trail = trail->older;
			trail_free(trail, !task->is_abandoned);
		}
		arrfree(task->snapshot);
	}
}
