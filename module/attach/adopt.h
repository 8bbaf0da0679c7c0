/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_ATTACH_ADOPT_H
#define PG_ATTACH_ADOPT_H

#include "core/task.h"

int pg_adopt_request(struct file *file, bool descendants);
void pg_adopt_inherit(struct pg_process *process, struct pg_process *parent);
struct file *pg_adopt_end(struct pg_process *process);
void pg_adopt_note_death(void);
void pg_adopt_opening(void);
void pg_adopt_returned_event(struct pg_task *t);

#endif
