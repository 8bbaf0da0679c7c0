/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_LAUNCH_FILTER_H
#define TOOLS_LAUNCH_FILTER_H

#include <linux/seccomp.h>
#include <stdbool.h>

/* Returns a file with the filter's instructions, or a negative errno. */
int filter_compile(bool hears_new_tasks);

/* Otherwise it is a new task's first call. */
bool filter_is_prctl(const struct seccomp_data *call);

/* Returns 0 if a child could install it, or else an errno. */
int filter_try(void);

/* What to do about that errno. */
const char *filter_advice(int error);

/* Lets the kernel go on with the prctl. Returns false if its task no longer waits. */
bool filter_let_through(int listener, __u64 id);

#endif
