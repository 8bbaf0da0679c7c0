// SPDX-License-Identifier: MIT
/* Puts the entries of all rings into one order. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "userspace/queue.h"
#include "util/util.h"

struct place {
	uint64_t time_ns;
	size_t index;
};

static struct place *places;
static struct journal_entry *entries;
static size_t count, room;
static uint64_t released_ns;

uint64_t queue_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

/*
 * One that comes too late for its time was still being written then, so its thread was in the marker.
 * A program can write to its ring at any moment, so the size is read once.
 */
void queue_add(const struct journal_entry *entry, uint32_t tid)
{
	struct journal_entry *copy;

	if (count == room) {
		room = 2 * room + 64;
		entries = allocated(reallocarray(entries, room, sizeof(*entries)));
		places = allocated(reallocarray(places, room, sizeof(*places)));
	}
	copy = memcpy(&entries[count++], entry, ENTRY_HEAD);
	copy->size = MIN(copy->size, sizeof(copy->data));
	memcpy(copy->data, entry->data, copy->size);
	copy->time_ns = MAX(copy->time_ns, released_ns);
	copy->tid = tid;
}

static int compare_places(const void *a, const void *b)
{
	const struct place *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return left->index < right->index ? -1 : 1;
}

void queue_release(uint64_t until_ns, void (*take)(const struct journal_entry *entry))
{
	size_t due = 0, kept = 0;
	bool sorted = true;

	for (size_t i = 0; i < count; i++) {
		if (entries[i].time_ns > until_ns)
			continue;
		sorted &= !due || places[due - 1].time_ns <= entries[i].time_ns;
		places[due++] = (struct place){ entries[i].time_ns, i };
	}
	if (!sorted)
		qsort(places, due, sizeof(*places), compare_places);
	for (size_t i = 0; i < due; i++)
		take(&entries[places[i].index]);
	for (size_t i = 0; due < count && i < count; i++) {
		if (entries[i].time_ns > until_ns)
			entries[kept++] = entries[i];
	}
	count = kept;
	released_ns = until_ns;
}

void queue_free(void)
{
	free(entries);
	free(places);
}
