/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_TALLY_WAKER_CHAIN_H
#define PG_TALLY_WAKER_CHAIN_H

#include "uapi/perfgate.h"

struct pg_node;

struct pg_waker {
	struct perfgate_waker facts;
	const struct pg_node *node; /* NULL unless it is a thread with a ledger */
};

/* Who ended a wait, who had ended that one's wait, and so on. */
struct pg_waker_chain {
	unsigned int count;
	struct pg_waker wakers[PERFGATE_MAX_WAKERS];
};

#define PG_RECENT_WAITS 3

/* The end of a ledger, with PERFGATE_TALLIES_WAKERS. By tally/wakers.c. */
struct pg_wakers {
	bool away; /* on no CPU */
	bool exited_dumpable;
	int cpu; /* the one that it waits for */
	/* By its waker, under its pi_lock. It is read only between a wakeup and the CPU. */
	struct pg_waker_chain pending;
	/* These change as it gets a CPU, and are read only there. */
	struct pg_waker_chain latest[PERFGATE_NR_WAITS];
	struct pg_waker_chain recent[PG_RECENT_WAITS]; /* long waits that may have held others up */
};

#endif
