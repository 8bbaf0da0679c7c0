/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_LIFETIME_H
#define PG_ATTACH_LIFETIME_H

#include "core/session.h"

struct pg_session *pg_lifetime_begin(void);
void pg_lifetime_end(struct pg_session *session);

#endif
