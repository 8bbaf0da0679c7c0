// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the current task's whole path, and makes its ledger's levels match: those that have gone end, and
 * new ones begin. Runs in probes and in the task's work, under RCU and the ledger's lock.
 */
#include "gate/view.h"
#include "region/frames.h"
#include "region/span.h"
#include "region/table.h"
#include "tally/followers.h"
#include "tally/ledger.h"
#include "tally/levels.h"
#include "tally/rebase.h"
#include "tally/visits.h"

/* Spans to read in one probe. The task's work reads any more. */
#define SPANS_IN_PROBE 2

/* A path on its way to becoming the ledger's. */
struct walk {
	struct pg_ledger *ledger;
	struct pg_lack *lack;
	struct pg_node *node; /* as far as it has got */
	unsigned int depth;
	bool has_levels; /* a follower only needs the node */
	u64 now;
	unsigned int nr_visits;
	unsigned int spans_left; /* that it may read */
	bool stuck; /* at a span that it could not visit */
};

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
		pg_lack(walk->lack, kind == PG_LEVEL_CALL ? PG_LACKS_HISTOGRAM : PG_LACKS_ROW,
			ledger, node);
		return false;
	}
	if (node == ledger->lasting && kind == PG_LEVEL_INHERITED)
		kind = PG_LEVEL_VISIT;
	pg_ledger_push(ledger, row, kind, walk->now);
	return true;
}

/* The level that the ledger has next, or NULL. */
static struct pg_ledger_level *old_level(struct walk *walk)
{
	struct pg_ledger *ledger = walk->ledger;

	return walk->has_levels && walk->depth < ledger->depth ? &ledger->levels[walk->depth + 1] :
								 NULL;
}

static void step(struct walk *walk, const char *name, size_t length, enum pg_level_kind kind)
{
	struct pg_ledger *ledger = walk->ledger;
	struct pg_ledger_level *level = old_level(walk);
	struct pg_node *old = level && !level->is_visit ? level->row->node : NULL;
	struct pg_node *node = old;

	if (walk->lack->what || walk->node->is_other)
		return;
	if (walk->node->levels == PERFGATE_MAX_LEVELS) {
		pg_count(ledger->watch->session, deep_paths);
		return;
	}
	if (!old || !pg_node_is_named(old, name, length))
		node = pg_store_find(ledger->tallies, walk->node, name, length);
	if (!node) {
		pg_lack(walk->lack, PG_LACKS_NODE, ledger, walk->node);
		memcpy(walk->lack->name, name, length + 1);
	} else if (!walk->has_levels || node == old || begin(walk, node, kind)) {
		walk->node = node;
		walk->depth++;
	}
}

/* For the path of another thread. */
static void step_through(struct walk *walk, bool functions)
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
		step(walk, path->names + at, length, PG_LEVEL_INHERITED);
	}
put:
	pg_path_put();
}

/* The first name after a span may be the same as that span's last, and then adds no level. */
static void step_through_slots(struct walk *walk, struct pg_path *path, struct pg_slots slots)
{
	struct pg_ledger *ledger = walk->ledger;
	u8 depths[PERFGATE_MAX_LEVELS + 1];
	unsigned int level = 0, slot;
	size_t at, length;

	memset(path->levels_before, 0, sizeof(path->levels_before));
	pg_path_read_slots(path, ledger->watch->session, ledger->watch->task, &slots);
	pg_path_count_flags(path, ledger->watch->session);
	for (at = 0; at < path->size; at += length + 1) {
		length = strlen(path->names + at);
		depths[level++] = walk->depth;
		if (at || !walk->node->parent || !pg_node_is_named(walk->node, path->names, length))
			step(walk, path->names + at, length, ledger->newcomers);
	}
	depths[level] = walk->depth;
	for (slot = slots.first; slot < slots.end; slot++)
		ledger->levels_before[slot] = depths[path->levels_before[slot]];
}

/* A span that the ledger is in already is not read again: it may have been freed since its end. */
static bool visit(struct walk *walk, struct pg_marker *marker, u64 slot)
{
	struct pg_ledger_level *old = old_level(walk);
	struct pg_ledger *ledger = walk->ledger;

	if (!old || !old->is_visit || ledger->visits->stack[walk->nr_visits].slot != (slot | 1)) {
		end_from(walk, walk->depth);
		if (!pg_visits_have_room(ledger)) {
			pg_count(ledger->watch->session, deep_paths);
			return false;
		}
		if (!walk->spans_left--)
			pg_lack(walk->lack, PG_LACKS_TIME, ledger, NULL);
		if (walk->lack->what ||
		    !pg_visits_begin(ledger, marker, slot, walk->now, walk->lack))
			return false;
	}
	walk->node = ledger->levels[++walk->depth].row->node;
	walk->nr_visits++;
	return true;
}

