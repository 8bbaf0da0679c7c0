/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_BYTES_H
#define TOOLS_SIFT_BYTES_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A buffer that grows. One that is all zeros is empty. */
struct bytes {
	char *data;
	size_t size, room;
};

/* Adds zeros if data is NULL. Returns where they now are. */
void *bytes_add(struct bytes *bytes, const void *data, size_t size);
void bytes_add_u32(struct bytes *bytes, uint32_t value);
void bytes_add_u64(struct bytes *bytes, uint64_t value);
void bytes_drop_front(struct bytes *bytes, size_t size);
void bytes_free(struct bytes *bytes);

/* Adds a record's header and returns its offset, which the second takes to pad it and set its size. */
size_t bytes_begin_record(struct bytes *bytes, uint32_t type, uint16_t misc);
void bytes_end_record(struct bytes *bytes, size_t start);

/* Reads memory of any alignment. Past the end it gives zeros and NULL, and sets overrun. */
struct cursor {
	const char *at, *end;
	bool overrun;
};

struct cursor cursor_of(const void *data, size_t size);
const char *cursor_take(struct cursor *cursor, uint64_t count, size_t size);
uint32_t cursor_u32(struct cursor *cursor);
uint64_t cursor_u64(struct cursor *cursor);

/* These are for records that are known to be whole. */
struct perf_event_header record_head(struct cursor record);
struct cursor record_body(struct cursor record);
bool record_next(struct cursor *records, struct cursor *record);

#endif
