// SPDX-License-Identifier: MIT
/*
 * The blocks of markers that have no recorder, as in a 32-bit program, or a runtime that makes the prctls
 * itself. They are reached as a debugger would, while their thread waits.
 */
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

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
	struct perfgate_marker fresh = { .notify = PERFGATE_MARKER_SLOTS,
					 .self = block,
					 .hears_spans = PERFGATE_MARKER_SLOTS };

	if (!block)
		return put(task, answer, &(uint64_t){ PERFGATE_MARKER_NEEDS_MEMORY },
			   sizeof(block));
	if (!task->block && !put(task, block, &fresh, sizeof(fresh)))
		return false;
	task->block = block;
	return put(task, answer, &block, sizeof(block));
}

void blocks_read_name(const struct task *task, uint64_t address, char name[NAME_BYTES])
{
	ssize_t got = get(task, address, name, NAME_BYTES);

	if (got <= 0 || (got < NAME_BYTES && strnlen(name, got) == (size_t)got))
		memcpy(name, UNREADABLE_NAME, sizeof(UNREADABLE_NAME));
}

static void read_span(const struct task *task, uint64_t address, enum request kind,
		      struct remote_mark *remote)
{
	remote->address = address;
	remote->mark = (struct mark){ kind, NULL, &remote->span, task->pid };
	if (get(task, address, &remote->span, sizeof(remote->span)) != sizeof(remote->span))
		remote->span = (struct perfgate_span_data){ 0 };
}

/* A call that a signal has restarted comes twice, with the same state. */
static bool read_boundary(struct task *task, bool pushed, struct remote_mark *remote)
{
	struct perfgate_marker block;
	uint32_t slot;

	remote->mark = (struct mark){ pushed ? REQUEST_PUSH : REQUEST_POP,
				      pushed ? remote->name : NULL, NULL, 0 };
	memcpy(remote->name, UNREADABLE_NAME, sizeof(UNREADABLE_NAME));
	if (get(task, task->block, &block, sizeof(block)) != sizeof(block))
		return true;
	slot = (block.state & PERFGATE_MARKER_DEPTH) - pushed;
	if (slot >= PERFGATE_MARKER_SLOTS ||
	    (block.state == task->seen_state && (pushed || slot || !block.stray_pops)))
		return false;
	task->seen_state = block.state;
	if (pushed && span_in_slot(block.name[slot]))
		read_span(task, (uintptr_t)span_in_slot(block.name[slot]), REQUEST_ENTER, remote);
	else if (pushed)
		blocks_read_name(task, block.name[slot], remote->name);
	return true;
}

bool blocks_read(struct task *task, uint64_t operation, uint64_t argument,
		 struct remote_mark *remote)
{
	bool begins = operation == PERFGATE_MARKER_SPAN_BEGUN;

	if (!task->block)
		return false;
	remote->is_leave = operation == PERFGATE_MARKER_POPPED && argument == PERFGATE_MARKER_LEFT;
	if (operation == PERFGATE_MARKER_PUSHED || operation == PERFGATE_MARKER_POPPED)
		return read_boundary(task, operation == PERFGATE_MARKER_PUSHED, remote);
	if (!begins && operation != PERFGATE_MARKER_SPAN_ENDED)
		return false;
	read_span(task, argument, begins ? REQUEST_BEGIN : REQUEST_END, remote);
	if (begins && remote->span.name) {
		blocks_read_name(task, remote->span.name, remote->name);
		remote->mark.name = remote->name;
	}
	/* What blocks_answer() has written tells a call that was restarted. */
	return remote->span.check == PERFGATE_SPAN_OPEN && (!begins || !remote->span.key);
}

void blocks_answer(const struct task *task, const struct remote_mark *remote)
{
	enum request kind = remote->mark.kind;

	if (kind == REQUEST_BEGIN)
		put(task, remote->address, &remote->span, sizeof(remote->span));
	else if (kind == REQUEST_END)
		put(task, remote->address, &(uint64_t){ PERFGATE_SPAN_ENDED }, sizeof(uint64_t));
	else if (kind == REQUEST_ENTER || remote->is_leave)
		put(task, task->block + offsetof(struct perfgate_marker, time_ns),
		    &task->trail->thread->since_ns, sizeof(uint64_t));
}

void blocks_forget(struct task *task, bool whole)
{
	if (whole)
		arrfree(task->process->spare_blocks);
	else if (task->block)
		arrput(task->process->spare_blocks, task->block);
	task->block = task->seen_state = 0;
}
