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
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "journal.h"

#define COLD __attribute__((cold, noinline))
#define UNREADABLE "(unreadable)"
#ifdef __aarch64__
#define VDSO_CLOCK "__kernel_clock_gettime"
#else
#define VDSO_CLOCK "__vdso_clock_gettime"
#endif

/* It has a page of its own, which a fork wipes, so that a child never writes to its parent's ring. */
struct writer {
	struct ring *ring;
	uint32_t mask;
	uint32_t room; /* 0 while entries are being lost */
	volatile bool idle; /* false too while a signal handler has interrupted the hook */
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
		munmap(old->ring, RING_BYTES(old->mask + 1));
	munmap(old, sizeof(*old));
}

static __attribute__((constructor)) void start(void)
{
	void *vdso = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);

	has_key = !pthread_key_create(&key, drop_ring);
	if (vdso)
		read_clock = dlsym(vdso, VDSO_CLOCK) ?: read_clock;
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
	*writer = (struct writer){ ring, ring->size - 1,
				   ring->size - 2 * sizeof(struct journal_entry), true };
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

static inline __attribute__((always_inline)) void write_entry(struct writer *to, uint8_t kind,
							      uint8_t slot, uint8_t flags)
{
	struct ring *ring = to->ring;
	uint32_t head = ring->head;
	struct journal_entry *entry = (struct journal_entry *)(ring->bytes + (head & to->mask));
	struct timespec now;
	size_t size = 0;

	entry->kind = kind;
	entry->slot = slot;
	entry->flags = flags;
	if (kind == ENTRY_PUSH) {
		const char *name = (const char *)own_block.name[slot];

		name = (uintptr_t)name > 1 ? name : UNREADABLE;
		size = strnlen(name, sizeof(entry->data));
		memcpy(entry->data, name, size);
	}
	entry->size = size;
	read_clock(CLOCK_MONOTONIC, &now);
	entry->time_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
	__atomic_store_n(&ring->head, head + ENTRY_LENGTH(size), __ATOMIC_RELEASE);
}

/* One entry says that others are lost. Once there is room again, the whole path follows. */
static COLD void handle_full_ring(struct writer *to, uint32_t used)
{
	if (to->room) {
		write_entry(to, ENTRY_LOST, 0, 0);
		to->room = 0;
	} else if (used < to->mask / 2) {
		write_entry(to, ENTRY_FOUND, 0, 0);
		for (uint8_t slot = 0; slot < (own_block.state & PERFGATE_MARKER_DEPTH); slot++)
			write_entry(to, ENTRY_PUSH, slot, ENTRY_NO_CALL);
		to->room = to->mask + 1 - 2 * sizeof(struct journal_entry);
	}
}

static void hook(struct perfgate_marker *block, unsigned long operation);

static COLD void hook_slowly(struct perfgate_marker *block, unsigned long operation)
{
	int error = errno;

	if (!writer->ring && !refused && offer_block() && writer->ring)
		hook(block, operation);
	else
		ask(operation, 0, 0);
	errno = error;
}

/* Where perfgate awaits some changes anyway, a full ring is emptied in the same way. */
static void hook(struct perfgate_marker *block, unsigned long operation)
{
	bool pushed = operation == PERFGATE_MARKER_PUSHED;
	uint8_t slot = (uint8_t)(block->state - pushed);
	struct writer *to = writer;
	uint32_t used;

	if (!to->idle || slot < to->ring->awaited) {
		hook_slowly(block, operation);
		return;
	}
	to->idle = false;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	used = to->ring->head - __atomic_load_n(&to->ring->tail, __ATOMIC_ACQUIRE);
	if (__builtin_expect(used >= to->room, false)) {
		if (to->ring->awaited)
			hook_slowly(block, operation);
		else
			handle_full_ring(to, used);
	} else if (pushed) {
		write_entry(to, ENTRY_PUSH, slot, 0);
	} else {
		write_entry(to, ENTRY_POP, slot, block->stray_pops ? ENTRY_STRAY : 0);
	}
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	to->idle = true;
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
