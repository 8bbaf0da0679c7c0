/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_SWEEP_H
#define PG_ATTACH_SWEEP_H

#include "core/session.h"

void pg_sweep_now(struct pg_session *session);
void pg_sweep_start(struct pg_session *session);
void pg_sweep_init(struct pg_session *session);
void pg_sweep_stop(struct pg_session *session);

#endif
