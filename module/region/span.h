/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_REGION_SPAN_H
#define PG_REGION_SPAN_H

#include "region/text.h"

static inline bool pg_span_is_in_slot(u64 slot)
{
	return (slot & PERFGATE_MARKER_IN_SPAN) == PERFGATE_MARKER_IN_SPAN;
}

static inline unsigned long pg_span_address(u64 slot)
{
	return slot & ~(PERFGATE_MARKER_IN_SPAN | 1);
}

/* The slot of a thread that has ended the span itself. */
static inline u64 pg_span_ended_slot(unsigned long address)
{
	return address | PERFGATE_MARKER_IN_SPAN | 1;
}

bool pg_span_peek(struct pg_span_head *head, const struct pg_marker *marker, u64 slot);
void pg_span_read(struct pg_path *path, const struct pg_marker *marker, u64 slot, bool readable);
bool pg_span_read_copy(struct pg_path *path, const struct perfgate_span_data *span);
void pg_span_set_path(struct perfgate_span_data *span, const struct pg_path *path);

#endif
