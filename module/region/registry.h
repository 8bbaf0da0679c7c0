/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_REGISTRY_H
#define PG_REGION_REGISTRY_H

#include "core/task.h"

void pg_registry_count_miss(struct pg_task *t);
bool pg_registry_marker_call(struct pg_task *t);
void pg_registry_fork(struct pg_task *t, struct pg_task *maker, u64 clone_flags);
void pg_registry_inherit(struct pg_task *t);
void pg_registry_before_exec(void);
unsigned long pg_registry_exec(struct pg_task *t);
unsigned long pg_registry_exit(struct pg_task *t);
void pg_registry_free(struct pg_task *t);

#endif
