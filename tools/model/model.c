// SPDX-License-Identifier: MIT
/* Keeps each task's gate and path, as docs/guide.md and docs/regions.md say that they are. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "model/model.h"
#include "util/util.h"

static int compare_tasks(const void *a, const void *b)
{
	uint32_t left = ((const struct task *)a)->tid, right = ((const struct task *)b)->tid;

	return (left > right) - (left < right);
}

void model_begin(struct model *model, size_t most_paths)
{
	paths_begin(&model->paths, most_paths, &model->rules.selected);
}

/* A thread that execs takes the id of its process, once all the others have exited. */
struct task *model_find(struct model *model, uint32_t tid)
{
	struct task wanted, **known;

	wanted.tid = tid;
	known = tfind(&wanted, &model->index, compare_tasks);
	for (struct task *task = model->tasks; !known && task; task = task->next) {
		if (task->pid != tid || task->process->tasks > 1)
			continue;
		tdelete(task, &model->index, compare_tasks);
		task->tid = tid;
		known = allocated(tsearch(task, &model->index, compare_tasks));
	}
	return known ? *known : NULL;
}

static struct path *own_path(const struct task *task)
{
	return task->depth ? task->levels[task->depth - 1].path : task->base;
}

struct task *model_leader(const struct model *model, const struct task *task)
{
	while (model->rules.scope == PERFGATE_SCOPE_TEAM && !task->leads && task->maker &&
	       task->maker->pid == task->pid)
		task = task->maker;
	return (struct task *)task;
}

struct path *model_path(const struct model *model, const struct task *task)
{
	return own_path(model_leader(model, task));
}

enum gate model_state(const struct model *model, const struct task *task)
{
	switch (model->rules.scope) {
	case PERFGATE_SCOPE_THREAD:
		return task->state;
	case PERFGATE_SCOPE_PROCESS:
		return task->process->state;
	case PERFGATE_SCOPE_ALL:
		return !model->has_votes ? GATE_UNSET : model->open_votes ? GATE_OPEN : GATE_CLOSED;
	default:
		while (!task->call && task->maker)
			task = task->maker;
		return task->call;
	}
}

bool model_is_open(const struct model *model, const struct task *task)
{
	const struct rules *rules = &model->rules;
	enum gate state = model_state(model, task);

	if (rules->selected.count && !model_path(model, task)->selected)
		return false;
	if (state || rules->start == PERFGATE_START_OPEN)
		return state != GATE_CLOSED;
	if (rules->flags & PERFGATE_CONFIG_IGNORE_NAMES)
		return false;
	if (rules->scope == PERFGATE_SCOPE_PROCESS)
		return task->process->tasks_with_path;
	return rules->scope == PERFGATE_SCOPE_ALL ? model->tasks_with_path :
						    model_path(model, task)->levels;
}

bool model_obeys(const struct model *model, const struct journal_entry *call)
{
	bool is_hit =
		(call->flags & ENTRY_PROXY) && (model->rules.flags & PERFGATE_CONFIG_PROXY_CALLS);

	return is_hit || !(model->rules.flags & PERFGATE_CONFIG_IGNORE_CALLS);
}

/* A change of a task's own path lies between a count of -1 and one of 1. */
static void count_path(struct model *model, const struct task *task, int change)
{
	if (!own_path(task)->levels)
		return;
	task->process->tasks_with_path += change;
	model->tasks_with_path += change;
}

static void note_gate(const struct model *model, struct task *task)
{
	if (!model_is_open(model, task))
		return;
	task->unnamed.counts = true;
	for (size_t slot = task->depth; slot-- && !task->levels[slot].counts;)
		task->levels[slot].counts = true;
}

static void end_call(struct model *model, struct task *task, struct level *level, bool finished)
{
	if (level->is_call && level->counts && model->call_ended)
		model->call_ended(task, level, finished);
	level->is_call = false;
}

