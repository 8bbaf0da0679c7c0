/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_LEFT_OPEN_H
#define PG_REGION_LEFT_OPEN_H

#include "core/session.h"

void pg_left_open_exit(long code);
void pg_left_open_report(struct pg_session *session, struct perfgate_stats *out);

#endif
