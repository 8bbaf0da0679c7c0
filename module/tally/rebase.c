// SPDX-License-Identifier: GPL-2.0-only
/*
 * With strict paths, the levels that a task has inherited can end beneath its own calls. Those go on, in
 * their new rows. Runs in probes and in the task's work, under RCU and the ledger's lock.
 */
#include "gate/others.h"
#include "gate/view.h"
#include "region/path.h"
#include "tally/ledger.h"
#include "tally/rebase.h"

struct stacking {
	struct pg_ledger *ledger;
	struct pg_lack *lack;
	struct pg_node *node;
	unsigned int depth;
	bool writes; /* otherwise it only finds what is lacking */
};

static void stack(struct stacking *stacking, const char *name, struct pg_ledger_level level)
{
	struct pg_ledger *ledger = stacking->ledger;
	struct pg_node *node = stacking->node;
	size_t length = strlen(name);

	if (stacking->lack->what || node->is_other || node->levels == PERFGATE_MAX_LEVELS ||
	    (node->parent && pg_node_is_named(node, name, length)))
		return;
	node = pg_store_find(ledger->tallies, node, name, length);
	if (!node) {
		pg_lack(stacking->lack, PG_LACKS_NODE, ledger, stacking->node);
		strscpy(stacking->lack->name, name, sizeof(stacking->lack->name));
		return;
	}
	level.row = xa_load(&ledger->rows, node->id);
	if (!level.row || (level.kind == PG_LEVEL_CALL && !level.row->histogram))
		pg_lack(stacking->lack,
			level.kind == PG_LEVEL_CALL ? PG_LACKS_HISTOGRAM : PG_LACKS_ROW, ledger,
			node);
	else if (stacking->writes)
		ledger->levels[++stacking->depth] = level;
	stacking->node = node;
}

static void stack_all(struct pg_ledger *ledger, const struct pg_path *path, unsigned int first_own,
		      struct pg_lack *lack, bool writes)
{
	struct stacking stacking = { ledger, lack, ledger->tallies->root, 0, writes };
	struct pg_ledger_level inherited = { .start_ns = ledger->since_ns,
					     .kind = PG_LEVEL_INHERITED };
	size_t at;

	for (at = 0; at < path->size; at += strlen(path->names + at) + 1)
		stack(&stacking, path->names + at, inherited);
	for (at = first_own; at <= ledger->depth; at++)
		stack(&stacking, ledger->levels[at].row->node->name, ledger->levels[at]);
	if (writes)
		ledger->depth = stacking.depth;
}

/* Returns false if that cannot be done at all, as inside a span. */
static bool move_calls(struct pg_ledger *ledger, struct pg_path *path, struct pg_lack *lack)
{
	struct pg_watch *watch = ledger->watch;
	unsigned int first_own = 1;

	if (!path || ledger->nr_visits || pg_store_is_starved(ledger->tallies))
		return false;
	while (first_own <= ledger->depth && ledger->levels[first_own].kind == PG_LEVEL_INHERITED)
		first_own++;
	pg_path_read_inherited(path, watch->session, watch->task);
	if (path->in_span || (first_own <= ledger->depth && path->levels >= first_own))
		return false;
	stack_all(ledger, path, first_own, lack, false);
	if (!lack->what)
		stack_all(ledger, path, first_own, lack, true);
	return true;
}

/* It changes when the task's path does, for a reason other than its own boundaries. */
static u64 fingerprint(struct pg_watch *watch)
{
	struct pg_task *t = watch->task;
	u64 frames = pg_view_inherited_frames(watch);

	if (frames)
		frames &= ~pg_view_frames(t, watch);
	if (!pg_owns_marker(t, pg_task_marker(t)))
		return frames;
	return (pg_view_of(t).hidden << 1 | pg_others_have(watch->session, t)) ^ frames << 32;
}

/* Comes before the path is read. Returns false if something is lacking, and nothing has changed. */
bool pg_rebase(struct pg_ledger *ledger, struct pg_lack *lack)
{
	u64 now = fingerprint(ledger->watch);
	bool has_moved;

	if (now == ledger->fingerprint || ledger->newcomers == PG_LEVEL_PARTIAL) {
		ledger->fingerprint = now;
		return true;
	}
	has_moved = move_calls(ledger, pg_path_get(), lack);
	pg_path_put();
	if (lack->what)
		return false;
	ledger->fingerprint = now;
	ledger->fresh = PG_NO_LEVEL;
	if (has_moved)
		return true;
	/* Each call still counts once, and the rest of its work goes to the new row. */
	while (ledger->depth)
		pg_ledger_pop(ledger, false, ktime_get_mono_fast_ns());
	ledger->newcomers = PG_LEVEL_INHERITED;
	return true;
}
