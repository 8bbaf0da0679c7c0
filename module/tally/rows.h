/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_ROWS_H
#define PG_TALLY_ROWS_H

#include "tally/store.h"

int pg_rows_get_counter(struct pg_session *session, struct perfgate_counter *out);
int pg_rows_get_path(struct pg_session *session, struct perfgate_path *out);
int pg_rows_next(struct pg_session *session, struct perfgate_row *out);

#endif
