/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_MISUSE_H
#define PG_REGION_MISUSE_H

#include "core/session.h"
#include "core/task.h"

void pg_misuse_note_span(struct pg_task *t);
void pg_misuse_note_overtaken(struct pg_task *t, unsigned long address);
void pg_misuse_report(struct pg_session *session, struct perfgate_stats *out);

#endif
