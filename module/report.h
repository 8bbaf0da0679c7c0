/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REPORT_H
#define PG_REPORT_H

#include "core/session.h"

void pg_report_stats(struct pg_session *session, struct perfgate_stats *out);

#endif
