/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TRIGGER_TRAP_COST_H
#define TOOLS_TRIGGER_TRAP_COST_H

/* What it takes on this machine to hit a breakpoint and go on: two visits to the kernel. */
unsigned long long trap_cost_ns(void);

#endif
