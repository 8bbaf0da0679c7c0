/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_CORE_WORK_H
#define PG_CORE_WORK_H

#include "core/task.h"

#define PG_TODO_MATCH BIT(0) /* make the task's own copies match */
#define PG_TODO_RECHECK BIT(1) /* the same, after waiting for those who are switching them */
#define PG_TODO_KICK_TEAM BIT(2)
#define PG_TODO_KICK_PROCESS BIT(3)
#define PG_TODO_SESSIONS BIT(4) /* switch the sessions of scope all whose gate it moved */
#define PG_TODO_ADOPT BIT(5) /* look at the event that the system call returned */
#define PG_TODO_REVIEW BIT(6) /* empty its review queue */
#define PG_TODO_REFILL BIT(7) /* the pools */
#define PG_TODO_EXECED BIT(8) /* an exec has enabled a copy that was not switched when it began */
#define PG_TODO_KICK_DESCENDANTS BIT(9)
#define PG_TODO_OWN_EVENTS BIT(10) /* its call also enabled or disabled the events that it opened */
#define PG_TODO_FAMILY BIT(11) /* have CPU-wide sessions watch its threads and descendants */
#define PG_TODO_CENSUS BIT(12)
#define PG_TODO_OPENING BIT(13) /* the move was an open */
#define PG_TODO_KICK_MARKER BIT(14) /* the threads that have its path */
#define PG_TODO_MARKER_CALL BIT(15) /* the system call was a marker's */
#define PG_TODO_INHERIT_PATH BIT(16)
#define PG_TODO_BOUNDARY BIT(17) /* its path may have changed */
#define PG_TODO_REJOIN BIT(18) /* it was left out of kicks while it slept */
#define PG_TODO_TALLY BIT(19) /* bring its ledgers up to date */
#define PG_TODO_TALLY_FOLLOWERS BIT(20) /* and those of its followers that are running */
#define PG_TODO_START_CALLS BIT(21) /* the calls that it has just begun start after this work */
#define PG_TODO_FOLLOW BIT(22) /* its path may have changed with another task's */
#define PG_TODO_TIES BIT(23) /* other tasks' paths may have changed with its own */
#define PG_TODO_SPAN_CALL BIT(25) /* the system call was about a span */
#define PG_TODO_SETTLE_SPANS BIT(26) /* those of its process will never end */
#define PG_TODO_ANY GENMASK(27, 0) /* the bits above are the state of the work */
#define PG_TODO_PATHS                                                                     \
	(PG_TODO_MARKER_CALL | PG_TODO_INHERIT_PATH | PG_TODO_BOUNDARY | PG_TODO_FOLLOW | \
	 PG_TODO_TIES)
#define PG_TODO_KICKS \
	(PG_TODO_KICK_TEAM | PG_TODO_KICK_PROCESS | PG_TODO_KICK_DESCENDANTS | PG_TODO_KICK_MARKER)

#define PG_WORK_RUNNING BIT(30)

/* For any work, while it keeps its CPU. Modules have little room for such variables. */
DECLARE_PER_CPU(struct cpumask, pg_cpus_to_interrupt);

/* Returns what there is to do. */
static inline unsigned long pg_work_begin(struct pg_task *t)
{
	return atomic_long_xchg(&t->todo, PG_WORK_RUNNING);
}

/* After this the module may be unloaded, once the caller has returned. */
static inline void pg_work_end(struct pg_task *t)
{
	atomic_long_fetch_andnot_release(PG_WORK_RUNNING, &t->todo);
}

void pg_work_init(void (*run)(struct callback_head *work), void (*cancelled)(struct pg_task *t));
bool pg_work_defer(struct pg_task *t, unsigned long todo);
void pg_work_defer_at_exit(struct pg_task *t, unsigned long todo);
bool pg_work_defer_to(struct pg_task *t, unsigned long todo);
void pg_work_note(struct pg_task *t, unsigned long todo);
bool pg_work_is_queued(struct pg_task *t);
bool pg_work_is_running(struct pg_task *t);
void pg_work_stop(void);

#endif
