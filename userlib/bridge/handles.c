// SPDX-License-Identifier: MIT
/* A table that only grows. It has no lock, which a fork could leave held. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "handles.h"

#define BUCKETS 16384

struct entry {
	struct entry *next;
	const struct handles *type;
	max_align_t handle[]; /* and then its text */
};

static struct bucket {
	struct entry *_Atomic first;
} buckets[BUCKETS];

static size_t bucket_of(const char *text)
{
	size_t hash = 0;

	while (*text)
		hash = hash * 31 + (unsigned char)*text++;
	return hash % BUCKETS;
}

static char *text_of(struct entry *entry)
{
	return (char *)entry->handle + entry->type->size;
}

static struct entry *new_entry(const struct handles *type, const char *text)
{
	size_t size = strlen(text) + 1;
	struct entry *entry = calloc(1, sizeof(*entry) + type->size + size);

	if (!entry)
		return NULL;
	entry->type = type;
	memcpy(text_of(entry), text, size);
	if (type->fill)
		type->fill(entry->handle, text_of(entry));
	return entry;
}

static void *search(struct entry *entry, const struct handles *type, const char *text)
{
	while (entry && (entry->type != type || strcmp(text_of(entry), text) != 0))
		entry = entry->next;
	return entry ? entry->handle : NULL;
}

void *handle_find(const struct handles *type, const char *text)
{
	return search(buckets[bucket_of(text)].first, type, text);
}

void *handle_for(const struct handles *type, const char *text)
{
	struct bucket *bucket = &buckets[bucket_of(text ?: "")];
	struct entry *first = bucket->first, *made = NULL;

	if (!text)
		return NULL;
	do {
		void *handle = search(first, type, text);

		if (handle) {
			free(made);
			return handle;
		}
		made = made ?: new_entry(type, text);
		if (!made)
			return NULL;
		made->next = first;
	} while (!atomic_compare_exchange_strong(&bucket->first, &first, made));
	return made->handle;
}

const char *handle_text(const char *text)
{
	static const struct handles texts;

	return handle_for(&texts, text);
}
