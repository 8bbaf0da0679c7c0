/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_SPAN_ENDS_H
#define PG_REGION_SPAN_ENDS_H

#include "core/task.h"

int pg_span_begin(struct pg_task *t, struct perfgate_span_data *span, unsigned long address);
int pg_span_hand_back(const struct perfgate_span_data *span, unsigned long address);
int pg_span_end(struct pg_task *t, struct perfgate_span_data *span, unsigned long address);

#endif
