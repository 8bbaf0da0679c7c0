// SPDX-License-Identifier: MIT
/*
 * Without the module, this is preloaded so that markers need no system call. It answers their request
 * for a block, and gives that a hook, which writes each change to the thread's ring.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../bridge/text.h"
#include "journal.h"

#define ALL_SLOTS 256U
#define MOST_LENGTH ENTRY_LENGTH(PERFGATE_MAX_NAME + 1)
#define COLD __attribute__((cold, noinline))
#define UNREADABLE "(unreadable)"
#ifdef __aarch64__
#define VDSO_CLOCK "__kernel_clock_gettime"
#else
#define VDSO_CLOCK "__vdso_clock_gettime"
#endif

/* It has a page of its own, which a fork wipes, so that a child never writes to its parent's ring. */
struct writer {
	struct journal_entry *next;
	struct journal_entry *end; /* up to here, an entry needs no look at the ring */
	volatile uint32_t quick; /* how many slots, from the deepest; 0 while a hook is under way */
	uint32_t usual; /* what that is otherwise */
	struct ring *ring;
	uint32_t size;
	bool is_losing;
	struct timespec now;
};

static struct writer none;
static __thread struct writer *writer = &none;
static __thread struct perfgate_marker own_block;
static __thread volatile bool refused;
static pthread_key_t key;
static bool has_key;
static int (*read_clock)(clockid_t clock, struct timespec *now) = clock_gettime;

static long ask(unsigned long operation, unsigned long first, unsigned long second)
{
	return TEMP_FAILURE_RETRY(syscall(SYS_prctl, PERFGATE_PRCTL, operation, first, second, 0L));
}

static void drop_ring(void *ended)
{
	struct writer *old = ended;

	writer = &none;
	if (old->ring)
		munmap(old->ring, RING_BYTES(old->size));
	munmap(old, sizeof(*old));
}

static __attribute__((constructor)) void start(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	has_key = !pthread_key_create(&key, drop_ring);
	if (vdso)
		read_clock = dlsym(vdso, VDSO_CLOCK) ?: (void *)read_clock;
}

static bool make_writer(void)
{
	void *page;

	if (writer != &none)
		return true;
	page = mmap(NULL, sizeof(*writer), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0);
	if (page == MAP_FAILED)
		return false;
	if (madvise(page, sizeof(*writer), MADV_WIPEONFORK) ||
	    (has_key && pthread_setspecific(key, page))) {
		munmap(page, sizeof(*writer));
		return false;
	}
	writer = page;
	return true;
}

