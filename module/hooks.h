/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_HOOKS_H
#define PG_HOOKS_H

int pg_hooks_trace_tasks(void);
void pg_hooks_untrace_tasks(void);
int pg_hooks_probe(void);

#endif
