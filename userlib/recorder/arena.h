/* SPDX-License-Identifier: MIT */
/*
 * The memory that perfgate shares with a program's recorder. It is a file with the recorder's code, and
 * then the arena. Each part names its writer. perfgate follows no reference in it without arena_at().
 */
#ifndef USERLIB_RECORDER_ARENA_H
#define USERLIB_RECORDER_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/perfgate.h>

/* It has the token, and then the path of the file. <perfgate/region.h> has these numbers too. */
#define RECORDER_VARIABLE "PERFGATE_RECORDER"
#define RECORDER_TOKEN_BYTES 32 /* the file begins with it; the entry point follows */
#define RECORDER_CODE_BYTES (64 << 10)
#define RECORDER_FILE "perfgate-recorder"

/* Operations of PERFGATE_PRCTL. They return a descriptor for the group, or the counter, with that index. */
#define RECORDER_GET_GROUP 0x100
#define RECORDER_GET_COUNTER 0x101

#define ARENA_PAGE 4096
#define ARENA_BYTES (256U << 20)
#define MOST_PAGES (ARENA_BYTES / ARENA_PAGE)
#define ARENA_MAPPED (ARENA_BYTES + RECORDER_CODE_BYTES) /* so that anything fits at any offset */

/* A sample's own interrupt takes longer than this, so shorter stretches need no entry in the log. */
#define LEAST_STRETCH_NS 200

#define MOST_LEVELS (PERFGATE_MAX_LEVELS + PERFGATE_MARKER_SLOTS)
#define MOST_NODES (1 << 17) /* of one thread */
#define MOST_LENT_GROUPS 8
#define MOST_MAPPED_COUNTERS 8
#define NAME_BYTES (PERFGATE_MAX_NAME + 1) /* a name that has no NUL in so many is cut */
#define HEAD_BYTES 16
#define DOUBLING_BUCKETS 32
#define NODE_CHAINS 256
#define MOST_ENTERED PERFGATE_MARKER_SLOTS
#define KNOWN_SPANS 64

/* An offset in the arena, which is a multiple of 8; 0 for none. */
typedef uint32_t arena_ref;

/* Not a bool, since the program can write any byte there. */
typedef uint8_t arena_flag;

struct arena_clock {
	uint64_t mult; /* nanoseconds are ticks * mult >> 32; 0 where ticks are not the clock */
	uint64_t in_vdso; /* the offset of clock_gettime(), or 0 */
};

struct arena {
	/* By perfgate, before the program starts. */
	union {
		uint32_t owner; /* the word of a robust mutex, which tells of perfgate's death */
		uint64_t mutex[8];
	};
	struct arena_clock clock;
	uint64_t pid_namespace, time_namespace;
	arena_flag logs_calls, keeps_rows, names_measure, starts_open, has_strict_paths;
	uint32_t nr_selected;
	/* By perfgate. */
	arena_flag has_ended;
	arena_flag threads_ask; /* a new thread cannot know its gate or its counters by itself */
	arena_flag maps_counters; /* a thread can read its own with rdpmc */
	uint32_t nr_counters, nr_groups;
	uint8_t group_size[PERFGATE_MAX_COUNTERS];
	uint8_t counter_of[PERFGATE_MAX_COUNTERS]; /* for each member of each group in turn */

	/* By all, atomically. */
	_Alignas(64) uint64_t free_pages; /* the first, below a count of changes */
	uint32_t used_bytes;
	arena_ref new_threads, asking_threads;
	uint32_t doorbell;
	arena_flag has_threads, is_deep, has_stray_pop, has_strangers;
	uint64_t unrecorded_calls;
	uint64_t span_ids; /* threads take them in lots */
	uint64_t misused_spans, overtaken_regions;
	char overtaken_name[NAME_BYTES];

	_Alignas(64) int64_t open_gates;
	int64_t open_ns; /* less the time at which the first of those opened, if there are any */

