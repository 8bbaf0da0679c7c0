/* SPDX-License-Identifier: MIT */
/* What the recorder keeps in the program's private memory, which a fork copies. It has no variables. */
#ifndef USERLIB_RECORDER_LOCAL_H
#define USERLIB_RECORDER_LOCAL_H

#include "span.h"

#define LOCAL_CHAINS 256
#define CACHED_NODES 128
#define MOST_DEFERRED 400
#define NOT_QUICK UINT32_MAX
#define MOST_DESCRIPTORS 192

struct local;

/* A fork zeroes this page. */
struct incarnation {
	uint32_t number;
	uint32_t pid;
	bool is_foreign; /* its thread ids are not those that perfgate sees */
};

struct descriptor {
	struct local *user; /* NULL for a free entry */
	uint32_t tid;
	int fd;
	uint64_t id; /* of its event */
};

/* One for a program, whichever of its libraries came first. */
struct process {
	struct perfgate_marker *(*find_block)(
		struct process *process); /* as the marker ABI has it */
	struct arena *arena;
	struct incarnation *incarnation;
	int (*clock_gettime)(int clock, void *time);
	uint64_t code_address;
	uint32_t incarnations, pid;
	bool libc_has_tid; /* where PR_GET_TID_ADDRESS points */
	bool main_inherits; /* its first thread may be inside regions that only perfgate knows */
	bool has_marked;
	struct local *chains[LOCAL_CHAINS];
	struct descriptor descriptors[MOST_DESCRIPTORS];
};

/* A boundary that a signal handler passed while its thread was in the recorder. */
struct deferred {
	uint64_t time_ns;
	const char *address; /* of the name; NULL for a pop */
	uint32_t number; /* of the incarnation that has counted it as unrecorded */
	char name[NAME_BYTES];
};

/* One for a thread, and then for any later one that has its thread pointer. */
struct local {
	struct perfgate_marker block;
	struct arena *arena;
	struct thread *thread; /* NULL before its first boundary */
	const struct incarnation *incarnation;
	uint32_t number; /* of the incarnation in which it got that */
	uint32_t quick_number; /* the same if a boundary needs only ticks, or NOT_QUICK */
	uintptr_t busy; /* the frame of the hook that is running, or 0 */
	uint32_t nr_deferred, nr_dropped;
	struct arena_clock clock;
	bool has_counters;

	struct process *process;
	struct local *next;
	uintptr_t thread_pointer;
	uint32_t tid;
	uint64_t made_ns; /* of its thread, whose page is used again */
	bool is_sealed; /* it has levels that it did not push */
	bool is_adopted; /* by a forked child, whose parent may only have had the same stack */
	bool has_handlers; /* a signal handler's marker has interrupted another */
	uint32_t nr_passed; /* of the deferred; a handler that jumps out must not repeat those */
	uint32_t loan;
	int fds[MOST_LENT_GROUPS];
	uint64_t ids[MOST_LENT_GROUPS]; /* of their events */
	void *pages[MOST_MAPPED_COUNTERS]; /* of those counters, for rdpmc */
	uint32_t nr_pages,
		pages_number; /* the incarnation that has them, since a fork copies none */

	arena_ref cache[CACHED_NODES];
	uint32_t nr_names;
	const char *names[PERFGATE_MARKER_SLOTS]; /* its slots, for a child process */
	struct perfgate_span_data ended;
	struct deferred deferred[MOST_DEFERRED];
};

/* identity.c */
uint32_t identity_tid(const struct process *process);
bool identity_is_shared(const struct arena *arena);
bool identity_libc_has_tid(void);

/* clock.c */
uint64_t clock_by_kernel(const struct process *process);

static inline uint64_t local_now(const struct local *local)
{
	return __builtin_expect(!!local->clock.mult, 1) ? arena_ticks_ns(&local->clock) :
							  clock_by_kernel(local->process);
}

/* Returns the place that it was about. A time of 0 is now. */
static inline uint32_t local_pass(struct local *local, const struct mark *mark, uint64_t time_ns)
{
	uint32_t place;

	time_ns = time_ns ?: mark_begins(mark) ? 0 : local_now(local);
	place = mark_prepare(local->arena, local->thread, mark);
	mark_pass(local->arena, local->thread, mark, place, time_ns ?: local_now(local));
	return place;
}

/* A thread that is in another process's calls looks at each boundary whether they have ended. */
static inline void local_choose_pace(struct local *local)
{
	local->quick_number = local->clock.mult && !local->has_counters && !local->thread->is_tied ?
				      local->number :
				      NOT_QUICK;
}

/* request.c: waits for perfgate. Returns false if that has ended. */
bool request_make(struct arena *arena, struct thread *thread, enum request request);
bool request_is_heard(const struct arena *arena);

/* join.c: gives the local a thread. Returns false, with its markers silenced, if there can be none. */
bool join_thread(struct local *local);
void join_silence(struct local *local);

/* counters.c: a boundary in a thread with counters. A time of 0 is now. */
void counters_boundary(struct local *local, const struct mark *mark, uint64_t time_ns);

/* hook.c */
void hook_boundary(struct perfgate_marker *block, unsigned long operation, void *argument);
void hook_without_signals(struct perfgate_marker *block, unsigned long operation, void *argument);

#endif
