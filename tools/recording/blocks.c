// SPDX-License-Identifier: MIT
/*
 * The blocks of markers that have no recorder, as in a 32-bit program, or a runtime that makes the prctls
 * itself. They are reached as a debugger would, while their thread waits.
 */
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "recorder/boundary.h"
#include "recording/blocks.h"
#include "util/containers.h"

static bool put(const struct task *task, uint64_t address, const void *data, size_t size)
{
	struct iovec here = { (void *)data, size }, there = { (void *)address, size };

	return process_vm_writev((pid_t)task->tid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

/* Returns how much could be read. A part is read whole or not at all, so they divide at the page's end. */
static ssize_t get(const struct task *task, uint64_t address, void *data, size_t size)
{
	size_t in_page = getpagesize() - address % getpagesize();
	size_t first = in_page < size ? in_page : size;
	struct iovec here = { data, size },
		     there[] = { { (void *)address, first },
				 { (void *)(address + first), size - first } };

	return process_vm_readv((pid_t)task->tid, &here, 1, there, 1 + (first < size), 0);
}

bool blocks_register(struct task *task, uint64_t answer, uint64_t memory)
{
	uint64_t *spares = task->process->spare_blocks;
	uint64_t block = task->block ?: arrlen(spares) ? arrpop(spares) : memory;
	struct perfgate_marker fresh = { .notify = PERFGATE_MARKER_SLOTS, .self = block };

	if (!block)
		return put(task, answer, &(uint64_t){ PERFGATE_MARKER_NEEDS_MEMORY },
			   sizeof(block));
	if (!task->block && !put(task, block, &fresh, sizeof(fresh)))
		return false;
	task->block = block;
	return put(task, answer, &block, sizeof(block));
}

static void read_name(const struct task *task, uint64_t address, char name[NAME_BYTES])
{
	ssize_t got = get(task, address, name, NAME_BYTES);

	if (got <= 0 || (got < NAME_BYTES && strnlen(name, got) == (size_t)got))
		memcpy(name, UNREADABLE_NAME, sizeof(UNREADABLE_NAME));
}

/* A call that a signal has restarted comes twice, with the same state. */
bool blocks_read(struct task *task, bool pushed, char name[NAME_BYTES])
{
	struct perfgate_marker block;
	uint32_t slot;

	if (!task->block)
		return false;
	memcpy(name, UNREADABLE_NAME, sizeof(UNREADABLE_NAME));
	if (get(task, task->block, &block, sizeof(block)) != sizeof(block))
		return true;
	slot = (block.state & PERFGATE_MARKER_DEPTH) - pushed;
	if (slot >= PERFGATE_MARKER_SLOTS ||
	    (block.state == task->seen_state && (pushed || slot || !block.stray_pops)))
		return false;
	task->seen_state = block.state;
	if (pushed)
		read_name(task, block.name[slot], name);
	return true;
}

void blocks_forget(struct task *task, bool whole)
{
	if (whole)
		arrfree(task->process->spare_blocks);
	else if (task->block)
		arrput(task->process->spare_blocks, task->block);
	task->block = task->seen_state = 0;
}
