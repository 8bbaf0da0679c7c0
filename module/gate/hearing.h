/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_HEARING_H
#define PG_GATE_HEARING_H

#include "core/watch.h"

/* Whether the session has any use for a span's path. */
static inline bool pg_hears_spans(struct pg_session *session)
{
	return (READ_ONCE(session->settings.sampling) & PERFGATE_SAMPLING_LABEL) ||
	       session->settings.nr_selected || READ_ONCE(session->tallies);
}

void pg_hearing_update(struct pg_task *t);
void pg_hearing_update_cpu_wide(struct pg_session *session);
void pg_hearing_end(struct pg_session *session);

#endif
