/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_BLOCKS_H
#define TOOLS_RECORDING_BLOCKS_H

#include "recorder/span.h"
#include "recording/tasks.h"

/* A mark, with copies of what it refers to. */
struct remote_mark {
	struct mark mark;
	char name[NAME_BYTES];
	struct perfgate_span_data span;
	uint64_t address; /* of that, in the program */
	bool is_leave;
};

/* Answers PERFGATE_MARKER_REGISTER. Returns false if the program's memory cannot be reached. */
bool blocks_register(struct task *task, uint64_t answer, uint64_t memory);

/* For the marker that the task announces. Returns false if that is to be ignored. */
bool blocks_read(struct task *task, uint64_t operation, uint64_t argument,
		 struct remote_mark *remote);
void blocks_read_name(const struct task *task, uint64_t address, char name[NAME_BYTES]);

/* Once the mark has been passed, gives the program what that has changed. */
void blocks_answer(const struct task *task, const struct remote_mark *remote);

/* At the task's exit, or with whole at its exec. */
void blocks_forget(struct task *task, bool whole);

#endif
