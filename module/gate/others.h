/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PG_GATE_OTHERS_H
#define PG_GATE_OTHERS_H

#include "core/watch.h"

/* Whether the session has a place for their work. */
static inline bool pg_others_are_shown(struct pg_session *session)
{
	return (READ_ONCE(session->settings.sampling) & PERFGATE_SAMPLING_LABEL) ||
	       READ_ONCE(session->tallies);
}

/* Whether the watch's task has to be told of changes, since it cannot wait for a sample. */
static inline bool pg_others_concern(struct pg_watch *watch)
{
	return watch->session->settings.is_strict &&
	       (pg_watch_is_switched(watch) || READ_ONCE(watch->tallied));
}

/* Call after a change of path. Pairs with pg_others_listen(): that sees the path, or this the task. */
static inline bool pg_others_are_listening(struct pg_process *process)
{
	/* See above. */
	smp_mb();
	return !hlist_empty(&process->listeners);
}

/* A quick first test, for a sample. */
static inline bool pg_others_may_include(struct pg_session *session, struct pg_task *t)
{
	return READ_ONCE(session->has_triggers) || !hlist_empty(&t->process->markers);
}

bool pg_others_include(struct pg_session *session, struct pg_task *t);
bool pg_others_have(struct pg_session *session, struct pg_task *t);
bool pg_others_take_sample(struct pg_session *session, struct pg_task *t, enum pg_state setting);
bool pg_others_is_out_of_date(struct pg_task *t);
void pg_others_stop_listening(struct pg_task *t);
bool pg_others_listen(struct pg_task *t);

#endif
