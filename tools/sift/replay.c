// SPDX-License-Identifier: MIT
/* Each task's gate and path, by the rules that held for journals of format 1. These must not change. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "sift/replay.h"
#include "util/containers.h"
#include "util/util.h"

/* It is the same path for recursion, and past the last level. */
static const struct past_path *pushed(struct replay *replay, const struct past_path *outer,
				      const char *name, size_t size)
{
	struct past_path wanted = { outer, outer ? outer->levels + 1 : 1,
				    outer && outer->is_selected, size > PERFGATE_MAX_NAME, "" };
	struct past_key key = { .outer = outer };
	struct past_path *known;

	memcpy(wanted.name, name, MIN(size, PERFGATE_MAX_NAME));
	if (outer && (equal(outer->name, wanted.name) || outer->levels == PERFGATE_MAX_LEVELS))
		return outer;
	memcpy(key.name, wanted.name, strlen(wanted.name));
	known = hmget(replay->paths, key);
	if (known)
		return known;
	for (size_t i = 0; i < replay->selected.count; i++)
		wanted.is_selected |=
			!strncmp(replay->selected.list[i], wanted.name, PERFGATE_MAX_NAME);
	known = memcpy(allocated(malloc(sizeof(wanted))), &wanted, sizeof(wanted));
	hmput(replay->paths, key, known);
	return known;
}

/* A thread that execs takes the id of its process, once all the others have exited. */
struct past_task *replay_find(struct replay *replay, uint32_t tid)
{
	struct past_task *task = hmget(replay->tasks, tid);
	struct past_process *process = task ? NULL : hmget(replay->processes, tid);

	if (process && process->tasks == 1) {
		task = hmget(replay->tasks, process->tids);
		(void)hmdel(replay->tasks, process->tids);
		hmput(replay->tasks, tid, task);
		task->tid = process->tids = tid;
	}
	return task;
}

static const struct past_path *own_path(const struct past_task *task)
{
	return task->depth ? task->levels[task->depth - 1].path : task->base;
}

struct past_task *replay_leader(const struct replay *replay, struct past_task *task)
{
	while (replay->scope == PERFGATE_SCOPE_TEAM && !task->leads && task->maker &&
	       task->maker->pid == task->pid)
		task = task->maker;
	return task;
}

const struct past_path *replay_path(const struct replay *replay, struct past_task *task)
{
	return own_path(replay_leader(replay, task));
}

uint8_t replay_gate(const struct replay *replay, const struct past_task *task)
{
	switch (replay->scope) {
	case PERFGATE_SCOPE_THREAD:
		return task->gate;
	case PERFGATE_SCOPE_PROCESS:
		return task->process->gate;
	case PERFGATE_SCOPE_ALL:
		return !replay->has_votes ? 0 : replay->open_votes ? STORED_OPEN : STORED_CLOSE;
	default:
		while (!task->call && task->maker)
			task = task->maker;
		return task->call;
	}
}

bool replay_is_open(const struct replay *replay, struct past_task *task)
{
	const struct past_path *path = replay_path(replay, task);
	uint8_t gate = replay_gate(replay, task);

	if (replay->selected.count && !(path && path->is_selected))
		return false;
	if (gate || replay->start == PERFGATE_START_OPEN)
		return gate != STORED_CLOSE;
	if (replay->flags & PERFGATE_CONFIG_IGNORE_NAMES)
		return false;
	if (replay->scope == PERFGATE_SCOPE_PROCESS)
		return task->process->tasks_with_path;
	return replay->scope == PERFGATE_SCOPE_ALL ? replay->tasks_with_path != 0 : path != NULL;
}

/* A change of a task's own path lies between a count of -1 and one of 1. */
static void count_path(struct replay *replay, const struct past_task *task, int change)
{
	if (!own_path(task))
		return;
	task->process->tasks_with_path += change;
	replay->tasks_with_path += change;
}

static void note_gate(const struct replay *replay, struct past_task *task)
{
	if (!replay_is_open(replay, task))
		return;
	task->unnamed.was_open = true;
	for (size_t slot = task->depth; slot-- && !task->levels[slot].was_open;)
		task->levels[slot].was_open = true;
}

static void end_call(struct replay *replay, const struct past_task *task, struct past_level *level)
{
	if (level->is_call && level->was_open && level->hit) {
		replay->ended_task = task;
		replay->ended = *level;
	}
	level->is_call = false;
}

static void add_level(struct replay *replay, struct past_task *task, const char *name, size_t size,
		      bool is_call)
{
	const struct past_path *outer = own_path(task), *path = pushed(replay, outer, name, size);

	arrsetcap(task->levels, task->depth + 1);
	task->levels[task->depth++] =
		(struct past_level){ path, replay->now_ns, .is_call = is_call && path != outer };
}

static void mark(struct replay *replay, struct past_task *task, const struct stored_entry *entry)
{
	size_t slot = task->sealed + MIN(entry->slot, PERFGATE_MARKER_SLOTS - 1);

	count_path(replay, task, -1);
	if (entry->kind == STORED_POP && task->depth > slot)
		end_call(replay, task, &task->levels[slot]);
	task->depth = MIN(task->depth, slot);
	while (task->depth < slot)
		add_level(replay, task, STORED_UNKNOWN, strlen(STORED_UNKNOWN), false);
	if (entry->kind == STORED_PUSH)
		add_level(replay, task, entry->data, entry->size, !(entry->flags & 1));
	if (entry->kind == STORED_LOST || entry->kind == STORED_FOUND)
		task->is_lost = entry->kind == STORED_LOST;
	task->leads = true;
	task->boundary_ns = replay->now_ns;
	count_path(replay, task, 1);
}

