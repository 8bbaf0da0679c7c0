/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_CGROUP_CLOCK_H
#define TOOLS_RUN_CGROUP_CLOCK_H

/* Keeps the kernel's clocks for cgroups running until this process ends. The module sees a failure. */
void cgroup_clock_start(void);

#endif
