/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SWITCH_OWN_COPIES_H
#define PG_SWITCH_OWN_COPIES_H

#include "core/task.h"

void pg_own_copies_match(struct pg_task *t, unsigned long todo);

#endif
