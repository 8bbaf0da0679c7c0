/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_SWITCH_USER_ENABLE_H
#define PG_SWITCH_USER_ENABLE_H

#include <linux/sched/clock.h>
#include <linux/wait_bit.h>

#include "core/event.h"
#include "gate/state.h"

static __always_inline bool pg_session_allows(struct pg_session *session, struct pg_task *t)
{
	if (session->settings.one_gate)
		return READ_ONCE(session->all.switch_open) &&
		       (!t || pg_gate_is_selected(session, t));
	return pg_gate_is_open(session, t) && pg_gate_is_selected(session, t);
}

static __always_inline bool pg_gate_allows(struct pg_event *weak, struct pg_task *t)
{
	return READ_ONCE(weak->leaving) || pg_session_allows(weak->session, t);
}

/* Whether the copy of task @t should be enabled. Needs RCU. */
static __always_inline bool pg_copy_should_run(struct pg_event *weak, struct pg_task *t)
{
	return pg_is_user_enabled(weak, t) && pg_gate_allows(weak, t);
}

static __always_inline bool pg_may_be_switched(struct pg_event *weak)
{
	/* Pairs with pg_user_enable_start(). */
	return atomic_read_acquire(&weak->switchers) && !READ_ONCE(weak->leaving);
}

/* While a task is a switcher, the event's file stays open and so its copies stay alive. */
static __always_inline bool pg_switcher_get(struct pg_event *weak)
{
	return atomic_inc_not_zero(&weak->switchers);
}

static __always_inline void pg_switcher_put(struct pg_event *weak)
{
	if (atomic_dec_and_test(&weak->switchers))
		wake_up_var(&weak->switchers);
}

/* @start is from local_clock(), which can step back a little when a task changes CPU. */
static inline void pg_count_switch_time(struct pg_session *session, u64 start)
{
	pg_count_by(session, switch_ns, max_t(s64, local_clock() - start, 0));
}

void pg_user_enable_start(struct pg_event *weak);
void pg_user_enable_leave(struct pg_event *weak);
void pg_user_enable_stop(struct pg_event *weak);
void pg_user_enable_record(struct pg_event *weak, bool enable);
bool pg_user_enable_take_held(struct pg_event *weak);
struct perf_event *pg_user_enable_intercept(struct perf_event *copy, bool enable);
void pg_user_enable_modifying(struct perf_event *copy);
bool pg_user_enable_was_modified(struct pg_event *weak);
void pg_user_enable_follow_attr(struct pg_event *weak);
unsigned long pg_user_enable_exec(struct pg_task *t);
void pg_user_enable_after_exec(struct pg_task *t, struct perf_event_context *ctx);
void pg_user_enable_init(void);

#endif
