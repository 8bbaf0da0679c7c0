/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_OPEN_CALLS_H
#define PG_TALLY_OPEN_CALLS_H

#include "tally/store.h"

int pg_open_calls_next(struct pg_session *session, struct perfgate_open_calls *out);

#endif
