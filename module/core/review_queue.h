/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_REVIEW_QUEUE_H
#define PG_CORE_REVIEW_QUEUE_H

#include "core/event.h"
#include "core/task.h"

void pg_review_queue_add(struct pg_event *weak);
/* Runs in a probe for every descriptor that is closed on the machine. Needs RCU. */
void pg_review_queue_closing(struct file *file);
/* The caller gets the queue's reference. */
struct pg_event *pg_review_queue_take(struct pg_task *t);
void pg_review_queue_clear(struct pg_task *t);

#endif
