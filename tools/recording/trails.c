// SPDX-License-Identifier: MIT
/* Reads a thread's log of long stretches, to tell where it was at a time. The thread goes on meanwhile. */
#include <string.h>
#include <sys/param.h>

#include "recording/memory.h"
#include "recording/trails.h"
#include "util/containers.h"

#define TRIES 100

struct trail *trail_new(struct thread *thread, struct trail *older)
{
	struct trail *trail = allocated(calloc(1, sizeof(*trail)));

	trail->thread = thread;
	trail->older = older;
	return trail;
}

static struct path *path_of(struct node *node, unsigned int levels_left)
{
	struct path *path = node->path ? paths_with_id(node->path) : NULL;
	char name[NAME_BYTES] = { 0 };

	if (path || !node->outer || !levels_left)
		return path ?: empty_path;
	memcpy(name, node->name, strnlen(node->name, PERFGATE_MAX_NAME));
	path = path_of(arena_at(arena, node->outer), levels_left - 1);
	if (!path->levels || !equal(path->name, name))
		path = paths_inside(path, name, node->is_cut);
	node->path = path->id;
	return path;
}

struct path *trail_path_at(uint32_t place)
{
	return path_of(arena_at(arena, place), MOST_LEVELS);
}

static struct log_page *page_at(const struct trail *trail, ptrdiff_t index)
{
	return arena_at(arena, trail->pages[index]);
}

static uint32_t count_of(const struct log_page *page)
{
	uint32_t count = SHARED_LOAD(page->count);

	return MIN(count, LOG_ENTRIES);
}

static void find_new_pages(struct trail *trail)
{
	while (arrlen(trail->pages) < MOST_PAGES) {
		arena_ref next =
			arrlen(trail->pages) ?
				SHARED_LOAD(page_at(trail, arrlen(trail->pages) - 1)->next) :
				SHARED_LOAD(trail->thread->first_log);

		if (!next)
			break;
		arrput(trail->pages, next);
	}
}

/* All pages but the last are full. */
static size_t count_entries(struct trail *trail)
{
	find_new_pages(trail);
	if (!arrlen(trail->pages))
		return 0;
	return (arrlen(trail->pages) - 1) * LOG_ENTRIES +
	       count_of(page_at(trail, arrlen(trail->pages) - 1));
}

static const struct log_entry *entry_at(const struct trail *trail, size_t index)
{
	return &page_at(trail, (ptrdiff_t)(index / LOG_ENTRIES))->entries[index % LOG_ENTRIES];
}

static size_t count_ended(const struct trail *trail, size_t high, uint64_t time_ns)
{
	size_t low = 0;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (entry_at(trail, middle)->end_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* The first stretch that ended after the time, or NULL. */
static const struct log_entry *stretch_after(struct trail *trail, uint64_t time_ns)
{
	size_t end = count_entries(trail);

	for (size_t i = count_ended(trail, end, time_ns); i < end; i++) {
		if (entry_at(trail, i)->kind <= LOG_LEAF)
			return entry_at(trail, i);
	}
	return NULL;
}

/* A thread logs a stretch before it begins the next, so the present one is read first. */
uint32_t trail_place_at(struct trail *trail, uint64_t time_ns)
{
	const struct thread *thread = trail->thread;
	const struct log_entry *entry;
	uint32_t changes, place;
	uint64_t since_ns;
	int tries = TRIES;

	do {
		changes = SHARED_LOAD(thread->changes);
		place = SHARED_LOAD(thread->place);
		since_ns = SHARED_LOAD(thread->since_ns);
	} while (since_ns <= time_ns && (changes % 2 || changes != SHARED_LOAD(thread->changes)) &&
		 --tries);
	if (since_ns <= time_ns)
		return place;
	entry = stretch_after(trail, time_ns);
	return entry && entry->start_ns <= time_ns ? entry->place : 0;
}

struct spot trail_look_up(struct trail *trail, uint64_t time_ns)
{
	uint32_t place = trail_place_at(trail, time_ns);

	return (struct spot){ place ? trail_path_at(place) : unknown_path, place & PLACE_FLAGS };
}

/* In the middle of a boundary, the levels are still those from before it. */
struct log_entry *trail_open_levels(const struct trail *trail, uint64_t begun_ns,
				    uint64_t *until_ns)
{
	const struct thread *thread = trail->thread;
	struct log_entry *levels = NULL;
	uint32_t changes, depth;
	int tries = TRIES;

	do {
		changes = SHARED_LOAD(thread->changes);
		*until_ns = SHARED_LOAD(thread->since_ns) - changes % 2;
		depth = SHARED_LOAD(thread->depth);
		arrfree(levels);
		for (size_t i = 1; i <= MIN(depth, MOST_LEVELS); i++) {
			struct level level = thread->levels[i];

			if (level.start_ns > begun_ns)
				break;
			arrput(levels,
			       ((struct log_entry){ level.start_ns, 0, level.place,
						    level.is_entry ? LOG_STAY : LOG_LEVEL }));
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while ((changes % 2 || changes != SHARED_LOAD(thread->changes)) && --tries);
	return levels;
}

struct log_entry *trail_ended_levels(struct trail *trail, uint64_t begun_ns, uint64_t after_ns,
				     uint64_t until_ns)
{
	size_t end = count_ended(trail, count_entries(trail), until_ns);
	struct log_entry *levels = NULL;

	for (size_t i = count_ended(trail, end, after_ns); i < end && arrlen(levels) < MOST_LEVELS;
	     i++) {
		struct log_entry entry = *entry_at(trail, i);

		if (entry.kind != LOG_STRETCH && entry.start_ns <= begun_ns)
			arrput(levels, entry);
	}
	return levels;
}

void trail_pass(struct trail *trail, uint64_t time_ns, call_visitor *visit, void *context)
{
	ptrdiff_t done = 0;

	find_new_pages(trail);
	for (; done < arrlen(trail->pages); done++, trail->passed = 0) {
		const struct log_page *page = page_at(trail, done);
		uint32_t count = count_of(page);

		if (!visit && count && page->entries[count - 1].end_ns <= time_ns)
			trail->passed = count;
		for (; trail->passed < count && page->entries[trail->passed].end_ns <= time_ns;
		     trail->passed++) {
			uint8_t kind = page->entries[trail->passed].kind;

			if (visit && (kind == LOG_LEAF || kind == LOG_CALL))
				visit(context, &page->entries[trail->passed]);
		}
		if (trail->passed < count || done == arrlen(trail->pages) - 1)
			break;
		arena_free_page(arena, trail->pages[done]);
	}
	if (done)
		arrdeln(trail->pages, 0, done);
	span_log_pass(&trail->spans, time_ns);
}

void trail_free(struct trail *trail, bool is_dead)
{
	arena_ref page = trail->thread->pages;

	span_log_free(&trail->spans, trail->thread, is_dead || trail->is_past);
	if (is_dead || trail->is_past) {
		find_new_pages(trail);
		for_each(each, trail->pages)
			arena_free_page(arena, *each);
		for (size_t left = MOST_PAGES; page && left--;) {
			arena_ref next = *(arena_ref *)arena_at(arena, page);

			arena_free_page(arena, page);
			page = next;
		}
		arena_free_page(arena, arena_ref_of(arena, trail->thread));
	}
	arrfree(trail->pages);
	free(trail);
}
