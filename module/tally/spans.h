/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_SPANS_H
#define PG_TALLY_SPANS_H

#include "core/task.h"

void pg_spans_begin(struct pg_task *t, struct perfgate_span_data *span);
void pg_spans_end(struct pg_task *t, struct perfgate_span_data *span, unsigned long address);

#endif