	char selected[PERFGATE_MAX_SELECTED][NAME_BYTES];
};

struct worst_call {
	uint64_t start_ns, duration_ns;
};

struct call_sums {
	uint64_t calls, total_ns, self_ns, min_ns;
};

/* As struct perfgate_span_sums, but with the times at which the open ones began. */
struct span_sums {
	uint64_t calls, total_ns, suspended_ns, open, begun_ns;
};

/* One thread's row for one path. */
struct node {
	arena_ref outer, next_in_chain, older;
	arena_ref counters; /* a struct perfgate_reading for each */
	arena_ref spans; /* a struct span_sums */
	uint32_t path; /* by perfgate: its own number for it, or 0 */
	uint16_t head_mask; /* a bit for each byte of a short name and its NUL; 0 for a long one */
	uint8_t levels;
	uint8_t inherited_depth; /* of the level that it was made for, if that has a tie; or 0 */
	arena_flag is_selected, is_cut;
	struct call_sums sums;
	struct worst_call worst[PERFGATE_WORST_CALLS]; /* the longest first */
	arena_ref doublings[PERFGATE_BUCKETS / DOUBLING_BUCKETS]; /* each has 64-bit counts */
	char name[];
};

/* A place is a node's reference, with these. */
#define PLACE_DEEP 1
#define PLACE_INHERITED 2 /* no call of this thread led there */
#define PLACE_FLAGS 7

struct level {
	uint64_t start_ns, inner_ns; /* the first is 0 if it has a tie */
	uint32_t place;
	arena_flag is_call; /* it added a level, and this thread began it */
	arena_flag is_entry; /* of a span or a job: the path begins anew */
};

/* The call that an inherited level stands for. It is at the same depth in the thread that began it. */
struct tie {
	uint64_t start_ns;
	arena_ref thread; /* perfgate zeroes it once it knows of the end */
	arena_flag begins_anew, has_left;
};

enum log_kind {
	LOG_STRETCH, /* the time between two boundaries */
	LOG_LEAF, /* one entry for a call and its only stretch */
	LOG_CALL,
	LOG_LEVEL, /* one that counts as no call */
	LOG_STAY, /* the level of a span or a job */
};

/* A log is in the order of their ends. */
struct log_entry {
	uint64_t start_ns, end_ns;
	uint32_t place;
	uint8_t kind;
};

#define LOG_ENTRIES ((ARENA_PAGE - 8) / sizeof(struct log_entry))

struct log_page {
	arena_ref next;
	uint32_t count;
	struct log_entry entries[LOG_ENTRIES];
};

/* A stay, for which one span was the thread's innermost; or a whole span, which its note follows. */
struct span_entry {
	uint64_t start_ns, end_ns;
	struct perfgate_span_call call;
	uint32_t place; /* of a whole span */
	uint8_t note_size;
};

static inline size_t span_entry_size(const struct span_entry *entry)
{
	return sizeof(*entry) + (entry->note_size + 7UL) / 8 * 8;
}

struct span_page {
	arena_ref next;
	uint32_t used;
	char bytes[ARENA_PAGE - 8];
};

/* A thread gets this with its first span. */
struct thread_spans {
	uint64_t since_ns; /* when its innermost changed */
	uint64_t next_id;
	uint32_t depth;
	arena_ref log, first_log;
	struct known_span {
		uint64_t key;
		uint32_t place;
	} known[KNOWN_SPANS];
	struct perfgate_span_call entered[MOST_ENTERED];
};

_Static_assert(sizeof(struct thread_spans) <= ARENA_PAGE - 8, "it is allocated from one page");

enum request {
	REQUEST_NONE,
	REQUEST_JOIN, /* give this new thread what it inherits */
	REQUEST_PUSH,
	REQUEST_POP,
	REQUEST_ENTER,
	REQUEST_BEGIN,
	REQUEST_CARRY, /* only as a request: a begin with no name */
	REQUEST_END,
};

