/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_CPU_WIDE_H
#define PG_GATE_CPU_WIDE_H

#include "core/event.h"

/* Those that have had filtered CPU-wide events. */
extern struct list_head pg_cpu_wide_sessions;

void pg_cpu_wide_remove_session(struct pg_session *session);
void pg_cpu_wide_update(struct pg_event *weak, enum pg_mode old, enum pg_mode mode);
bool pg_cpu_wide_covers_current(struct pg_session *session);

#endif
