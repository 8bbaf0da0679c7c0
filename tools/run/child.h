/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_CHILD_H
#define TOOLS_RUN_CHILD_H

#include "run/backend.h"

/* Becomes the profiler, or says why not and exits. */
_Noreturn void exec_profiler(char **argv, bool is_perf);

/* Runs the profiler under the backend. Returns its wait status. */
int child_run(const struct plan *plan, const struct backend *backend, struct result *result);

/* Dies of the signal that killed the child, if one did. Otherwise returns its exit status. */
int child_mirror(int wait_status);

/*
 * Goes on in a child, and leaves this process to pass on signals and the status. If that is killed, the child
 * gets this signal, and can finish what it is writing.
 */
#define SIGNAL_OF_ORPHAN SIGPWR
void child_take_over(void);

#endif