/* Only the slot at the depth itself was seen to end. */
static void pop_to(struct model *model, struct task *task, size_t depth, bool finished)
{
	while (task->depth > depth) {
		struct level *level = &task->levels[--task->depth];
		struct level *outer = task->depth ? level - 1 : &task->unnamed;

		outer->inner_ns += level->is_call && level->counts ?
					   model->now_ns - level->start_ns :
					   level->inner_ns;
		end_call(model, task, level, finished && task->depth == depth);
	}
}

static void make_room(struct task *task)
{
	task->levels = allocated(reallocarray(task->levels, task->sealed + PERFGATE_MARKER_SLOTS,
					      sizeof(*task->levels)));
}

static void add_level(struct model *model, struct task *task, const char *name, size_t size,
		      bool is_call)
{
	struct path *outer = own_path(task), *path = paths_push(&model->paths, outer, name, size);

	if (!task->levels)
		make_room(task);
	task->levels[task->depth++] =
		(struct level){ path, model->now_ns, .is_call = is_call && path != outer };
}

static void mark(struct model *model, struct task *task, const struct journal_entry *entry)
{
	size_t slot = task->sealed + MIN(entry->slot, PERFGATE_MARKER_SLOTS - 1);

	count_path(model, task, -1);
	pop_to(model, task, slot, entry->kind == ENTRY_POP);
	while (task->depth < slot)
		add_level(model, task, UNKNOWN_REGION, strlen(UNKNOWN_REGION), false);
	if (entry->kind == ENTRY_PUSH)
		add_level(model, task, entry->data, entry->size, !(entry->flags & ENTRY_NO_CALL));
	if (entry->kind == ENTRY_LOST || entry->kind == ENTRY_FOUND)
		task->is_lost = entry->kind == ENTRY_LOST;
	task->leads = true;
	task->boundary_ns = model->now_ns;
	count_path(model, task, 1);
}

static void set_vote(struct model *model, struct process *process, enum gate vote)
{
	model->open_votes += (vote == GATE_OPEN) - (process->vote == GATE_OPEN);
	process->vote = vote;
}

static void call(struct model *model, struct task *task, enum gate state)
{
	task->call = task->state = task->process->state = state;
	set_vote(model, task->process, state);
	model->has_votes = true;
	if (state == GATE_CLOSED) {
		end_call(model, task, &task->unnamed, true);
	} else if (!task->unnamed.is_call && !own_path(task)->levels) {
		task->unnamed =
			(struct level){ model->paths.list[0], model->now_ns, .is_call = true };
		task->boundary_ns = model->now_ns;
	}
}

/* A child process can pop the regions that its maker had pushed, and not those that it followed. */
static void start_inside(const struct model *model, struct task *task, const struct task *maker)
{
	const struct task *leader = model_leader(model, maker);

	task->leads = true;
	task->is_lost = leader->is_lost;
	task->base = leader == maker ? maker->base : own_path(leader);
	task->depth = maker->depth;
	task->sealed = maker->sealed;
	if (task->depth)
		make_room(task);
	for (size_t slot = 0; slot < task->depth; slot++)
		task->levels[slot] = (struct level){ .path = maker->levels[slot].path };
}

static struct task *add_task(struct model *model, uint32_t tid, uint32_t pid, struct task *maker)
{
	struct task *task = allocated(malloc(sizeof(*task)));

	*task = (struct task){ tid,
			       pid,
			       .maker = maker,
			       .holders = 1,
			       .base = model->paths.list[0],
			       .next = model->tasks,
			       .link = &model->tasks };
	if (task->next)
		task->next->link = &task->next;
	model->tasks = task;
	allocated(tsearch(task, &model->index, compare_tasks));
	task->process = maker && maker->pid == pid ? maker->process :
						     allocated(calloc(1, sizeof(*task->process)));
	task->process->tasks++;
	if (!maker)
		return task;
	maker->holders++;
	memcpy(task->comm, maker->comm, sizeof(task->comm));
	task->state = maker->state;
	task->process->state = maker->process->state;
	if (maker->pid != pid)
		start_inside(model, task, maker);
	count_path(model, task, 1);
	return task;
}

