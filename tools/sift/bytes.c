// SPDX-License-Identifier: MIT
/* Writing and reading binary records in memory. */
#include <stdlib.h>
#include <string.h>

#include "sift/bytes.h"
#include "util/util.h"

void *bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	if (bytes->size + size >= bytes->room) {
		bytes->room = 2 * (bytes->size + size) + 1;
		bytes->data = allocated(realloc(bytes->data, bytes->room));
	}
	bytes->size += size;
	if (!data)
		return memset(bytes->data + bytes->size - size, 0, size);
	return memcpy(bytes->data + bytes->size - size, data, size);
}

void bytes_add_u32(struct bytes *bytes, uint32_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_add_u64(struct bytes *bytes, uint64_t value)
{
	bytes_add(bytes, &value, sizeof(value));
}

void bytes_drop_front(struct bytes *bytes, size_t size)
{
	bytes->size -= size;
	if (size)
		memmove(bytes->data, bytes->data + size, bytes->size);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ 0 };
}

size_t bytes_begin_record(struct bytes *bytes, uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { .type = type, .misc = misc };

	bytes_add(bytes, &header, sizeof(header));
	return bytes->size - sizeof(header);
}

void bytes_end_record(struct bytes *bytes, size_t start)
{
	uint16_t size;

	bytes_add(bytes, NULL, (start - bytes->size) % sizeof(uint64_t));
	size = bytes->size - start;
	memcpy(bytes->data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

struct cursor cursor_of(const void *data, size_t size)
{
	return (struct cursor){ .at = data, .end = size ? (const char *)data + size : data };
}

const char *cursor_take(struct cursor *cursor, uint64_t count, size_t size)
{
	size_t total;

	cursor->overrun |= __builtin_mul_overflow(count, size, &total) ||
			   total > (size_t)(cursor->end - cursor->at);
	if (cursor->overrun)
		return NULL;
	cursor->at += total;
	return cursor->at - total;
}

uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value = 0;
	const char *place = cursor_take(cursor, 1, sizeof(value));

	if (place)
		memcpy(&value, place, sizeof(value));
	return value;
}

uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value = 0;
	const char *place = cursor_take(cursor, 1, sizeof(value));

	if (place)
		memcpy(&value, place, sizeof(value));
	return value;
}

struct perf_event_header record_head(struct cursor record)
{
	struct perf_event_header head;

	memcpy(&head, record.at, sizeof(head));
	return head;
}

struct cursor record_body(struct cursor record)
{
	record.at += sizeof(struct perf_event_header);
	return record;
}

bool record_next(struct cursor *records, struct cursor *record)
{
	if (records->at == records->end)
		return false;
	*record = cursor_of(records->at, record_head(*records).size);
	records->at = record->end;
	return true;
}
