/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_HOOKS_H
#define PG_HOOKS_H

#include <linux/types.h>

int pg_hooks_trace_tasks(void);
void pg_hooks_untrace_tasks(void);
int pg_hooks_probe(void);
void pg_hooks_unprobe(void);

bool pg_hooks_hear_closes(void);
void pg_hooks_ignore_closes(void);
bool pg_hooks_are_armed(void);
u64 pg_hooks_missed(void);

#endif