static void release(struct task *task)
{
	while (task && !--task->holders) {
		struct task *maker = task->maker;

		free(task);
		task = maker;
	}
}

/* A maker that has exited and never called or marked changes nothing for its followers. */
static void skip_idle_makers(struct task *task)
{
	struct task *maker;

	while ((maker = task->maker) && !maker->process && !maker->call && maker->maker &&
	       (maker->pid != task->pid || !maker->leads)) {
		task->maker = maker->maker;
		if (--maker->holders)
			task->maker->holders++;
		else
			free(maker);
	}
}

static void end_task(struct model *model, struct task *task)
{
	note_gate(model, task);
	count_path(model, task, -1);
	pop_to(model, task, 0, false);
	end_call(model, task, &task->unnamed, false);
	task->base = model->paths.list[0];
	task->is_lost = false;
	free(task->levels);
	if (!--task->process->tasks) {
		set_vote(model, task->process, GATE_UNSET);
		free(task->process);
	}
	task->process = NULL;
	*task->link = task->next;
	if (task->next)
		task->next->link = task->link;
	tdelete(task, &model->index, compare_tasks);
	skip_idle_makers(task);
	release(task);
}

/* It stays in its regions for good, and their calls go on. Slots that added no level are dropped. */
static void exec(struct model *model, struct task *task)
{
	while (task->depth > 1 && task->levels[task->depth - 2].path == own_path(task))
		pop_to(model, task, task->depth - 1, false);
	task->sealed = task->depth;
	if (task->levels)
		make_room(task);
	task->leads = true;
}

static struct task *bear(struct model *model, const struct journal_entry *entry)
{
	struct birth birth = { entry->tid, 0 };
	struct task wanted = { .tid = entry->tid },
		    **stale = tfind(&wanted, &model->index, compare_tasks);

	if (stale)
		end_task(model, *stale);
	if (entry->kind == ENTRY_FORK)
		memcpy(&birth, entry->data, sizeof(birth));
	return add_task(model, entry->tid, birth.pid,
			birth.maker ? model_find(model, birth.maker) : NULL);
}

struct task *model_apply(struct model *model, const struct journal_entry *entry)
{
	struct task *task;

	model->now_ns = MAX(model->now_ns, entry->time_ns);
	if (entry->kind == ENTRY_LAUNCH) {
		model_end_tasks(model);
		model->has_votes = false;
	}
	if (entry->kind == ENTRY_LAUNCH || entry->kind == ENTRY_FORK)
		return bear(model, entry);
	task = model_find(model, entry->tid);
	if (!task)
		return NULL;
	if (entry->kind == ENTRY_EXIT) {
		end_task(model, task);
		return NULL;
	}
	note_gate(model, task);
	if (entry->kind == ENTRY_EXEC)
		exec(model, task);
	if (entry->kind == ENTRY_EXEC || entry->kind == ENTRY_RENAME)
		snprintf(task->comm, sizeof(task->comm), "%.*s", entry->size, entry->data);
	if ((entry->kind == ENTRY_OPEN || entry->kind == ENTRY_CLOSE) && model_obeys(model, entry))
		call(model, task, entry->kind == ENTRY_OPEN ? GATE_OPEN : GATE_CLOSED);
	if (entry->kind >= ENTRY_PUSH && entry->kind <= ENTRY_FOUND)
		mark(model, task, entry);
	note_gate(model, task);
	return task;
}

void model_end_tasks(struct model *model)
{
	while (model->tasks)
		end_task(model, model->tasks);
}

void model_free(struct model *model)
{
	model->call_ended = NULL;
	model_end_tasks(model);
	paths_free(&model->paths);
	words_free(&model->rules.selected);
}
