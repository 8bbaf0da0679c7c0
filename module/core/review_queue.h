/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_REVIEW_QUEUE_H
#define PG_CORE_REVIEW_QUEUE_H

#include "core/event.h"
#include "core/task.h"

bool pg_review_queue_add(struct pg_event *weak);
void pg_review_queue_closing(struct file *file);
struct pg_event *pg_review_queue_take(struct pg_task *t);
void pg_review_queue_clear(struct pg_task *t);

#endif
