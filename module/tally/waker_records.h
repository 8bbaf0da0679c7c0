/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_WAKER_RECORDS_H
#define PG_TALLY_WAKER_RECORDS_H

#include "region/path.h"
#include "tally/store.h"

/* As pg_label_output(), for any record of the ledger's. That of a wait gains its wakers. */
void pg_waker_records_output(struct perf_event *helper, struct perf_sample_data *data,
			     struct pt_regs *regs, struct pg_path *path, struct pg_ledger *ledger);

/* In the waker. */
void pg_waker_records_write_wakeup(struct pg_ledger *woken, const struct perfgate_waker *waker);

#endif
