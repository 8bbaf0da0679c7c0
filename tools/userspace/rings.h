/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_RINGS_H
#define TOOLS_USERSPACE_RINGS_H

#include "userspace/watch.h"

/* Gives the thread a new ring. Returns its descriptor, or -1. */
int rings_add(struct watch *watch, uint32_t awaited);

/* Changes to slots below this go through the prctl from now on. */
void rings_await(uint32_t awaited);

/* Adds what the threads have written to the queue. */
void rings_read(void);

void rings_remove(struct watch *watch);

#endif