/* A thread writes its own. While it waits for a request, perfgate does. */
struct thread {
	uint64_t since_ns; /* its latest boundary */
	uint32_t changes; /* odd while the levels change, and then from the time */
	uint32_t depth; /* levels[0] is the empty path */
	uint32_t place; /* that of the top level */
	arena_ref log; /* the last page */
	uint64_t measured_until_ns;
	uint32_t sealed; /* so many levels cannot be popped */
	uint32_t overflow; /* pushes that found no level */
	arena_ref ties; /* one for each level */
	arena_flag is_tied; /* some of those calls may be open */
	arena_ref spans;

	/* By perfgate, at any time. */
	arena_flag names_measure; /* the prctls leave it to the names */
	arena_flag asks; /* for each boundary that matters to counters */
	arena_flag asks_always;
	uint8_t asks_below; /* for boundaries of the levels up to this one, which other tasks depend on */
	arena_flag is_unwanted; /* it is of no run that is going on */
	uint32_t least_stretch_ns;
	uint64_t closed_at_ns;

	/* While perfgate has lent it counters. */
	uint32_t is_reading;
	arena_flag opens_gate;
	arena_flag is_disturbed; /* by page faults of ours, in fresh memory */
	arena_flag is_alone; /* by perfgate: they count no other task */
	uint32_t loan; /* changes with the descriptors */
	arena_ref latest; /* readings */
	uint64_t regions;

	uint32_t tid; /* perfgate zeroes it at the thread's exit */
	uint32_t forked_from; /* the thread whose names it has, if it may not be that one's child */
	uint64_t made_ns,
		begun_ns; /* the second is 0 until it has all the levels that it inherits */
	uint64_t
		marked_ns; /* its first marker; a program can take its part earlier, as it is loaded */
	uint64_t code_address;
	arena_ref next_new, next_asking, first_log, nodes, pages;
	uint32_t nr_nodes, spare, spare_bytes;

	uint32_t request;
	arena_ref request_span; /* a copy */
	uint64_t request_ns; /* of a boundary that is over, or 0 */
	char request_name[NAME_BYTES];

	struct level levels[MOST_LEVELS + 1];
	arena_ref chains[NODE_CHAINS];
};

_Static_assert(sizeof(struct thread) <= ARENA_PAGE, "a thread has one page");

static inline void *arena_at(const struct arena *arena, uint32_t ref)
{
	return (char *)arena + (ref & (ARENA_BYTES - 1 - PLACE_FLAGS));
}

static inline arena_ref arena_ref_of(const struct arena *arena, const void *part)
{
	return (const char *)part - (const char *)arena;
}

#define SHARED_LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define SHARED_STORE(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)

static inline uint64_t arena_ticks(void)
{
#if defined(__x86_64__)
	return __builtin_ia32_rdtsc();
#else
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
#endif
}

static inline uint64_t arena_ticks_ns(const struct arena_clock *clock)
{
	return (__uint128_t)arena_ticks() * clock->mult >> 32;
}

/* The wall time with some gate open. */
static inline void arena_count_open(struct arena *arena, bool opens, uint64_t now_ns)
{
	if (__atomic_add_fetch(&arena->open_gates, opens ? 1 : -1, __ATOMIC_RELAXED) == opens)
		__atomic_add_fetch(&arena->open_ns, opens ? -now_ns : now_ns, __ATOMIC_RELAXED);
}

/* A page's first word links it to the next, in the free list and in its thread's. Returns 0 for none. */
arena_ref arena_take_page(struct arena *arena);
void arena_free_page(struct arena *arena, arena_ref page);

/* The page stays listed in the thread. Returns zeroed memory, or 0. */
arena_ref arena_allocate(struct arena *arena, struct thread *thread, size_t size);

/* The same for a thread's own page, with its first level. Returns NULL if the arena is full. */
struct thread *arena_new_thread(struct arena *arena, uint32_t tid, uint64_t now_ns);

#endif
