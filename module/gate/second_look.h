/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_SECOND_LOOK_H
#define PG_GATE_SECOND_LOOK_H

#include "core/task.h"

void pg_second_look_ask(struct pg_marker *marker);
void pg_second_look_after_boundary(struct pg_task *t);

#endif
