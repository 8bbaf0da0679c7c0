/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_PROBES_H
#define PG_CORE_PROBES_H

#include <linux/kprobes.h>

#define PG_MAX_PROBES 16

/* debugfs and the sysctl ftrace_enabled can silence all probes, and then none counts a miss. */
bool pg_probes_are_armed(void);
/* The sweep makes up for a missed close, so those are left out. */
u64 pg_probes_missed(void);
bool pg_probes_hear_closes(void);
/* Patching is slow: the profiler does not wait for it, and runs in quick succession skip it. */
void pg_probes_ignore_closes(void);
/* @on_close stays disabled until a session asks to hear closes. */
int pg_probes_register(struct kprobe *on_close, struct kprobe *probes, int count);
void pg_probes_unregister(void);

#endif
