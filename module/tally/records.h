/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_RECORDS_H
#define PG_TALLY_RECORDS_H

#include "region/path.h"
#include "tally/store.h"

struct perf_event *pg_records_helper(struct pg_ledger *ledger);
void pg_records_time_sample(struct pg_session *session, struct pg_task *t, struct pg_path *path);
bool pg_records_take_hit(struct pg_tallies *tallies, const struct perfgate_span_data *span);
void pg_records_end_call(struct pg_ledger *ledger, struct pg_ledger_level *level, u64 length);
void pg_records_end_span(struct pg_ledger *ledger, const struct pg_span_end *end);
void pg_records_write_wait(struct perf_event *helper);

#endif
