/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SPAN_CALLS_H
#define PG_SPAN_CALLS_H

#include "core/task.h"

void pg_span_call(struct pg_task *t);

#endif
