// SPDX-License-Identifier: MIT
/* A thread's first boundary, and its first after a fork: it takes its part of the arena. */
#include "../syscall.h"
#include "boundary.h"
#include "local.h"

void join_silence(struct local *local)
{
	local->quick_number = NOT_QUICK;
	local->thread = NULL;
	local->block.notify = local->block.hears_spans = 0;
	local->block.fast = PERFGATE_MARKER_PLAIN_SLOTS;
}

/* Ids grow until they wrap, so only a lower one can be of a new namespace. */
static void note_fork(struct process *process)
{
	struct incarnation *incarnation = process->incarnation;
	uint32_t pid = short_syscall(__NR_getpid, 0, 0, 0, 0), none = 0;

	incarnation->is_foreign = pid <= process->pid && !identity_is_shared(process->arena);
	incarnation->pid = pid;
	process->main_inherits |= process->has_marked;
	__atomic_compare_exchange_n(&incarnation->number, &none,
				    __atomic_add_fetch(&process->incarnations, 1, __ATOMIC_RELAXED),
				    false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

static void announce(struct arena *arena, struct thread *thread)
{
	thread->next_new = SHARED_LOAD(arena->new_threads);
	while (!__atomic_compare_exchange_n(&arena->new_threads, &thread->next_new,
					    arena_ref_of(arena, thread), true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

/* A thread that has marked and then forked has the names of its regions itself, but not their ends. */
static bool needs_perfgate(const struct local *local)
{
	if (SHARED_LOAD(local->arena->threads_ask))
		return true;
	if (local->thread)
		return local->is_sealed || local->is_adopted ||
		       (local->nr_names && local->arena->has_strict_paths);
	return local->process->main_inherits && local->tid == local->incarnation->pid;
}

static void inherit(struct arena *arena, struct thread *thread, const char *name)
{
	struct mark entry = { REQUEST_ENTER, NULL, span_in_slot((uintptr_t)name), 0 };

	if (entry.span)
		span_inherit(arena, thread, mark_prepare(arena, thread, &entry));
	else
		boundary_inherit(arena, thread, name);
}

bool join_thread(struct local *local)
{
	struct process *process = local->process;
	struct arena *arena = local->arena;
	uint32_t former_tid = local->tid;
	struct thread *thread;

	if (!SHARED_LOAD(local->incarnation->number))
		note_fork(process);
	if (local->incarnation->is_foreign || !request_is_heard(arena)) {
		arena->has_strangers |= local->incarnation->is_foreign;
		join_silence(local);
		return false;
	}
	if (local->number != local->incarnation->number)
		local->tid = identity_tid(process);
	thread = arena_new_thread(arena, local->tid, local_now(local));
	if (thread) {
		thread->code_address = process->code_address;
		thread->forked_from = local->is_adopted ? former_tid : 0;
		announce(arena, thread);
	}
	if (!thread || (needs_perfgate(local) && !request_make(arena, thread, REQUEST_JOIN))) {
		__atomic_add_fetch(&arena->unrecorded_calls, !thread, __ATOMIC_RELAXED);
		join_silence(local);
		return false;
	}
	if (local->is_adopted && !thread->forked_from)
		local->nr_names = 0;
	local->is_adopted = false;
	for (uint32_t i = 0; !thread->begun_ns && i < local->nr_names; i++)
		inherit(arena, thread, local->names[i]);
	if (!thread->begun_ns)
		SHARED_STORE(thread->begun_ns, thread->since_ns);
	__builtin_memset(local->cache, 0, sizeof(local->cache));
	process->has_marked = true;
	local->is_sealed = thread->sealed;
	local->has_counters = arena->nr_counters;
	local->loan = 0;
	local->number = local->incarnation->number;
	local->made_ns = thread->made_ns;
	local->thread = thread;
	local_choose_pace(local);
	return true;
}
