/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_WITHHELD_H
#define PG_TALLY_WITHHELD_H

#include "tally/store.h"

void pg_withheld_end_span(struct pg_ledger *ledger, struct pg_row *row,
			  struct perfgate_span_data *span, u64 length);
void pg_withheld_exit(void);

#endif
