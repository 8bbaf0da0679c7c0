/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_LAUNCHER_H
#define TOOLS_USERSPACE_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* perf starts perfgate with this word, and then the program's. */
#define LAUNCHER_OPTION "--launch"

/* It comes with the listener. A second one with no listener says that the exec failed. */
struct launch {
	pid_t program, profiler;
};

/*
 * In the profiler's process. The launcher is to report to the socket, take its stderr from errors
 * unless that is -1, and close the others.
 */
void launcher_prepare(int socket, int errors, const int others[2]);

/* Returns an exit status if it cannot become the program. */
int launcher_run(char **argv);

#endif
