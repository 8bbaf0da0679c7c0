// SPDX-License-Identifier: MIT
/*
 * A boundary under perfgate stat. While no other task's gate or row depends on this thread, perfgate lends
 * it its counters, and it reads them itself. Otherwise perfgate passes the boundary for it.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "boundary.h"
#include "local.h"
#include "rdpmc.h"
#include "readings.h"

#define USUAL_LIMIT 1024
#define HIGHEST_FIRST 4096
/* Less than a program needs to close our descriptors, and to open so many that it has their numbers. */
#define REOPENING_NS 50000

static uint64_t id_of(int fd)
{
	uint64_t id = 0;

	short_syscall(__NR_ioctl, fd, PERF_EVENT_IOC_ID, (long)&id, 0);
	return id;
}

static bool is_done_with(const struct local *local, const struct descriptor *entry)
{
	return entry->user == local ||
	       short_syscall(__NR_tgkill, local->incarnation->pid, entry->tid, 0, 0) == -ESRCH;
}

/* Nothing runs at a thread's exit, so later ones close what it had. The program may have done so. */
static void close_unused(struct local *local)
{
	for (size_t i = 0; i < MOST_DESCRIPTORS; i++) {
		struct descriptor *entry = &local->process->descriptors[i];
		uint64_t id = SHARED_LOAD(entry->id);

		if (!id || !is_done_with(local, entry) ||
		    !__atomic_compare_exchange_n(&entry->id, &id, 0, false, __ATOMIC_ACQUIRE,
						 __ATOMIC_RELAXED))
			continue;
		if (id_of(entry->fd) == id)
			short_syscall(__NR_close, entry->fd, 0, 0, 0);
		SHARED_STORE(entry->user, NULL);
	}
}

static struct descriptor *take_entry(struct local *local, size_t most)
{
	for (size_t i = 0; i < most; i++) {
		struct descriptor *entry = &local->process->descriptors[i];
		struct local *none = NULL;

		if (__atomic_compare_exchange_n(&entry->user, &none, local, false, __ATOMIC_ACQUIRE,
						__ATOMIC_RELAXED))
			return entry;
	}
	return NULL;
}

/*
 * It goes far above those that the program uses, so that one which closes all its descriptors does not
 * get this number for a file of its own. At most an eighth of its limit is taken.
 */
static int fetch_descriptor(struct local *local, size_t group)
{
	struct rlimit limit = { 0 };
	struct descriptor *entry;
	long low, high, most;

	short_syscall(__NR_prlimit64, 0, RLIMIT_NOFILE, 0, (long)&limit);
	most = limit.rlim_cur / 8 < MOST_DESCRIPTORS ? (long)limit.rlim_cur / 8 : MOST_DESCRIPTORS;
	entry = limit.rlim_cur < USUAL_LIMIT ? NULL : take_entry(local, most);
	if (!entry)
		return -1;
	high = limit.rlim_cur < HIGHEST_FIRST ? (long)limit.rlim_cur : HIGHEST_FIRST;
	low = short_syscall(__NR_prctl, PERFGATE_PRCTL, RECORDER_GET_GROUP, (long)group, 0);
	high = low < 0 ? low : short_syscall(__NR_fcntl, low, F_DUPFD_CLOEXEC, high - most, 0);
	if (low >= 0)
		short_syscall(__NR_close, low, 0, 0, 0);
	if (high < 0) {
		SHARED_STORE(entry->user, NULL);
		return -1;
	}
	entry->tid = local->tid;
	entry->fd = (int)high;
	local->ids[group] = id_of((int)high);
	SHARED_STORE(entry->id, local->ids[group]);
	return (int)high;
}

static void map_counters(struct local *local)
{
	const struct arena *arena = local->arena;

	while (local->nr_pages && local->pages_number == local->number)
		short_syscall(__NR_munmap, (long)local->pages[--local->nr_pages], 1, 0, 0);
	local->pages_number = local->number;
	local->nr_pages = 0;
	while (arena->maps_counters && local->nr_pages < arena->nr_counters &&
	       local->nr_pages < MOST_MAPPED_COUNTERS) {
		long fd = short_syscall(__NR_prctl, PERFGATE_PRCTL, RECORDER_GET_COUNTER,
					local->nr_pages, 0);
		long page =
			raw_syscall(__NR_mmap, 0, 1, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);

		short_syscall(__NR_close, fd, 0, 0, 0);
		if (page < 0)
			return;
		local->pages[local->nr_pages++] = (void *)page;
	}
}

static void fetch_descriptors(struct local *local)
{
	close_unused(local);
	map_counters(local);
	local->loan = local->thread->loan;
	local->fds[0] = -1;
	for (size_t i = local->arena->nr_groups; i-- && i < MOST_LENT_GROUPS;) {
		local->fds[i] = fetch_descriptor(local, i);
		if (local->fds[i] < 0)
			return;
	}
}

static void check_descriptors(struct local *local)
{
	for (size_t i = 0; local->fds[0] >= 0 && i < local->arena->nr_groups; i++) {
		if (id_of(local->fds[i]) != local->ids[i])
			local->fds[0] = -1;
	}
}

static bool read_directly(struct local *local, struct perfgate_reading *latest,
			  struct perfgate_reading *sums)
{
	struct perfgate_reading now[MOST_MAPPED_COUNTERS];
	size_t count = local->nr_pages;

	if (count != local->arena->nr_counters)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!rdpmc_read(local->pages[i], &now[i]))
			return false;
	}
	for (size_t i = 0; i < count; i++)
		readings_advance(&latest[i], now[i], sums ? &sums[i] : NULL);
	return true;
}

