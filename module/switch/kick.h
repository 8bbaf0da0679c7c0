/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SWITCH_KICK_H
#define PG_SWITCH_KICK_H

#include "core/task.h"

void pg_kick(struct pg_task *t, unsigned long todo);

#endif