static void set_vote(struct replay *replay, struct past_process *process, uint8_t vote)
{
	replay->open_votes += (vote == STORED_OPEN) - (process->vote == STORED_OPEN);
	process->vote = vote;
}

static void call(struct replay *replay, struct past_task *task, const struct stored_entry *entry)
{
	if (replay->flags & PERFGATE_CONFIG_IGNORE_CALLS &&
	    !(entry->flags & 1 && replay->flags & PERFGATE_CONFIG_PROXY_CALLS))
		return;
	task->call = task->gate = task->process->gate = entry->kind;
	set_vote(replay, task->process, entry->kind);
	replay->has_votes = true;
	if (entry->kind == STORED_CLOSE) {
		end_call(replay, task, &task->unnamed);
	} else if (!task->unnamed.is_call && !own_path(task)) {
		task->unnamed = (struct past_level){ .start_ns = replay->now_ns, .is_call = true };
		task->boundary_ns = replay->now_ns;
	}
}

/* A child process can pop the regions that its maker had pushed, and not those that it followed. */
static void start_inside(const struct replay *replay, struct past_task *task)
{
	const struct past_task *maker = task->maker, *leader = replay_leader(replay, task->maker);

	task->leads = true;
	task->is_lost = leader->is_lost;
	task->base = leader == maker ? maker->base : own_path(leader);
	task->depth = maker->depth;
	task->sealed = maker->sealed;
	arrsetcap(task->levels, task->depth + 1);
	for (size_t slot = 0; slot < task->depth; slot++)
		task->levels[slot] = (struct past_level){ .path = maker->levels[slot].path };
}

/* It is kept, since those that it made may still follow it. */
static void end_task(struct replay *replay, struct past_task *task)
{
	if (!task || !task->process)
		return;
	count_path(replay, task, -1);
	task->process->tids ^= task->tid;
	if (!--task->process->tasks) {
		set_vote(replay, task->process, 0);
		if (hmget(replay->processes, task->pid) == task->process)
			(void)hmdel(replay->processes, task->pid);
		free(task->process);
	}
	(void)hmdel(replay->tasks, task->tid);
	arrfree(task->levels);
	*task = (struct past_task){ task->tid,
				    task->pid,
				    .maker = task->maker,
				    .older = task->older,
				    .call = task->call,
				    .leads = task->leads,
				    .boundary_ns = task->boundary_ns };
}

static void add_task(struct replay *replay, const struct stored_entry *entry)
{
	struct cursor birth = cursor_of(entry->data, entry->size);
	uint32_t pid = entry->kind == STORED_FORK ? cursor_u32(&birth) : entry->tid;
	uint32_t maker_tid = entry->kind == STORED_FORK ? cursor_u32(&birth) : 0;
	struct past_task *task = allocated(malloc(sizeof(*task))), *maker;

	end_task(replay, hmget(replay->tasks, entry->tid));
	maker = maker_tid ? replay_find(replay, maker_tid) : NULL;
	*task = (struct past_task){ entry->tid, pid, .maker = maker, .older = replay->newest };
	replay->newest = task;
	hmput(replay->tasks, task->tid, task);
	task->process = maker && maker->pid == pid ? maker->process :
						     allocated(calloc(1, sizeof(*task->process)));
	hmput(replay->processes, pid, task->process);
	task->process->tasks++;
	task->process->tids ^= task->tid;
	if (!maker)
		return;
	memcpy(task->comm, maker->comm, sizeof(task->comm));
	task->gate = maker->gate;
	task->process->gate = maker->process->gate;
	if (maker->pid != pid)
		start_inside(replay, task);
	count_path(replay, task, 1);
}

/* It stays in its regions for good, and their calls go on. Slots that added no level are dropped. */
static void exec(struct past_task *task)
{
	while (task->depth > 1 && task->levels[task->depth - 2].path == own_path(task))
		task->depth--;
	task->sealed = task->depth;
	task->leads = true;
}

static void end_tasks(struct replay *replay)
{
	while (replay->newest) {
		struct past_task *task = replay->newest;

		end_task(replay, task);
		replay->newest = task->older;
		free(task);
	}
	replay->has_votes = false;
}

void replay_apply(struct replay *replay, const struct stored_entry *entry)
{
	struct past_task *task;

	replay->now_ns = MAX(replay->now_ns, entry->time_ns);
	replay->ended_task = NULL;
	if (entry->kind == STORED_LAUNCH)
		end_tasks(replay);
	if (entry->kind == STORED_LAUNCH || entry->kind == STORED_FORK) {
		add_task(replay, entry);
		return;
	}
	task = replay_find(replay, entry->tid);
	if (!task || entry->kind == STORED_EXIT) {
		end_task(replay, task);
		return;
	}
	note_gate(replay, task);
	if (entry->kind == STORED_EXEC)
		exec(task);
	if (entry->kind <= STORED_RENAME)
		snprintf(task->comm, sizeof(task->comm), "%.*s", entry->size, entry->data);
	else if (entry->kind <= STORED_CLOSE)
		call(replay, task, entry);
	else
		mark(replay, task, entry);
	note_gate(replay, task);
}

void replay_free(struct replay *replay)
{
	end_tasks(replay);
	hmfree(replay->tasks);
	hmfree(replay->processes);
	for (size_t i = 0; i < hmlenu(replay->paths); i++)
		free(replay->paths[i].value);
	hmfree(replay->paths);
	words_free(&replay->selected);
}
