/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_QUEUE_H
#define TOOLS_USERSPACE_QUEUE_H

#include "../../userlib/journal/journal.h"

uint64_t queue_now(void);

/* The entry may be cut off after its data. */
void queue_add(const struct journal_entry *entry, uint32_t tid);

/* Hands on all up to that time, in order. Each source must have been emptied since then. */
void queue_release(uint64_t until_ns, void (*take)(const struct journal_entry *entry));

void queue_free(void);

#endif
