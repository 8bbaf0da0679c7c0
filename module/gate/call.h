/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_CALL_H
#define PG_GATE_CALL_H

#include "core/task.h"

int pg_call_enable(void);
int pg_call_disable(void);
void pg_call_forget_history(struct pg_task *t);

#endif
