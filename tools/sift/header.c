// SPDX-License-Identifier: MIT
/* The events and features of a profile, as a stream brings them and as a file or a stream has them. */
#include <stdlib.h>
#include <string.h>

#include "sift/header.h"
#include "util/containers.h"
#include "util/util.h"

static int compare_ids(const void *a, const void *b)
{
	const struct event_id *first = a, *second = b;

	return (first->id > second->id) - (first->id < second->id);
}

static void add_event(struct perf_header *header, const void *attr, size_t size, struct cursor ids)
{
	struct recorded_event event = { .name = allocated(strdup("unknown")) };
	size_t nr_ids = (ids.end - ids.at) / sizeof(uint64_t);

	memcpy(&event.attr, attr, size < sizeof(event.attr) ? size : sizeof(event.attr));
	event.written_type = event.attr.sample_type;
	bytes_add(&event.whole_attr, attr, size);
	bytes_add(&event.ids, ids.at, nr_ids * sizeof(uint64_t));
	while (nr_ids--)
		arrput(header->ids,
		       ((struct event_id){ cursor_u64(&ids), arrlenu(header->events) }));
	if (header->ids)
		qsort(header->ids, arrlenu(header->ids), sizeof(*header->ids), compare_ids);
	arrput(header->events, event);
}

bool perf_header_take_attr(struct perf_header *header, struct cursor body)
{
	struct cursor peek = body;
	const char *attr;
	uint32_t size;

	cursor_take(&peek, 1, offsetof(struct perf_event_attr, size));
	size = cursor_u32(&peek);
	attr = cursor_take(&body, 1, size);
	if (!attr || size < PERF_ATTR_SIZE_VER0 ||
	    (arrlenu(header->events) && size != header->events->whole_attr.size))
		return false;
	add_event(header, attr, size, body);
	return true;
}

size_t perf_header_add_event(struct perf_header *header, const struct perf_event_attr *attr,
			     const char *name)
{
	uint64_t id = arrlenu(header->ids) ? arrlast(header->ids).id + 1 : 1;
	size_t size = header->events->whole_attr.size, index = arrlenu(header->events);
	struct perf_event_attr *whole = allocated(calloc(1, size + sizeof(*whole)));

	*whole = *attr;
	whole->size = size;
	add_event(header, whole, size, cursor_of(&id, sizeof(id)));
	free(header->events[index].name);
	header->events[index].name = allocated(strdup(name));
	free(whole);
	return index;
}

static void take_names(struct perf_header *header, struct cursor description)
{
	uint32_t count = cursor_u32(&description), attr_size = cursor_u32(&description);

	for (size_t i = 0; i < count && i < arrlenu(header->events); i++) {
		uint32_t nr_ids, size;
		const char *name;

		cursor_take(&description, 1, attr_size);
		nr_ids = cursor_u32(&description);
		size = cursor_u32(&description);
		name = cursor_take(&description, 1, size);
		if (!name)
			return;
		free(header->events[i].name);
		header->events[i].name = allocated(strndup(name, size));
		cursor_take(&description, nr_ids, sizeof(uint64_t));
	}
}

void perf_header_set_feature(struct perf_header *header, size_t feature, const void *data,
			     size_t size)
{
	header->features[feature].size = 0;
	bytes_add(&header->features[feature], data, size);
}

bool perf_header_take_feature(struct perf_header *header, struct cursor body)
{
	uint64_t feature = cursor_u64(&body);

	if (body.overrun || feature >= NR_FEATURES)
		return false;
	if (body.at == body.end)
		header->end_mark = feature;
	else if (feature == FEATURE_EVENT_DESC)
		take_names(header, body);
	else
		perf_header_set_feature(header, feature, body.at, body.end - body.at);
	return true;
}

static void put_attr(struct bytes *out, const struct recorded_event *event)
{
	char *attr = bytes_add(out, event->whole_attr.data, event->whole_attr.size);

	memcpy(attr + offsetof(struct perf_event_attr, sample_type), &event->written_type,
	       sizeof(event->written_type));
}

static void put_string(struct bytes *out, const char *text)
{
	size_t length = strlen(text), size = (length + 8) & ~(size_t)7;

	bytes_add_u32(out, size);
	memcpy(bytes_add(out, NULL, size), text, length);
}

/* The stream's is not the user's, and is cut where it outgrows a record. */
void perf_header_set_command(struct perf_header *header, const struct words *command)
{
	struct bytes *out = &header->features[FEATURE_CMDLINE];

	out->size = 0;
	bytes_add_u32(out, command->count);
	for (size_t i = 0; i < command->count; i++)
		put_string(out, command->list[i]);
}

