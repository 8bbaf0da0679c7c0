/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_DEATHS_H
#define PG_GATE_DEATHS_H

#include <linux/sched/signal.h>

#include "core/session.h"

/* For a task that has just begun to exit. */
static inline bool pg_process_is_ending(void)
{
	return (READ_ONCE(current->signal->flags) & SIGNAL_GROUP_EXIT) ||
	       atomic_read(&current->signal->live) == 1;
}

void pg_deaths_exit(long code);
void pg_deaths_report(struct pg_session *session, struct perfgate_stats *out);

#endif
