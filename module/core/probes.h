/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_PROBES_H
#define PG_CORE_PROBES_H

#include <linux/kprobes.h>

#define PG_MAX_PROBES 16

bool pg_probes_are_armed(void);
u64 pg_probes_missed(void);
bool pg_probes_hear_closes(void);
void pg_probes_ignore_closes(void);
int pg_probes_register(struct kprobe *on_close, struct kprobe *probes, int count);
void pg_probes_unregister(void);

#endif