/* The calls that a thread was in when it entered a span go on, so each run of slots is read. */
static void step_through_own(struct walk *walk, struct pg_marker *marker)
{
	unsigned int used =
		marker->extent.live ? pg_slots_in_use(READ_ONCE(marker->block->state)) : 0;
	struct pg_watch *watch = walk->ledger->watch;
	struct pg_view view = {};
	struct pg_slots slots = {};
	struct pg_path *path;
	u64 slot = 0;

	if (marker->extent.live)
		pg_marker_set_time(marker, walk->now);
	if (watch->session->settings.is_strict)
		view = pg_view_of(watch->task);
	for (; !walk->stuck; slots.first = ++slots.end) {
		for (; slots.end < used; slots.end++) {
			slot = READ_ONCE(marker->block->name[slots.end]);
			if (pg_span_is_in_slot(slot) && !pg_view_hides_slot(&view, slots.end))
				break;
		}
		path = pg_path_get();
		if (path)
			step_through_slots(walk, path, slots);
		else
			pg_count(walk->ledger->watch->session, missed);
		pg_path_put();
		if (slots.end == used || walk->lack->what)
			break;
		walk->ledger->levels_before[slots.end] = walk->depth;
		walk->stuck = !visit(walk, marker, slot);
	}
}

/* A call keeps the path that it began on, whatever the thread whose marker it follows does meanwhile. */
static void step_through_functions(struct walk *walk, unsigned int count)
{
	struct pg_ledger *ledger = walk->ledger;
	struct pg_watch *watch = ledger->watch;
	u32 shown =
		watch->session->settings.is_strict ? pg_view_frames(watch->task, watch) : U32_MAX;
	unsigned int i;

	if (ledger->leads && ledger->depth > ledger->borrowed) {
		walk->depth = ledger->borrowed;
		walk->node = ledger->levels[walk->depth].row->node;
	} else if (pg_names_marker(watch->session, watch->task)) {
		step_through(walk, false);
	}
	ledger->borrowed = walk->depth;
	for (i = 0; i < count; i++) {
		const struct pg_name *name =
			pg_table_function(watch->session, watch->frames->function[i]);

		if (name && (shown & BIT(i)) &&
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
		step_through(walk, true);
	pg_ledger_follow(ledger, walk->node, settled);
}

/* A thread that marks for the first time, or execs, owns names that it did not push. */
static void note_marker(struct pg_ledger *ledger, struct pg_marker *own)
{
	if (!own != !ledger->marker && ledger->newcomers == PG_LEVEL_CALL)
		ledger->newcomers = PG_LEVEL_INHERITED;
	ledger->marker = own;
}

/* After an exec inside a span, the path is a plain one, on which only the span's time goes on. */
static void note_exec(struct walk *walk, struct pg_marker *own)
{
	struct pg_ledger *ledger = walk->ledger;
	struct pg_ledger_level *level = &ledger->levels[ledger->depth];

	if (!ledger->nr_visits || (own && own->extent.live))
		return;
	while (!level->is_visit)
		level--;
	ledger->lasting = level->kind == PG_LEVEL_VISIT ? level->row->node : NULL;
	while (ledger->depth)
		pg_ledger_pop(ledger, false, walk->now);
	ledger->newcomers = PG_LEVEL_INHERITED;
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

	walk.spans_left = settled ? PERFGATE_MARKER_SLOTS : SPANS_IN_PROBE;
	note_marker(ledger, owns ? marker : NULL);
	note_exec(&walk, owns ? marker : NULL);
	if (marker || functions)
		may_read = pg_path_may_read_current(watch->session);
	if (may_read && (owns || functions) && watch->session->settings.is_strict &&
	    !pg_rebase(ledger, lack)) {
		ledger->stale = true;
		ledger->in_step = false;
		return;
	}
	if (!may_read)
		pg_count(watch->session, unreadable_names);
	else if (owns)
		step_through_own(&walk, marker);
	else if (functions)
		step_through_functions(&walk, functions);

	if (may_read && !owns && !functions) {
		follow(&walk, settled);
	} else {
		end_from(&walk, walk.depth);
		pg_ledger_lead(ledger, settled);
	}
	ledger->stale = lack->what;
	ledger->in_step = owns && may_read && !functions && !ledger->stale && !walk.stuck &&
			  marker->extent.live;
	if (ledger->in_step)
		ledger->state = READ_ONCE(marker->block->state);
	if (!ledger->stale) {
		ledger->newcomers = PG_LEVEL_CALL;
		ledger->lasting = NULL;
	}
	if (!ledger->placed && (!ledger->stale || pg_store_is_starved(ledger->tallies))) {
		ledger->placed = true;
		pg_ledger_read_counters(ledger);
	}
}
