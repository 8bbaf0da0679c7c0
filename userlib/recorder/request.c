// SPDX-License-Identifier: MIT
/* Asks perfgate for what a thread cannot know or do by itself. This needs no seccomp listener. */
#include <linux/futex.h>
#include <time.h>

#include "local.h"
#include "signals.h"

#define PATIENCE_NS 100000000

bool request_is_heard(const struct arena *arena)
{
	return !SHARED_LOAD(arena->has_ended) && !(SHARED_LOAD(arena->owner) & FUTEX_OWNER_DIED);
}

bool request_make(struct arena *arena, struct thread *thread, enum request request)
{
	const struct timespec patience = { 0, PATIENCE_NS };
	/* A handler that jumped out would leave the thread in the list, to ask again and break that. */
	uint64_t mask = signals_hold();

	thread->request = request;
	thread->next_asking = SHARED_LOAD(arena->asking_threads);
	while (!__atomic_compare_exchange_n(&arena->asking_threads, &thread->next_asking,
					    arena_ref_of(arena, thread), true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	__atomic_add_fetch(&arena->doorbell, 1, __ATOMIC_SEQ_CST);
	short_syscall(__NR_futex, (long)&arena->doorbell, FUTEX_WAKE, 1, 0);
	while (SHARED_LOAD(thread->request) && request_is_heard(arena))
		short_syscall(__NR_futex, (long)&thread->request, FUTEX_WAIT, request,
			      (long)&patience);
	signals_release(mask);
	return !SHARED_LOAD(thread->request) && !thread->is_unwanted;
}
