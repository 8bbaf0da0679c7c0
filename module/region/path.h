/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_PATH_H
#define PG_REGION_PATH_H

#include "core/event.h"
#include "core/task.h"
#include "region/text.h"

struct pg_slots {
	unsigned int first, end;
};

void pg_path_read(struct pg_path *path, struct pg_session *session, struct pg_task *t,
		  const struct pg_event *weak);
void pg_path_read_with_functions(struct pg_path *path, struct pg_session *session,
				 struct pg_task *t);
void pg_path_read_slots(struct pg_path *path, struct pg_session *session, struct pg_task *t,
			const struct pg_slots *slots);
void pg_path_read_inherited(struct pg_path *path, struct pg_session *session, struct pg_task *t);
void pg_path_read_for_program(struct pg_path *path, struct pg_task *t, bool with_borrowed);
bool pg_path_may_read_current(struct pg_session *session);
void pg_path_count_flags(const struct pg_path *path, struct pg_session *session);
void pg_path_freeze(struct pg_path *path, struct pg_marker *marker, union pg_extent extent);
void pg_path_bring_in(struct pg_marker *marker);
bool pg_cred_is_within(const struct cred *cred, const struct cred *bounds);

#endif
