// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the current task's whole path, and makes its ledger's levels match: those that have gone end, and
 * new ones begin. Runs in probes and in the task's work, under RCU and the ledger's lock.
 */
#include "region/frames.h"
#include "region/table.h"
#include "tally/followers.h"
#include "tally/ledger.h"
#include "tally/levels.h"

/* A path on its way to becoming the ledger's. */
struct walk {
	struct pg_ledger *ledger;
	struct pg_lack *lack;
	struct pg_node *node; /* as far as it has got */
	unsigned int depth;
	bool has_levels; /* a follower only needs the node */
	u64 now;
};

static void lack(struct walk *walk, int what, struct pg_node *node)
{
	walk->lack->what = what;
	walk->lack->ledger = walk->ledger;
	walk->lack->node = node;
}

static void end_from(struct walk *walk, unsigned int depth)
{
	while (walk->ledger->depth > depth)
		pg_ledger_pop(walk->ledger, !walk->ledger->cut_short, walk->now);
}

static bool begin(struct walk *walk, struct pg_node *node, enum pg_level_kind kind)
{
	struct pg_ledger *ledger = walk->ledger;
	struct pg_row *row = xa_load(&ledger->rows, node->id);

	end_from(walk, walk->depth);
	if (!row || (kind == PG_LEVEL_CALL && !row->histogram)) {
		lack(walk, kind == PG_LEVEL_CALL ? PG_LACKS_HISTOGRAM : PG_LACKS_ROW, node);
		return false;
	}
	pg_ledger_push(ledger, row, kind,
		       kind == PG_LEVEL_PARTIAL ? ledger->watch->enrolled_ns : walk->now);
	return true;
}

static void step(struct walk *walk, const char *name, size_t length, enum pg_level_kind kind)
{
	struct pg_ledger *ledger = walk->ledger;
	struct pg_node *old = walk->has_levels && walk->depth < ledger->depth ?
				      ledger->levels[walk->depth + 1].row->node :
				      NULL;
	struct pg_node *node = old;

	if (walk->lack->what || walk->node->is_other || walk->depth == PERFGATE_MAX_LEVELS)
		return;
	if (!old || !pg_node_is_named(old, name, length))
		node = pg_store_find(ledger->tallies, walk->node, name, length);
	if (!node) {
		lack(walk, PG_LACKS_NODE, walk->node);
		memcpy(walk->lack->name, name, length + 1);
	} else if (!walk->has_levels || node == old || begin(walk, node, kind)) {
		walk->node = node;
		walk->depth++;
	}
}

static void step_through(struct walk *walk, bool functions, enum pg_level_kind kind)
{
	struct pg_watch *watch = walk->ledger->watch;
	struct pg_path *path = pg_path_get();
	size_t at, length;

	if (!path) {
		pg_count(watch->session, missed);
		goto put;
	}
	if (functions)
		pg_path_read_with_functions(path, watch->session, watch->task);
	else
		pg_path_read(path, watch->session, watch->task, NULL);
	pg_path_count_flags(path, watch->session);
	for (at = 0; at < path->size; at += length + 1) {
		length = strlen(path->names + at);
		step(walk, path->names + at, length, kind);
	}
	memcpy(walk->ledger->levels_before, path->levels_before,
	       sizeof(walk->ledger->levels_before));
put:
	pg_path_put();
}

/* A call keeps the path that it began on, whatever the thread whose marker it follows does meanwhile. */
static void step_through_functions(struct walk *walk, unsigned int count)
{
	struct pg_ledger *ledger = walk->ledger;
	struct pg_watch *watch = ledger->watch;
	unsigned int i;

	if (ledger->leads && ledger->depth > ledger->borrowed) {
		walk->depth = ledger->borrowed;
		walk->node = ledger->levels[walk->depth].row->node;
	} else if (pg_names_marker(watch->session, watch->task)) {
		step_through(walk, false, PG_LEVEL_INHERITED);
	}
	ledger->borrowed = walk->depth;
	for (i = 0; i < count; i++) {
		const struct pg_name *name =
			pg_table_function(watch->session, watch->frames->function[i]);

		if (name &&
		    !(walk->depth && pg_node_is_named(walk->node, name->text, name->length)))
			step(walk, name->text, name->length, ledger->newcomers);
	}
}

static void follow(struct walk *walk, bool settled)
{
	struct pg_ledger *ledger = walk->ledger;
	bool led = ledger->leads;

	end_from(walk, 0);
	walk->has_levels = false;
	if (led)
		pg_ledger_follow(ledger, walk->node, settled);
	if (pg_followers_catch_up(ledger, settled))
		return;
	/* Its maker may have made its first marker a moment ago. */
	if (pg_path_may_read_current(ledger->watch->session))
		step_through(walk, true, PG_LEVEL_INHERITED);
	pg_ledger_follow(ledger, walk->node, settled);
}

/* A thread that marks for the first time, or execs, owns names that it did not push. */
static void note_marker(struct pg_ledger *ledger, struct pg_marker *own)
{
	if (!own != !ledger->marker && ledger->newcomers == PG_LEVEL_CALL)
		ledger->newcomers = PG_LEVEL_INHERITED;
	ledger->marker = own;
}

/* Goes as far as it can without what it lacks. The caller has read the counters. */
void pg_levels_read(struct pg_ledger *ledger, bool settled, struct pg_lack *lack)
{
	struct walk walk = {
		ledger, lack, ledger->tallies->root, 0, true, ktime_get_mono_fast_ns()
	};
	struct pg_watch *watch = ledger->watch;
	struct pg_marker *marker = pg_task_marker(watch->task);
	unsigned int functions = watch->frames ? pg_frames_count(watch) : 0;
	bool owns = pg_owns_marker(watch->task, marker), may_read = true;

	note_marker(ledger, owns ? marker : NULL);
	if (marker || functions)
		may_read = pg_path_may_read_current(watch->session);
	if (!may_read)
		pg_count(watch->session, unreadable_names);
	else if (owns)
		step_through(&walk, true, ledger->newcomers);
	else if (functions)
		step_through_functions(&walk, functions);

	if (may_read && !owns && !functions) {
		follow(&walk, settled);
	} else {
		end_from(&walk, walk.depth);
		pg_ledger_lead(ledger, settled);
	}
	ledger->stale = lack->what;
	ledger->in_step = owns && may_read && !functions && !ledger->stale && marker->extent.live;
	if (ledger->in_step)
		ledger->state = READ_ONCE(marker->block->state);
	if (!ledger->stale)
		ledger->newcomers = PG_LEVEL_CALL;
	if (!ledger->placed && (!ledger->stale || pg_store_is_starved(ledger->tallies))) {
		ledger->placed = true;
		pg_ledger_read_counters(ledger);
	}
}
