/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_LAUNCH_STANDBY_H
#define TOOLS_LAUNCH_STANDBY_H

#include <linux/seccomp.h>
#include <stdbool.h>

/*
 * relay is perf's stderr. Returns the place for the request that is being answered, which the
 * standby can see.
 */
struct seccomp_notif *standby_start(int relay);

/* The standby answers the listeners before this one from now on. */
void standby_add(int listener);

/* And now all of them. */
void standby_take_over(void);

#endif