/* The gains go to the sums, unless that is NULL. */
static bool read_counters(struct local *local, struct perfgate_reading *sums, uint64_t now_ns)
{
	const struct arena *arena = local->arena;
	struct perfgate_reading *latest = arena_at(arena, local->thread->latest);
	const uint8_t *counter = arena->counter_of;
	struct group_reading group;

	if (read_directly(local, latest, sums))
		return true;
	if (now_ns - local->thread->since_ns > REOPENING_NS)
		check_descriptors(local);
	for (size_t i = 0; i < arena->nr_groups; i++) {
		if (local->fds[0] < 0 ||
		    !readings_take_group(local->fds[i], arena->group_size[i], &group)) {
			local->fds[0] = -1;
			return false;
		}
		for (size_t member = 0; member < group.count; member++, counter++)
			readings_advance(&latest[*counter],
					 (struct perfgate_reading){ group.values[member],
								    group.enabled_ns,
								    group.running_ns },
					 sums ? &sums[*counter] : NULL);
	}
	return true;
}

static bool is_open(const struct arena *arena, const struct thread *thread, uint32_t place)
{
	const struct node *node = arena_at(arena, place);

	return thread->names_measure && node->is_selected && (node->levels || arena->starts_open);
}

/* A node has its sums before it is entered, so that no page fault of ours comes into them. */
static struct perfgate_reading *sums_at(struct arena *arena, struct thread *thread, uint32_t place)
{
	struct node *node = arena_at(arena, place);

	if (!node->counters)
		node->counters = arena_allocate(
			arena, thread, arena->nr_counters * sizeof(struct perfgate_reading));
	return node->counters ? arena_at(arena, node->counters) : NULL;
}

static bool pass_alone(struct local *local, const struct mark *mark, uint64_t time_ns)
{
	struct arena *arena = local->arena;
	struct thread *thread = local->thread;
	bool was_open = is_open(arena, thread, thread->place);
	struct perfgate_reading *sums = was_open ? sums_at(arena, thread, thread->place) : NULL;
	uint32_t place;

	time_ns = time_ns ?: mark_begins(mark) ? 0 : local_now(local);
	if ((was_open && !sums) || !read_counters(local, sums, time_ns ?: local_now(local)))
		return false;
	thread->is_disturbed = false;
	place = mark_prepare(arena, thread, mark);
	if (mark_begins(mark))
		sums_at(arena, thread, place);
	mark_pass(arena, thread, mark, place, time_ns ?: local_now(local));
	if (is_open(arena, thread, thread->place) != thread->opens_gate) {
		thread->opens_gate = !thread->opens_gate;
		thread->regions += thread->opens_gate;
		arena_count_open(arena, thread->opens_gate, thread->since_ns);
	}
	if (thread->is_disturbed && thread->is_alone)
		read_counters(local, NULL, thread->since_ns);
	return true;
}

static bool try_alone(struct local *local, const struct mark *mark, uint64_t time_ns)
{
	struct thread *thread = local->thread;
	bool done;

	/* perfgate sets asks, and then waits while this is set. */
	__atomic_store_n(&thread->is_reading, 1, __ATOMIC_SEQ_CST);
	done = !__atomic_load_n(&thread->asks, __ATOMIC_SEQ_CST) && local->loan &&
	       local->loan == thread->loan && local->fds[0] >= 0 &&
	       thread->depth + (mark->kind != REQUEST_POP) > SHARED_LOAD(thread->asks_below) &&
	       pass_alone(local, mark, time_ns);
	SHARED_STORE(thread->is_reading, 0);
	return done;
}

static void ask(struct local *local, const struct mark *mark, uint64_t time_ns)
{
	struct thread *thread = local->thread;
	enum request kind = mark->kind;
	const char *name = mark->name;
	struct perfgate_span_data *copy = NULL;

	if (mark->span && !thread->request_span)
		thread->request_span = arena_allocate(local->arena, thread, sizeof(*copy));
	if (mark->span && thread->request_span)
		copy = __builtin_memcpy(arena_at(local->arena, thread->request_span), mark->span,
					sizeof(*copy));
	for (size_t i = 0; name && i < NAME_BYTES && (!i || name[i - 1]); i++)
		thread->request_name[i] = name[i];
	thread->request_ns = time_ns;
	if (local->has_counters)
		local->block.hook = (uintptr_t)hook_without_signals;
	if (!request_make(local->arena, thread,
			  kind == REQUEST_BEGIN && !name ? REQUEST_CARRY : kind))
		join_silence(local);
	else if (copy && kind == REQUEST_BEGIN)
		__builtin_memcpy(mark->span, copy, sizeof(*copy));
}

/* Without rows or --region, only the outermost boundaries matter to counters. */
static bool is_inner(const struct arena *arena, const struct thread *thread,
		     const struct mark *mark)
{
	return !arena->keeps_rows && !arena->nr_selected && !thread->asks_always && !mark->span &&
	       !thread->spans && thread->depth > !mark->name &&
	       thread->levels[thread->depth - !mark->name].start_ns;
}

void counters_boundary(struct local *local, const struct mark *mark, uint64_t time_ns)
{
	struct arena *arena = local->arena;
	struct thread *thread = local->thread;

	if (is_inner(arena, thread, mark)) {
		if (mark->name)
			boundary_push(arena, thread, thread->place, time_ns ?: local_now(local));
		else
			boundary_pop(arena, thread, time_ns ?: local_now(local));
		return;
	}
	if (local->loan != thread->loan && !SHARED_LOAD(thread->asks))
		fetch_descriptors(local);
	if (!try_alone(local, mark, time_ns))
		ask(local, mark, time_ns);
}
