// SPDX-License-Identifier: MIT
/* The memory that marking threads share with perfgate. Nothing in it is trusted. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "userspace/queue.h"
#include "userspace/rings.h"

/* All of a ring's pages are touched at its start, so that no page fault falls into a region. */
#define LARGE_RING (1 << 20)
#define SMALL_RING (32 << 10)
#define MOST_LARGE_RINGS 64

static struct watch *first;
static size_t count;

void rings_remove(struct watch *watch)
{
	if (!watch->ring)
		return;
	WATCH_UNLINK(first, watch, next_with_ring);
	munmap(watch->ring, RING_BYTES(watch->ring_size));
	watch->ring = NULL;
	count--;
}

/* The seal keeps the program from taking the pages away under us. */
int rings_add(struct watch *watch, uint32_t awaited)
{
	uint32_t size = awaited || count >= MOST_LARGE_RINGS ? SMALL_RING : LARGE_RING;
	int fd = memfd_create("perfgate-markers", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	struct ring *ring = MAP_FAILED;

	rings_remove(watch);
	if (fd >= 0 && !fallocate(fd, 0, 0, (off_t)RING_BYTES(size)) &&
	    !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK))
		ring = mmap(NULL, RING_BYTES(size), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE, fd, 0);
	if (ring == MAP_FAILED) {
		close(fd);
		return -1;
	}
	ring->size = size;
	ring->awaited = awaited;
	watch->ring = ring;
	watch->ring_size = size;
	watch->ring_tail = 0;
	watch->next_with_ring = first;
	first = watch;
	count++;
	return fd;
}

void rings_await(uint32_t awaited)
{
	for (struct watch *watch = first; watch; watch = watch->next_with_ring)
		watch->ring->awaited = awaited;
}

/* A ring that the program has written over is given up, and its thread's path with it. */
static void read_ring(struct watch *watch)
{
	uint32_t left = __atomic_load_n(&watch->ring->head, __ATOMIC_ACQUIRE) - watch->ring_tail;
	uint64_t now_ns = left ? queue_now() : 0;
	struct journal_entry entry;

	while (left) {
		const char *bytes =
			watch->ring->bytes + (watch->ring_tail & (watch->ring_size - 1));

		memcpy(&entry, bytes, ENTRY_HEAD);
		if (left > watch->ring_size || ENTRY_LENGTH(entry.size) > left ||
		    entry.size > sizeof(entry.data) || entry.kind < ENTRY_PUSH ||
		    entry.kind > ENTRY_FOUND || entry.time_ns > now_ns) {
			queue_add(&(struct journal_entry){ .kind = ENTRY_LOST }, watch->task->tid);
			rings_remove(watch);
			return;
		}
		memcpy(entry.data, bytes + ENTRY_HEAD, entry.size);
		queue_add(&entry, watch->task->tid);
		watch->ring_tail += ENTRY_LENGTH(entry.size);
		left -= ENTRY_LENGTH(entry.size);
	}
	__atomic_store_n(&watch->ring->tail, watch->ring_tail, __ATOMIC_RELEASE);
}

void rings_read(void)
{
	for (struct watch *watch = first, *next; watch; watch = next) {
		next = watch->next_with_ring;
		read_ring(watch);
	}
}
