// SPDX-License-Identifier: MIT
/* The blocks of markers that have no ring. They are reached as a debugger would, while their thread waits. */
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "userspace/blocks.h"
#include "util/util.h"

#define UNREADABLE "(unreadable)"

/* Those of threads that have exited, for later ones of their process. */
struct spare {
	uint32_t pid;
	uint64_t block;
};

static struct spare *spares;
static size_t nr_spares;

static bool put(const struct watch *watch, uint64_t address, const void *data, size_t size)
{
	struct iovec here = { (void *)data, size }, there = { (void *)address, size };

	return process_vm_writev((pid_t)watch->task->tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* Returns how much could be read. A part is read whole or not at all, so they divide at the page's end. */
static ssize_t get(const struct watch *watch, uint64_t address, void *data, size_t size)
{
	size_t in_page = getpagesize() - address % getpagesize();
	size_t first = in_page < size ? in_page : size;
	struct iovec here = { data, size },
		     there[] = { { (void *)address, first },
				 { (void *)(address + first), size - first } };

	return process_vm_readv((pid_t)watch->task->tid, &here, 1, there, 1 + (first < size), 0);
}

static uint64_t take_spare(uint32_t pid)
{
	for (size_t i = nr_spares; i--;) {
		uint64_t block = spares[i].block;

		if (spares[i].pid == pid) {
			spares[i] = spares[--nr_spares];
			return block;
		}
	}
	return 0;
}

bool blocks_register(struct watch *watch, uint64_t answer, uint64_t memory, uint32_t notify)
{
	uint64_t block = watch->block ?: take_spare(watch->task->pid) ?: memory;
	struct perfgate_marker fresh = { .notify = notify, .self = block };

	if (!block)
		return put(watch, answer, &(uint64_t){ PERFGATE_MARKER_NEEDS_MEMORY },
			   sizeof(block));
	if (!watch->block && !put(watch, block, &fresh, sizeof(fresh)))
		return false;
	watch->block = block;
	return put(watch, answer, &block, sizeof(block));
}

static void read_name(const struct watch *watch, uint64_t address, struct journal_entry *entry)
{
	ssize_t got = get(watch, address, entry->data, sizeof(entry->data));

	entry->size = got > 0 ? strnlen(entry->data, got) : 0;
	if (got < (ssize_t)sizeof(entry->data) && entry->size >= got)
		entry->size = stpcpy(entry->data, UNREADABLE) - entry->data;
}

/* A call that a signal has restarted comes twice, with the same state. */
bool blocks_read(struct watch *watch, bool pushed, struct journal_entry *entry)
{
	struct perfgate_marker block;

	if (!watch->block)
		return false;
	if (get(watch, watch->block, &block, sizeof(block)) != sizeof(block)) {
		entry->kind = ENTRY_LOST;
		return true;
	}
	entry->kind = pushed ? ENTRY_PUSH : ENTRY_POP;
	entry->slot = (block.state & PERFGATE_MARKER_DEPTH) - pushed;
	entry->flags = !pushed && block.stray_pops ? ENTRY_STRAY : 0;
	if (entry->slot >= PERFGATE_MARKER_SLOTS ||
	    (block.state == watch->seen_state && !entry->flags))
		return false;
	watch->seen_state = block.state;
	if (pushed)
		read_name(watch, block.name[entry->slot], entry);
	return true;
}

void blocks_forget(struct watch *watch, bool whole)
{
	while (whole && take_spare(watch->task->pid))
		;
	if (!whole && watch->block && !watch->block_is_local) {
		spares = allocated(reallocarray(spares, nr_spares + 1, sizeof(*spares)));
		spares[nr_spares++] = (struct spare){ watch->task->pid, watch->block };
	}
	watch->block = watch->seen_state = watch->block_is_local = 0;
}

bool blocks_adopt(struct watch *watch, uint64_t block)
{
	if (watch->block && watch->block != block)
		return false;
	watch->block = block;
	watch->block_is_local = true;
	return true;
}

void blocks_inherit(struct watch *child, const struct watch *maker)
{
	child->block = maker->block;
	child->block_is_local = maker->block_is_local;
}