void perf_header_complete(struct perf_header *header)
{
	struct bytes *out = &header->features[FEATURE_EVENT_DESC];

	bytes_add_u32(out, arrlenu(header->events));
	bytes_add_u32(out, header->events->whole_attr.size);
	for (size_t i = 0; i < arrlenu(header->events); i++) {
		const struct recorded_event *event = &header->events[i];

		put_attr(out, event);
		bytes_add_u32(out, event->ids.size / sizeof(uint64_t));
		put_string(out, event->name);
		bytes_add(out, event->ids.data, event->ids.size);
		if (event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
			perf_header_set_feature(header, FEATURE_BRANCH_STACK, NULL, 0);
	}
}

const struct recorded_event *perf_header_find(const struct perf_header *header, uint64_t id)
{
	const struct event_id *found;

	if (!header->ids)
		return NULL;
	found = bsearch(&(struct event_id){ .id = id }, header->ids, arrlenu(header->ids),
			sizeof(*found), compare_ids);
	return found ? &header->events[found->event] : NULL;
}

/* The features come before the data, so that only their table has to move as that grows. */
void perf_header_for_file(const struct perf_header *header, struct bytes *out,
			  struct file_header *top, struct section *features)
{
	struct section ids = { .offset = sizeof(*top) };

	*top = (struct file_header){ PERF_MAGIC, sizeof(*top),
				     .attr_size = header->events->whole_attr.size + sizeof(ids) };
	bytes_add(out, NULL, sizeof(*top));
	for (size_t i = 0; i < arrlenu(header->events); i++)
		bytes_add(out, header->events[i].ids.data, header->events[i].ids.size);
	top->attrs = (struct section){ out->size, arrlenu(header->events) * top->attr_size };
	for (size_t i = 0; i < arrlenu(header->events); i++) {
		ids = (struct section){ ids.offset + ids.size, header->events[i].ids.size };
		put_attr(out, &header->events[i]);
		bytes_add(out, &ids, sizeof(ids));
	}
	for (size_t i = 0; i < NR_FEATURES; i++) {
		const struct bytes *feature = &header->features[i];

		features[i] = (struct section){ feature->data ? out->size : 0, feature->size };
		bytes_add(out, feature->data, feature->size);
	}
	bytes_add(out, NULL, -out->size % sizeof(uint64_t));
	top->data.offset = out->size;
}

static void put_feature(struct bytes *out, uint64_t feature, const void *data, size_t size)
{
	size_t start = bytes_begin_record(out, RECORD_FEATURE, 0);

	bytes_add_u64(out, feature);
	bytes_add(out, data, size);
	bytes_end_record(out, start);
}

void perf_header_for_stream(const struct perf_header *header, struct bytes *out)
{
	const struct bytes *tracing = &header->features[FEATURE_TRACING_DATA];
	struct stream_header top = { PERF_MAGIC, sizeof(top) };
	size_t start;

	bytes_add(out, &top, sizeof(top));
	for (size_t i = 0; i < arrlenu(header->events); i++) {
		start = bytes_begin_record(out, RECORD_ATTR, 0);
		put_attr(out, &header->events[i]);
		bytes_add(out, header->events[i].ids.data, header->events[i].ids.size);
		bytes_end_record(out, start);
	}
	for (size_t i = FEATURE_TRACING_DATA + 1; i < NR_FEATURES; i++) {
		const struct bytes *feature = &header->features[i];

		if (feature->size && feature->size <= LARGEST_RECORD - 2 * sizeof(uint64_t))
			put_feature(out, i, feature->data, feature->size);
	}
	put_feature(out, header->end_mark, NULL, 0);
	if (!tracing->data)
		return;
	start = bytes_begin_record(out, RECORD_TRACING_DATA, 0);
	bytes_add_u32(out, tracing->size);
	bytes_end_record(out, start);
	bytes_add(out, tracing->data, tracing->size);
}

void perf_header_free(struct perf_header *header)
{
	for (size_t i = 0; i < arrlenu(header->events); i++) {
		bytes_free(&header->events[i].whole_attr);
		bytes_free(&header->events[i].ids);
		free(header->events[i].name);
	}
	for (size_t i = 0; i < NR_FEATURES; i++)
		bytes_free(&header->features[i]);
	arrfree(header->events);
	arrfree(header->ids);
}
