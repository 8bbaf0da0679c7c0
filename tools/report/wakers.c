// SPDX-License-Identifier: MIT
/* Reads who ended a wait. The waker's stack comes before the wait, in a record of the waker's own. */
#include <stdio.h>

#include "report/wakers.h"
#include "util/containers.h"
#include "util/numbering.h"

struct wakeup {
	uint64_t time_ns;
	const char *stack;
};

static TABLE_OF(uint32_t, struct wakeup) wakeups; /* by the thread that was woken */
static TABLE_OF(struct wakers, struct wakers *) kept;
static struct numbering texts;

static const char *lasting(const char *text)
{
	size_t number = number_of(&texts, text);

	return texts.texts.list[number];
}

void wakers_note_wakeup(const struct perfgate_call *wakeup, const struct frame *const *frames,
			size_t nr_frames)
{
	size_t first = 0;
	char *stack;

	/* Only one backend records the kernel's part. */
	while (first < nr_frames && frames[first]->kind == FRAME_KERNEL)
		first++;
	stack = frames_text(frames + first, nr_frames - first);
	hmput(wakeups, wakeup->tid, ((struct wakeup){ wakeup->start_ns, lasting(stack) }));
	free(stack);
}

static const char *region_of(const char *names, size_t size)
{
	static char region[UINT16_MAX * sizeof(" > ")];
	char *end = region;

	*end = '\0';
	for (size_t at = 0; at < size; at += strlen(names + at) + 1)
		end = stpcpy(stpcpy(end, at ? " > " : ""), names + at);
	return lasting(region);
}

static struct waker waker_of(const struct perfgate_waker *stored, const char *names)
{
	char comm[sizeof(stored->comm) + 1] = "";

	memcpy(comm, stored->comm, sizeof(stored->comm));
	return (struct waker){ stored->kind,
			       stored->flags & (PERFGATE_WAKER_PREEMPTS | PERFGATE_WAKER_HAS_LEFT),
			       stored->pid,
			       stored->tid,
			       stored->time_ns,
			       stored->waited_ns,
			       lasting(comm),
			       region_of(names, stored->names_size),
			       lasting("") };
}

bool wakers_read(struct wakers *wakers, uint32_t tid, const char *raw, size_t size)
{
	struct perfgate_waker stored = { .flags = PERFGATE_WAKER_HAS_NEXT };
	struct wakeup wakeup = hmget(wakeups, tid);

	for (wakers->count = 0;
	     (stored.flags & PERFGATE_WAKER_HAS_NEXT) && wakers->count < PERFGATE_MAX_WAKERS;) {
		if (size < sizeof(stored))
			return false;
		memcpy(&stored, raw, sizeof(stored));
		raw += sizeof(stored);
		size -= sizeof(stored);
		if (size < stored.names_size || (stored.names_size && raw[stored.names_size - 1]))
			return false;
		/* A later release may know more kinds. */
		if (stored.kind >= PERFGATE_NR_WAKER_KINDS)
			break;
		wakers->chain[wakers->count++] = waker_of(&stored, raw);
		raw += stored.names_size;
		size -= stored.names_size;
	}
	if (wakers->count && wakeup.stack && wakeup.time_ns == wakers->chain->time_ns) {
		wakers->chain->stack = wakeup.stack;
		(void)hmdel(wakeups, tid);
	}
	return true;
}

void wakers_end(void)
{
	hmfree(wakeups);
}

const struct wakers *wakers_kept(const struct wakers *wakers)
{
	struct wakers key = { .count = wakers->count }, *copy;

	if (!wakers->count)
		return NULL;
	for (size_t i = 0; i < wakers->count; i++) {
		const struct waker *waker = &wakers->chain[i];

		key.chain[i] = (struct waker){ waker->kind, waker->flags, .comm = waker->comm,
					       .region = waker->region, .stack = waker->stack };
	}
	copy = hmget(kept, key);
	if (copy)
		return copy;
	copy = allocated(malloc(sizeof(*copy)));
	*copy = key;
	hmput(kept, key, copy);
	return copy;
}