static void map_ring(int fd)
{
	struct ring *ring;
	struct stat status;

	if (fstat(fd, &status) || !make_writer())
		return;
	ring = mmap(NULL, status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
	if (ring == MAP_FAILED)
		return;
	madvise(ring, status.st_size, MADV_DONTFORK);
	writer->ring = ring;
	writer->size = ring->size;
	writer->quick = writer->usual = ALL_SLOTS - ring->awaited;
}

/* Returns whether perfgate knows of the block. A thread that gets no ring uses the prctl for good. */
static bool offer_block(void)
{
	struct timespec now;
	long fd;

	refused = true;
	read_clock(CLOCK_MONOTONIC, &now);
	fd = ask(JOURNAL_OFFER, (uintptr_t)&own_block, now.tv_sec);
	if (fd < 0)
		return errno == ENOMEM;
	map_ring((int)fd);
	syscall(SYS_close, fd);
	refused = !writer->ring;
	return true;
}

/* Returns the length, as far as there is room. For a short name, the C library's calls would cost more. */
static inline QUICK size_t copy_name(char *text, const char *name)
{
#ifdef __SSE2__
	if (is_far_from_page_end(name)) {
		unsigned int ends = equal_bytes(chunk_at(name), _mm_setzero_si128());

		_mm_storeu_si128((__m128i *)text, chunk_at(name));
		if (__builtin_expect(ends, 1))
			return __builtin_ctz(ends);
	}
#endif
	name = (uintptr_t)name > 1 ? name : UNREADABLE;
	return ((char *)memccpy(text, name, '\0', RANGE_TEXT) ?: text + RANGE_TEXT + 1) - text - 1;
}

/* The entry has all but its time. */
static inline QUICK void publish(struct writer *to)
{
	struct journal_entry *entry;
	uint32_t length;

	read_clock(CLOCK_MONOTONIC, &to->now);
	entry = to->next;
	length = ENTRY_LENGTH(entry->size);
	entry->time_ns = to->now.tv_sec * 1000000000ULL + to->now.tv_nsec;
	to->next = (void *)((char *)entry + length);
	__atomic_store_n(&to->ring->head, to->ring->head + length, __ATOMIC_RELEASE);
}

static inline QUICK void fill(struct journal_entry *entry, uint8_t kind, uint8_t slot,
			      uint8_t flags)
{
	entry->kind = kind;
	entry->slot = slot;
	entry->flags = flags;
	entry->size = kind == ENTRY_PUSH ? copy_name(entry->data, (char *)own_block.name[slot]) : 0;
}

static COLD void write_entry(struct writer *to, uint8_t kind, uint8_t slot, uint8_t flags)
{
	to->next = (void *)(to->ring->bytes + (to->ring->head & (to->size - 1)));
	fill(to->next, kind, slot, flags);
	publish(to);
}

/* For entries to begin in. There is always more, for one to end in and for one that says so. */
static uint32_t room_in(const struct writer *to)
{
	uint32_t used = to->ring->head - __atomic_load_n(&to->ring->tail, __ATOMIC_ACQUIRE);
	uint32_t most = to->size - 2 * MOST_LENGTH;

	return used < most ? most - used : 0;
}

/*
 * Returns whether the change is still to be written. If the ring is full, one entry says that others
 * are lost, and once there is room again the whole path follows.
 */
static COLD bool find_room(struct writer *to)
{
	uint32_t room = room_in(to), at = to->ring->head & (to->size - 1);

	if (!to->is_losing && room) {
		to->next = (void *)(to->ring->bytes + at);
		to->end = (void *)(to->ring->bytes + MIN(at + room, to->size));
		return true;
	}
	to->end = NULL;
	if (!to->is_losing) {
		write_entry(to, ENTRY_LOST, 0, 0);
		to->is_losing = true;
	} else if (room > to->size / 2) {
		write_entry(to, ENTRY_FOUND, 0, 0);
		for (uint32_t slot = 0; slot < (own_block.state & PERFGATE_MARKER_DEPTH); slot++)
			write_entry(to, ENTRY_PUSH, slot, ENTRY_NO_CALL);
		to->is_losing = false;
	}
	return false;
}

/* Where perfgate awaits some changes anyway, a full ring is emptied in the same way. */
static COLD void hook_slowly(unsigned long operation)
{
	bool pushed = operation == PERFGATE_MARKER_PUSHED, was_idle = writer->quick;
	uint8_t slot = (uint8_t)(own_block.state - pushed);
	int error = errno;

	if (!writer->ring && !refused)
		was_idle = offer_block();
	if (!was_idle || !writer->ring) {
		ask(operation, 0, 0);
	} else {
		writer->quick = 0;
		writer->usual = ALL_SLOTS - writer->ring->awaited;
		if (slot < writer->ring->awaited || (writer->ring->awaited && !room_in(writer)))
			ask(operation, 0, 0);
		else if (find_room(writer))
			write_entry(writer, pushed ? ENTRY_PUSH : ENTRY_POP, slot,
				    !pushed && own_block.stray_pops ? ENTRY_STRAY : 0);
		writer->quick = writer->usual;
	}
	errno = error;
}

/* A signal handler's markers that come meanwhile use the prctl. */
static inline QUICK bool begin_quickly(struct writer *to, uint8_t slot)
{
	if (__builtin_expect((uint8_t)~slot >= to->quick, false))
		return false;
	to->quick = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	if (__builtin_expect(to->next < to->end, true))
		return true;
	to->quick = to->usual;
	return false;
}

static inline QUICK void end_quickly(struct writer *to)
{
	publish(to);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	to->quick = to->usual;
}

static __attribute__((noinline)) void hook_push(const struct perfgate_marker *block)
{
	uint8_t slot = (uint8_t)(block->state - 1);
	struct writer *to = writer;

	if (!begin_quickly(to, slot)) {
		hook_slowly(PERFGATE_MARKER_PUSHED);
		return;
	}
	fill(to->next, ENTRY_PUSH, slot, 0);
	end_quickly(to);
}

static void hook(const struct perfgate_marker *block, unsigned long operation)
{
	uint8_t slot = (uint8_t)block->state;
	struct writer *to;

	if (operation == PERFGATE_MARKER_PUSHED) {
		hook_push(block);
		return;
	}
	to = writer;
	if (!begin_quickly(to, slot)) {
		hook_slowly(operation);
		return;
	}
	fill(to->next, ENTRY_POP, slot, block->stray_pops ? ENTRY_STRAY : 0);
	end_quickly(to);
}

static bool register_block(uint64_t *answer)
{
	if (!own_block.hook && !offer_block())
		return false;
	own_block.hook = (uintptr_t)hook;
	own_block.notify = PERFGATE_MARKER_SLOTS;
	own_block.self = (uintptr_t)&own_block;
	*answer = own_block.self;
	return true;
}

int prctl(int option, ...)
{
	bool is_call =
		option == PR_TASK_PERF_EVENTS_ENABLE || option == PR_TASK_PERF_EVENTS_DISABLE;
	unsigned long args[4];
	va_list list;
	long result;

	va_start(list, option);
	for (int i = 0; i < 4; i++)
		args[i] = va_arg(list, unsigned long);
	va_end(list);
	if (option == PERFGATE_PRCTL && args[0] == PERFGATE_MARKER_REGISTER &&
	    register_block((uint64_t *)args[1])) {
		errno = EINVAL;
		return -1;
	}
	do {
		result = syscall(SYS_prctl, option, args[0], args[1], args[2], args[3]);
	} while (result < 0 && errno == EINTR && is_call);
	return (int)result;
}
