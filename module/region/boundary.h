/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_BOUNDARY_H
#define PG_REGION_BOUNDARY_H

#include "core/task.h"

unsigned long pg_boundary(struct pg_task *t);
void pg_boundary_rejoin(struct pg_task *t);

#endif
