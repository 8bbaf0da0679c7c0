/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_PATH_H
#define PG_REGION_PATH_H

#include "core/event.h"
#include "core/task.h"

struct pg_path {
	u16 size; /* of the names, each with its NUL */
	u16 last; /* where the last begins, if another could fold into it; else U16_MAX */
	u8 levels;
	u8 flags; /* PERFGATE_LABEL_* */
	u8 levels_before[PERFGATE_MARKER_SLOTS + 1]; /* each slot that is in use */
	u64 zeros; /* a label's padding */
	struct perfgate_call call; /* with PERFGATE_LABEL_TIMED */
	char names[PG_PATH_SIZE + PERFGATE_MAX_NAME + 1]; /* with room to read one more */
};

struct pg_path *pg_path_get(void);
void pg_path_put(void);
void pg_path_read(struct pg_path *path, struct pg_session *session, struct pg_task *t,
		  const struct pg_event *weak);
void pg_path_read_with_functions(struct pg_path *path, struct pg_session *session,
				 struct pg_task *t);
int pg_path_peek_name(char *name, unsigned long address);
bool pg_path_may_read_current(struct pg_session *session);
void pg_path_count_flags(const struct pg_path *path, struct pg_session *session);
void pg_path_freeze(struct pg_path *path, struct pg_marker *marker, union pg_extent extent);
void pg_path_bring_in(struct pg_marker *marker);
bool pg_cred_is_within(const struct cred *cred, const struct cred *bounds);
int pg_paths_init(void);
void pg_paths_exit(void);

#endif
