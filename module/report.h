/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REPORT_H
#define PG_REPORT_H

#include "event.h"

void pg_report_add_event(struct pg_totals *totals, struct pg_event *weak);
void pg_report_stats(struct pg_session *session, struct perfgate_stats *out);
void pg_report_openers(struct pg_session *session, struct perfgate_openers *out);

#endif
