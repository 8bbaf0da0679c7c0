/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGERS_H
#define TOOLS_TRIGGERS_H

#include <sys/types.h>

#include "profile.h"

/*
 * Looks up what --function, --open-on and --close-on name, and fills in what the profile says of
 * its triggers. Exits if they cannot work. A process has one set of triggers.
 */
void triggers_prepare(struct profile *profile);

/* Gives the profiler's process the limit on descriptors that perfgate was started with. */
void triggers_restore_limit(void);

/* Adds them to the session. The profiler's process must exist, and not have started anything. */
void triggers_arm(struct perfgate_session *session, const struct target *target, pid_t profiler);

/* Leaves no probe behind. */
void triggers_remove(void);

#endif
