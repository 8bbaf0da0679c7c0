/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_REPLAY_H
#define TOOLS_SIFT_REPLAY_H

#include <perfgate.h>

#include "sift/bytes.h"
#include "util/containers.h"
#include "util/words.h"

#define STORED_UNKNOWN "(unknown)"

enum stored_kind {
	STORED_END,
	STORED_LAUNCH, /* the program's first task */
	STORED_FORK, /* its data is the new task's process, and the thread that made it */
	STORED_EXEC, /* its data is the new name, as for the next */
	STORED_RENAME,
	STORED_EXIT,
	STORED_OPEN, /* flagged if a preloaded library made the call, as is the next */
	STORED_CLOSE,
	STORED_PUSH, /* its data is the name; flagged if it was made earlier, and is no call */
	STORED_POP,
	STORED_LOST, /* the thread's path is unknown from here */
	STORED_FOUND,
	NR_STORED_KINDS,
};

/* The file has only as much of the data as size says. */
struct stored_entry {
	uint64_t time_ns;
	uint32_t tid;
	uint8_t kind, slot, flags, size;
	char data[PERFGATE_MAX_NAME + 1]; /* a name that fills it was cut */
};

/* The empty path is NULL. */
struct past_path {
	const struct past_path *outer;
	unsigned int levels;
	bool is_selected, is_cut;
	char name[PERFGATE_MAX_NAME + 1];
};

struct past_key {
	const struct past_path *outer;
	char name[PERFGATE_MAX_NAME + 1];
};

/* A slot of a thread's block, or the call that lasts from its open to its close. */
struct past_level {
	const struct past_path *path;
	uint64_t start_ns;
	bool is_call; /* it added a level, and this thread was seen to begin it */
	bool was_open, hit;
};

/* A gate is 0 until it is STORED_OPEN or STORED_CLOSE. */
struct past_process {
	size_t tasks, tasks_with_path;
	uint32_t tids; /* the exclusive or of its tasks' */
	uint8_t gate, vote; /* in the scopes process and all */
};

struct past_task {
	uint32_t tid, pid;
	char comm[16];
	struct past_process *process; /* NULL once it has exited */
	struct past_task *maker, *older;
	uint8_t call, gate; /* its own latest; and in scope thread */
	bool leads; /* it has marked, or began inside regions */
	bool is_lost;
	const struct past_path *base;
	struct past_level unnamed, *levels;
	size_t depth;
	size_t sealed; /* so many levels are from before an exec, and the slots begin after them */
	uint64_t boundary_ns;
};

/* The caller sets the rules, and zeroes the rest. */
struct replay {
	uint32_t scope, start, flags;
	struct words selected;

	struct past_task *newest;

	TABLE_OF(uint32_t, struct past_task *) tasks;
	TABLE_OF(uint32_t, struct past_process *) processes;
	TABLE_OF(struct past_key, struct past_path *) paths;
	size_t open_votes, tasks_with_path;
	bool has_votes;
	uint64_t now_ns;
	/* An entry ends one call at most. The task is NULL unless that needs a record. */
	const struct past_task *ended_task;
	struct past_level ended;
};

void replay_apply(struct replay *replay, const struct stored_entry *entry);
struct past_task *replay_find(struct replay *replay, uint32_t tid);

/* The thread whose path the task has, and that path. */
struct past_task *replay_leader(const struct replay *replay, struct past_task *task);
const struct past_path *replay_path(const struct replay *replay, struct past_task *task);

/* What calls have made of the task's gate; and what that comes to, with its path. */
uint8_t replay_gate(const struct replay *replay, const struct past_task *task);
bool replay_is_open(const struct replay *replay, struct past_task *task);

void replay_free(struct replay *replay);

#endif
