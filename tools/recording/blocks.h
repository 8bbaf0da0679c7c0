/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_BLOCKS_H
#define TOOLS_RECORDING_BLOCKS_H

#include "recording/tasks.h"

/* Answers PERFGATE_MARKER_REGISTER. Returns false if the program's memory cannot be reached. */
bool blocks_register(struct task *task, uint64_t answer, uint64_t memory);

/* For the marker that the task announces. Returns false if that is to be ignored. */
bool blocks_read(struct task *task, bool pushed, char name[NAME_BYTES]);

/* At the task's exit, or with whole at its exec. */
void blocks_forget(struct task *task, bool whole);

#endif
