// SPDX-License-Identifier: GPL-2.0-only
/* Whose path a follower has, in a session's tallies. Runs in any context, NMI too, under RCU. */
#include "gate/names.h"
#include "gate/view.h"
#include "region/frames.h"
#include "tally/leader.h"

/*
 * Returns the ledger that holds the path, or NULL. Then @known says whether the path is empty, or is
 * that of a thread which has no ledger: one that has slept since the session began, or is not watched.
 */
struct pg_ledger *pg_leader_of_path(struct pg_watch *watch, bool *known)
{
	struct pg_marker *marker = watch->session->settings.is_strict ?
					   pg_view_of(watch->task).marker :
					   pg_names_marker(watch->session, watch->task);
	struct pg_task *owner = marker ? READ_ONCE(marker->owner) : NULL;
	struct pg_watch *other = pg_frames_holder(watch->session, watch->task);
	struct pg_ledger *ledger = other ? pg_ledger_of(other) : NULL;

	*known = true;
	if (ledger && READ_ONCE(ledger->leads))
		return ledger;
	if (!owner)
		return NULL;
	other = pg_watch_find(owner, watch->session);
	ledger = other ? pg_ledger_of(other) : NULL;
	*known = ledger && READ_ONCE(ledger->leads);
	return *known ? ledger : NULL;
}
