// SPDX-License-Identifier: MIT
/*
 * With no times of wakeups, the recorder shares a thread's time in the run queue among its blocks by their
 * lengths. That is right for their sum and not for any one, so a single call has its blocks undivided.
 */
#include <math.h>

#include "report/whole_blocks.h"
#include "util/containers.h"

/* A length is on the recorder's clock, and a time on the kernel's. */
#define CLOCKS_APART_NS 200
#define CLOCKS_APART_SHARE 0.001

struct wait_key {
	uint64_t time_ns;
	uint32_t tid, kind;
};

struct queue_wait {
	uint64_t end_ns, length_ns;
};

/* Each is there under its own key, and under that of its block. */
static TABLE_OF(struct wait_key, struct queue_wait) queue_waits;
static TABLE_OF(int, struct queue_wait) next_waits;

static struct wait_key key_of(const struct piece *piece, uint64_t time_ns, unsigned int kind)
{
	return (struct wait_key){ time_ns, piece->tid, PERFGATE_CALL_WAIT + kind };
}

static void find_pair(const struct piece *piece, void *unused)
{
	int tid = piece->tid;
	struct queue_wait next;

	(void)unused;
	/* A wait that has a waker has the time of its wakeup too. */
	if (!piece_is_wait(piece) || piece->wakers)
		return;
	if (!piece->stack) {
		hmput(next_waits, tid, ((struct queue_wait){ piece->time_ns, piece->period }));
		return;
	}
	next = hmget(next_waits, tid);
	if (fabs((double)(int64_t)(next.end_ns - next.length_ns - piece->time_ns)) >
	    CLOCKS_APART_NS + CLOCKS_APART_SHARE * (double)next.length_ns)
		return;
	hmput(queue_waits, key_of(piece, piece->time_ns, PERFGATE_WAIT_BLOCKED), next);
	hmput(queue_waits, key_of(piece, next.end_ns, PERFGATE_WAIT_PREEMPTED), next);
}

void whole_blocks_find(void)
{
	pieces_walk(find_pair, NULL);
	hmfree(next_waits);
}

bool whole_blocks_join(struct piece *piece)
{
	struct wait_key key = { piece->time_ns, piece->tid, piece->call.kind };
	__typeof__(queue_waits) entry = piece_is_wait(piece) ? hmfind(queue_waits, key) : NULL;

	if (!entry)
		return true;
	piece->time_ns = entry->value.end_ns;
	piece->period += entry->value.length_ns;
	return piece->stack;
}

uint64_t whole_block_queued_ns(const struct piece *piece)
{
	struct wait_key key = key_of(piece, piece->time_ns, PERFGATE_WAIT_PREEMPTED);
	__typeof__(queue_waits) entry = piece->stack ? hmfind(queue_waits, key) : NULL;

	return entry ? entry->value.length_ns : 0;
}

void whole_blocks_free(void)
{
	hmfree(queue_waits);
}
