/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_BLOCKS_H
#define TOOLS_USERSPACE_BLOCKS_H

#include "userspace/watch.h"

/* Answers PERFGATE_MARKER_REGISTER. Returns false if the program's memory cannot be reached. */
bool blocks_register(struct watch *watch, uint64_t answer, uint64_t memory, uint32_t notify);

/* Makes an entry of the push or pop that the thread announces. Returns false if there is none. */
bool blocks_read(struct watch *watch, bool pushed, struct journal_entry *entry);

/* The thread offers a block in its thread-local data. Returns false if it has another. */
bool blocks_adopt(struct watch *watch, uint64_t block);

void blocks_inherit(struct watch *child, const struct watch *maker);

/* The thread has exited or, with whole, its process has lost all its memory. */
void blocks_forget(struct watch *watch, bool whole);

#endif
