/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_KICK_H
#define PG_KICK_H

#include "task.h"

void pg_kick(struct pg_task *t, unsigned long todo);

#endif
