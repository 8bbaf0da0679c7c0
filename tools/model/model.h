/* SPDX-License-Identifier: MIT */
/* The contract of gates and paths, worked out from a journal. A run and its report use the same. */
#ifndef TOOLS_MODEL_MODEL_H
#define TOOLS_MODEL_MODEL_H

#include "../../userlib/journal/journal.h"
#include "model/paths.h"

enum gate {
	GATE_UNSET,
	GATE_OPEN,
	GATE_CLOSED,
};

/* A session's settings. */
struct rules {
	uint32_t scope, start, flags;
	struct words selected;
};

/* A slot of a thread's block, or the call that lasts from its open to its close. */
struct level {
	struct path *path;
	uint64_t start_ns, inner_ns;
	bool is_call; /* it added a level, and this thread was seen to begin it */
	bool counts; /* the gate has been open in it */
	bool hit; /* by a sample */
};

struct process {
	size_t tasks, tasks_with_path;
	enum gate state; /* in scope process */
	enum gate vote; /* in scope all */
	bool strayed; /* for the model's user: a thread has closed what another had opened */
};

struct task {
	uint32_t tid, pid;
	char comm[16];
	struct process *process; /* NULL once it has exited */
	struct task *maker;
	size_t holders; /* the tasks that it made, and itself while it lives */
	struct task *next, **link; /* among those that live */
	enum gate call; /* its own latest */
	enum gate state; /* in scope thread */
	bool leads; /* it has marked, or began inside regions */
	bool is_lost;
	struct path *base;
	struct level unnamed, *levels;
	size_t depth;
	size_t sealed; /* so many levels are from before an exec, and the slots begin after them */
	uint64_t boundary_ns;
	void *watch; /* for the model's user */
};

struct model {
	struct rules rules;
	struct paths paths;
	struct task *tasks;
	void *index;
	size_t open_votes, tasks_with_path;
	bool has_votes;
	uint64_t now_ns;
	/* Hears of each call that counts, at its end. */
	void (*call_ended)(const struct task *task, const struct level *level, bool finished);
};

/* The rules, and any listener, are set already. */
void model_begin(struct model *model, size_t most_paths);

/* Entries come in the order of their times. Returns the entry's task, or NULL if that is gone. */
struct task *model_apply(struct model *model, const struct journal_entry *entry);

struct task *model_find(struct model *model, uint32_t tid);

/* Whether the rules let this call move the gate. */
bool model_obeys(const struct model *model, const struct journal_entry *call);

/* What calls have made of the task's gate. */
enum gate model_state(const struct model *model, const struct task *task);
bool model_is_open(const struct model *model, const struct task *task);

/* The thread whose path the task has. */
struct task *model_leader(const struct model *model, const struct task *task);
struct path *model_path(const struct model *model, const struct task *task);

/* Ends every task, and its calls as unfinished. */
void model_end_tasks(struct model *model);
void model_free(struct model *model);

#endif
