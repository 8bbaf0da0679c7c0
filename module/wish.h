/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_WISH_H
#define PG_WISH_H

#include "event.h"
#include "gate.h"

/* enable_on_exec is a wish for one copy, and for those that are inherited from it afterwards. */
static __always_inline bool pg_wish_is_on(struct pg_event *weak, struct pg_task *t)
{
	if (READ_ONCE(weak->limited) && !atomic_read(&weak->root->event_limit))
		return false;
	return READ_ONCE(weak->wish) || (t && READ_ONCE(weak->on_exec) &&
					 READ_ONCE(t->exec_stamp) > READ_ONCE(weak->disable_stamp));
}

static __always_inline bool pg_wish_gate_allows(struct pg_event *weak, struct pg_task *t)
{
	if (READ_ONCE(weak->leaving))
		return true;
	if (weak->session->scope == PERFGATE_SCOPE_ALL)
		return READ_ONCE(weak->session->aim_open);
	return pg_gate_is_open(weak->session, t);
}

/* Whether the copy of task @t should be enabled. Needs RCU. */
static __always_inline bool pg_wish_should_run(struct pg_event *weak, struct pg_task *t)
{
	return pg_wish_is_on(weak, t) && pg_wish_gate_allows(weak, t);
}

u64 pg_wish_stamp(void);
void pg_wish_start(struct pg_event *weak);
struct perf_event *pg_wish_intercept(struct perf_event *copy, bool enable);
void pg_wish_record(struct pg_event *weak, bool enable);
void pg_wish_modifying(struct perf_event *copy);
unsigned long pg_wish_exec(struct pg_task *t);
void pg_wish_after_exec(struct pg_task *t, struct perf_event_context *ctx);
void pg_wish_init(void);

#endif
