/* SPDX-License-Identifier: MIT */
/* The levels of a process that was started inside another's calls. Each lasts as long as that call. */
#ifndef USERLIB_RECORDER_INHERIT_H
#define USERLIB_RECORDER_INHERIT_H

#include "boundary.h"

/* Adds a level for that call. The name goes inside the given place, or for 0, inside the present one. */
void inherit_level(struct arena *arena, struct thread *thread, struct tie tie, uint32_t outer,
		   const char *name);

/* Takes calls that have ended out of the thread's path. Its own calls go on, in their new rows. */
void inherit_refresh(struct arena *arena, struct thread *thread, uint64_t now_ns);

#endif
