/* SPDX-License-Identifier: MIT */
/* What happens in a program, as the backend without the module hears of it. */
#ifndef USERLIB_JOURNAL_JOURNAL_H
#define USERLIB_JOURNAL_JOURNAL_H

#include <stdint.h>

#include <linux/perfgate.h>

#define JOURNAL_LIBRARY "journal.so"

/*
 * An operation of PERFGATE_PRCTL. It takes the address of the thread's block and the second of its
 * CLOCK_MONOTONIC, and returns a descriptor for the thread's ring. ENOMEM takes the block without one.
 */
#define JOURNAL_OFFER 0x100

/* Profiles hold these, so the numbers stay. */
enum entry_kind {
	ENTRY_END, /* of a stored journal */
	ENTRY_LAUNCH, /* the program's first task */
	ENTRY_FORK, /* its data is a struct birth */
	ENTRY_EXEC, /* its data is the new name */
	ENTRY_RENAME,
	ENTRY_EXIT,
	ENTRY_OPEN,
	ENTRY_CLOSE,
	ENTRY_PUSH, /* its data is the name, without a NUL */
	ENTRY_POP,
	ENTRY_LOST, /* the thread's path is unknown from here */
	ENTRY_FOUND, /* it is known again, and pushes that are no calls follow */
	/* The rest are not stored. */
	ENTRY_RUNS,
	ENTRY_BLOCKS,
	ENTRY_PREEMPTED,
};

#define ENTRY_PROXY 1 /* a call that a preloaded library made */
#define ENTRY_NO_CALL 1 /* a push that was made earlier */
#define ENTRY_STRAY 1 /* a pop by a thread that has popped with nothing pushed */

struct journal_entry {
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	uint32_t tid;
	uint8_t kind, slot, flags, size;
	char data[PERFGATE_MAX_NAME + 1]; /* a name that fills it was cut */
};

struct birth {
	uint32_t pid, maker;
};

/* In a ring or a file, an entry has only as much of its data as it needs. */
#define ENTRY_HEAD __builtin_offsetof(struct journal_entry, data)
#define ENTRY_LENGTH(size) (ENTRY_HEAD + (((size) + 7U) & ~7U))

/* A thread writes, and perfgate reads. An entry never wraps: there is room for it past the end. */
struct ring {
	uint32_t head;
	uint32_t size; /* a power of two */
	uint32_t awaited; /* changes to slots below this go through the prctl instead */
	uint32_t apart[29]; /* the rest has cache lines of its own */
	uint32_t tail;
	uint32_t apart_too[31];
	char bytes[];
};

#define RING_BYTES(size) (sizeof(struct ring) + (size) + sizeof(struct journal_entry))

#endif
