// SPDX-License-Identifier: GPL-2.0-only
/*
 * The backstop for what no probe sees: an event whose last reference goes by munmap or exit, and the
 * disarming of the probes. Runs in a worker about five times a second, under session->mutex.
 */
#include "core/probes.h"
#include "attach/group.h"
#include "attach/sweep.h"

/* A sweep takes time for every event, so a large session gets fewer. */
static void schedule_sweep(struct pg_session *session)
{
	queue_delayed_work(system_long_wq, &session->sweep,
			   msecs_to_jiffies(200 + READ_ONCE(session->nr_events) / 100));
}

void pg_sweep_now(struct pg_session *session)
{
	pg_group_review_all(session);
	if (!pg_probes_are_armed())
		session->disarmed = true;
}

static void sweep(struct work_struct *work)
{
	struct pg_session *session = container_of(work, struct pg_session, sweep.work);

	/* A profiler can stall whoever holds the mutex, and must not tie up workers that way. */
	if (!mutex_trylock(&session->mutex)) {
		schedule_sweep(session);
		return;
	}
	pg_sweep_now(session);
	if (!session->ended && session->nr_events)
		schedule_sweep(session);
	mutex_unlock(&session->mutex);
}

/* Call when an event has joined. */
void pg_sweep_start(struct pg_session *session)
{
	lockdep_assert_held(&session->mutex);
	if (!session->hears_closes)
		session->hears_closes = pg_probes_hear_closes();
	schedule_sweep(session);
}

void pg_sweep_init(struct pg_session *session)
{
	INIT_DELAYED_WORK(&session->sweep, sweep);
	session->disarmed = !pg_probes_are_armed();
}

/* Call without the mutex, once the session has ended. */
void pg_sweep_stop(struct pg_session *session)
{
	cancel_delayed_work_sync(&session->sweep);
	if (session->hears_closes)
		pg_probes_ignore_closes();
}
