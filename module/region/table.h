/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_TABLE_H
#define PG_REGION_TABLE_H

#include "core/event.h"

int pg_table_add_selected(struct pg_session *session, const char *text);
int pg_table_add_function(struct pg_session *session, const char *text);
void pg_table_name_trigger(struct pg_event *trigger, u8 function, u32 note_offset);
const struct pg_name *pg_table_function(struct pg_session *session, u8 function);
bool pg_table_selects(struct pg_session *session, const char *names, size_t size);

#endif
