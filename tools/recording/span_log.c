// SPDX-License-Identifier: MIT
/* Reads a thread's log of the spans that it was in, and of those that it ended. The thread goes on meanwhile. */
#include <string.h>
#include <sys/param.h>

#include "recording/memory.h"
#include "recording/span_log.h"
#include "util/containers.h"

#define TRIES 100
/* Only a log that the program has bent into a ring has more. */
#define MOST_ENTRIES (ARENA_BYTES / sizeof(struct span_entry))

static void read_page(struct span_log *log, const struct span_page *page)
{
	uint32_t used = SHARED_LOAD(page->used);
	struct span_entry entry;

	for (; log->read + sizeof(entry) <= MIN(used, sizeof(page->bytes));
	     log->read += span_entry_size(&entry)) {
		const char *note = page->bytes + log->read + sizeof(entry);
		size_t size;

		memcpy(&entry, page->bytes + log->read, sizeof(entry));
		size = MIN(entry.note_size, PERFGATE_MAX_NAME);
		if (entry.call.has_ended && entry.place)
			arrput(log->ends,
			       ((struct ended_span){ entry, size ? allocated(strndup(note, size)) :
								   NULL }));
		else
			arrput(log->stays, entry);
	}
}

void span_log_read(struct span_log *log, const struct thread *thread)
{
	arena_ref spans = SHARED_LOAD(thread->spans);

	if (!log->page && spans)
		log->page = SHARED_LOAD(((struct thread_spans *)arena_at(arena, spans))->first_log);
	for (size_t left = MOST_PAGES;
	     log->page && left-- && arrlenu(log->stays) + arrlenu(log->ends) < MOST_ENTRIES;) {
		const struct span_page *page = arena_at(arena, log->page);
		arena_ref next = SHARED_LOAD(page->next);

		read_page(log, page);
		if (!next)
			break;
		arena_free_page(arena, log->page);
		log->page = next;
		log->read = 0;
	}
}

/* How many had ended by the time. */
static size_t stays_until(const struct span_log *log, uint64_t time_ns)
{
	size_t low = 0, high = arrlenu(log->stays);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (log->stays[middle].end_ns > time_ns)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* A thread logs a stay before it begins the next, so the present one is read first. */
static bool look_at_present(const struct thread *thread, uint64_t time_ns,
			    struct perfgate_span_call *call)
{
	const struct thread_spans *spans = arena_at(arena, thread->spans);
	uint32_t changes, depth;
	int tries = TRIES;

	do {
		changes = SHARED_LOAD(thread->changes);
		depth = SHARED_LOAD(spans->depth);
		*call = depth - 1 < MOST_ENTERED ? spans->entered[depth - 1] :
						   (struct perfgate_span_call){ 0 };
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (SHARED_LOAD(spans->since_ns) > time_ns)
			return false;
	} while ((changes % 2 || changes != SHARED_LOAD(thread->changes)) && --tries);
	return true;
}

struct perfgate_span_call span_log_look_up(struct span_log *log, const struct thread *thread,
					   uint64_t time_ns)
{
	struct perfgate_span_call call = { 0 };
	size_t index;

	if (!SHARED_LOAD(thread->spans))
		return call;
	if (!arrlen(log->stays) || arrlast(log->stays).end_ns <= time_ns) {
		if (look_at_present(thread, time_ns, &call))
			return call;
		span_log_read(log, thread);
	}
	index = stays_until(log, time_ns);
	return index < arrlenu(log->stays) && log->stays[index].start_ns <= time_ns ?
		       log->stays[index].call :
		       (struct perfgate_span_call){ 0 };
}

void span_log_pass(struct span_log *log, uint64_t time_ns)
{
	size_t count = stays_until(log, time_ns);

	if (count)
		arrdeln(log->stays, 0, count);
}

void span_log_free(struct span_log *log, const struct thread *thread, bool is_dead)
{
	span_log_read(log, thread);
	if (is_dead && log->page)
		arena_free_page(arena, log->page);
	for_each(end, log->ends)
		free(end->note);
	arrfree(log->ends);
	arrfree(log->stays);
}
