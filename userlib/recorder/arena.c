// SPDX-License-Identifier: MIT
/* Shares the arena out with no lock and no system call. It is built into the recorder and into perfgate. */
#include "arena.h"

#define ONE_CHANGE (1ULL << 32)

static uint64_t changed(uint64_t list, arena_ref first)
{
	return (list & -ONE_CHANGE) + ONE_CHANGE + first;
}

arena_ref arena_take_page(struct arena *arena)
{
	uint64_t list = SHARED_LOAD(arena->free_pages);
	uint32_t used;

	while ((arena_ref)list) {
		arena_ref *next = arena_at(arena, list);

		if (__atomic_compare_exchange_n(&arena->free_pages, &list,
						changed(list, SHARED_LOAD(*next)), true,
						__ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE))
			return list;
	}
	for (used = SHARED_LOAD(arena->used_bytes); used < ARENA_BYTES;) {
		if (__atomic_compare_exchange_n(&arena->used_bytes, &used, used + ARENA_PAGE, true,
						__ATOMIC_RELAXED, __ATOMIC_RELAXED))
			return used;
	}
	return 0;
}

void arena_free_page(struct arena *arena, arena_ref page)
{
	uint64_t list = SHARED_LOAD(arena->free_pages);
	arena_ref *next = arena_at(arena, page);

	do {
		SHARED_STORE(*next, (arena_ref)list);
	} while (!__atomic_compare_exchange_n(&arena->free_pages, &list, changed(list, page), true,
					      __ATOMIC_RELEASE, __ATOMIC_RELAXED));
}

arena_ref arena_allocate(struct arena *arena, struct thread *thread, size_t size)
{
	arena_ref part;

	size = (size + 7) & ~7UL;
	if (size > thread->spare_bytes) {
		arena_ref page = arena_take_page(arena);

		if (!page)
			return 0;
		*(arena_ref *)arena_at(arena, page) = thread->pages;
		thread->pages = page;
		thread->spare = page + 8;
		thread->spare_bytes = ARENA_PAGE - 8;
	}
	part = thread->spare;
	thread->spare += size;
	thread->spare_bytes -= size;
	thread->is_disturbed = true;
	__builtin_memset(arena_at(arena, part), 0, size);
	return part;
}

struct thread *arena_new_thread(struct arena *arena, uint32_t tid, uint64_t now_ns)
{
	arena_ref page = arena_take_page(arena), root;
	struct thread *thread = arena_at(arena, page);

	if (!page)
		return NULL;
	__builtin_memset(thread, 0, sizeof(*thread));
	root = arena_allocate(arena, thread, sizeof(struct node) + 1);
	if (!root) {
		arena_free_page(arena, page);
		return NULL;
	}
	((struct node *)arena_at(arena, root))->is_selected = !arena->nr_selected;
	thread->nodes = thread->place = thread->levels[0].place = root;
	thread->tid = tid;
	thread->made_ns = thread->since_ns = now_ns;
	thread->names_measure = arena->names_measure;
	thread->least_stretch_ns = LEAST_STRETCH_NS;
	SHARED_STORE(arena->has_threads, true);
	return thread;
}
