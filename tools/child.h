/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_CHILD_H
#define TOOLS_CHILD_H

#include "profile.h"

/* $PERF, or the name to look for on PATH. */
const char *perf_path(void);

/* Becomes the profiler, or says why not and exits. */
_Noreturn void exec_profiler(char **argv, bool is_perf);

/* Runs the profiler with its events adopted by the session. Returns its wait status. */
int child_run(struct perfgate_session *session, const struct profile *profile);

/* Dies of the signal that killed the child, if one did. Otherwise returns its exit status. */
int child_mirror(int wait_status);

#endif
