// SPDX-License-Identifier: GPL-2.0-only
/* A session's life, from the open of the device to its last close. Task context. */
#include "core/watch.h"
#include "gate/census.h"
#include "gate/cpu_wide.h"
#include "gate/hearing.h"
#include "tally/enrol.h"
#include "sample/lock_acquire.h"
#include "attach/group.h"
#include "attach/lifetime.h"
#include "attach/settings.h"
#include "attach/sweep.h"

struct pg_session *pg_lifetime_begin(void)
{
	struct pg_session *session = pg_session_create();
	int err;

	if (IS_ERR(session))
		return session;
	session->missed_before = pg_missed_by_module();
	session->missed_locks_before = pg_lock_acquire_missed();
	pg_settings_reset(session);
	pg_census_init(session);
	pg_sweep_init(session);
	err = pg_session_publish(session);
	if (err) {
		pg_session_destroy(session);
		return ERR_PTR(err);
	}
	pg_pools_widen(1);
	return session;
}

void pg_lifetime_end(struct pg_session *session)
{
	pg_session_unpublish(session);

	mutex_lock(&session->mutex);
	session->ended = true;
	pg_group_leave_all(session);
	mutex_unlock(&session->mutex);
	pg_sweep_stop(session);

	/* In this order, since a session with CPU-wide events gains watches, and a watch takes censuses. */
	pg_cpu_wide_remove_session(session);
	pg_watch_remove_all(session);
	pg_hearing_end(session);
	pg_census_end(session);
	pg_enrol_end(session);

	pg_pools_widen(-1);
	pg_session_destroy(session);
}
