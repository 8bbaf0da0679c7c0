/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_TEXT_H
#define PG_REGION_TEXT_H

#include "core/marker.h"

/* The first fields of a struct perfgate_span_data. */
struct pg_span_head {
	u64 check, inside, name, key;
	u32 state, pid;
	u64 begun_ns;
	struct perfgate_span_call call;
};

struct pg_path {
	u16 size; /* of the names, each with its NUL */
	u16 last; /* where the last begins, if another could fold into it; else U16_MAX */
	u8 levels;
	u8 flags; /* PERFGATE_LABEL_* */
	bool in_span; /* it begins with a span's */
	u8 levels_before[PERFGATE_MARKER_SLOTS + 1]; /* each slot that is in use */
	struct pg_span_head span; /* if it is in one */
	const struct perfgate_note *note; /* with PERFGATE_LABEL_NOTE */
	/* Where a label's padding and further parts are put together. */
	char lead_in[sizeof(u64) + sizeof(struct perfgate_note) +
		     sizeof(struct perfgate_span_call)];
	struct perfgate_call call; /* with PERFGATE_LABEL_TIMED */
	char names[PG_PATH_SIZE + PERFGATE_MAX_NAME + 1]; /* with room to read one more */
};

static inline void pg_path_clear(struct pg_path *path)
{
	path->size = 0;
	path->last = U16_MAX;
	path->levels = 0;
	path->flags = 0;
	path->in_span = false;
}

struct pg_path *pg_path_get(void);
void pg_path_put(void);
void pg_path_add(struct pg_path *path, const char *name, size_t length);
void pg_path_add_from_user(struct pg_path *path, u64 address, bool readable);
void pg_path_shorten(struct pg_path *path, size_t room);
int pg_path_peek_name(char *name, unsigned long address);
void pg_path_touch_name(u64 address);
int pg_paths_init(void);
void pg_paths_exit(void);

#endif
