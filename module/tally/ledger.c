// SPDX-License-Identifier: GPL-2.0-only
/*
 * A thread's stack of calls, and the row that its counters' gains go to. A change of path is: read the
 * counters, pop and push, and then lead or follow. Under RCU and the ledger's lock.
 */
#include "tally/ledger.h"
#include "tally/notable.h"

/* Its waits until then went unseen, and would pass for running time. */
static noinline void drop_unseen_part(struct pg_ledger *ledger, struct pg_ledger_level *level)
{
	/* A job's time only comes off that of the call around it, so the two are cut together. */
	if (level->kind == PG_LEVEL_INHERITED && (!level->is_visit || level[-1].measured))
		return;
	level->start_ns =
		max(READ_ONCE(ledger->watch->session->enabled_ns), ledger->unseen_until_ns);
	level->inner_ns = 0;
	if (level->kind == PG_LEVEL_CALL)
		level->kind = PG_LEVEL_PARTIAL;
}

/* A call counts if one inside it does, so that no total is less than its parts. */
static __always_inline void mark_outwards(struct pg_ledger *ledger, struct pg_ledger_level *level)
{
	u64 enabled_ns = READ_ONCE(ledger->watch->session->enabled_ns);

	for (; level >= ledger->levels && !level->measured; level--) {
		level->measured = true;
		if (unlikely(level->start_ns < enabled_ns))
			drop_unseen_part(ledger, level);
	}
}

static __always_inline void mark_measured(struct pg_ledger *ledger)
{
	mark_outwards(ledger, &ledger->levels[ledger->depth]);
}

void pg_ledger_mark_measured(struct pg_ledger *ledger)
{
	mark_measured(ledger);
}

/* What a thread gains before it has first found its path belongs to that path, so it waits. */
static __always_inline void read_counters(struct pg_ledger *ledger)
{
	if (ledger->tallies->room && ledger->placed && pg_readings_take(ledger) &&
	    ledger->row == ledger->levels[ledger->depth].row)
		mark_measured(ledger);
}

void pg_ledger_read_counters(struct pg_ledger *ledger)
{
	read_counters(ledger);
}

/* A sample since the latest boundary shows that the gate has been open. It may be a follower's. */
void pg_ledger_note_samples(struct pg_ledger *ledger)
{
	if (READ_ONCE(ledger->sampled_ns) >= ledger->levels[ledger->depth].start_ns &&
	    !pg_ledger_is_away_unseen(ledger))
		mark_measured(ledger);
}

static __always_inline void push(struct pg_ledger *ledger, struct pg_row *row,
				 enum pg_level_kind kind, u64 now)
{
	ledger->levels[++ledger->depth] = (struct pg_ledger_level){ row, now, 0, kind };
	ledger->fresh = min(ledger->fresh, ledger->depth);
	WRITE_ONCE(ledger->since_ns, now);
}

void pg_ledger_push(struct pg_ledger *ledger, struct pg_row *row, enum pg_level_kind kind, u64 now)
{
	push(ledger, row, kind, now);
}

/* The caller has filled in the next of the ledger's visits. */
void pg_ledger_push_visit(struct pg_ledger *ledger, struct pg_row *row, bool timed, u64 now)
{
	push(ledger, row, timed ? PG_LEVEL_VISIT : PG_LEVEL_INHERITED, now);
	ledger->levels[ledger->depth].is_visit = true;
	ledger->nr_visits++;
}

static noinline void add_to_worst(struct perfgate_call *worst, struct perfgate_call call)
{
	int i;

	for (i = PERFGATE_WORST_CALLS - 1; i && worst[i - 1].duration_ns < call.duration_ns; i--)
		worst[i] = worst[i - 1];
	worst[i] = call;
}

static __always_inline void add_duration(struct pg_ledger *ledger, struct pg_row *row, u64 start_ns,
					 u64 length)
{
	u32 *bucket = &row->histogram[pg_bucket_of(length)];
	struct perfgate_sums *sums = &row->sums;

	if (likely(*bucket < U32_MAX))
		WRITE_ONCE(*bucket, *bucket + 1);
	else
		pg_count(ledger->watch->session, untallied_calls);
	if (length < sums->min_ns || sums->calls - sums->unfinished == 1)
		sums->min_ns = length;
	if (unlikely(length > sums->worst[PERFGATE_WORST_CALLS - 1].duration_ns))
		add_to_worst(sums->worst, (struct perfgate_call){ start_ns, length, ledger->tid,
								  PERFGATE_CALL_END });
}

/* For a call that the row has just counted. */
void pg_ledger_add_duration(struct pg_ledger *ledger, struct pg_row *row, u64 start_ns, u64 length)
{
	add_duration(ledger, row, start_ns, length);
}

/* Adds a visit's own time up to @now to @sums. */
void pg_ledger_add_visit(struct pg_ledger *ledger, unsigned int depth, u64 now,
			 struct perfgate_sums *sums)
{
	struct pg_ledger_level *level = &ledger->levels[depth];
	u64 inner = level->inner_ns + pg_ledger_time_in(ledger, depth + 1, now);
	u64 length = pg_ledger_time_in(ledger, depth, now);

	if (level->measured)
		sums->self_ns += length - min(inner, length);
}

/* As a visit's time ends, on any thread: nothing may have shown yet that it counts. */
void pg_ledger_check_visit(struct pg_ledger *ledger)
{
	pg_ledger_note_samples(ledger);
	if (ledger->watch->task->task == current && pg_ledger_is_open(ledger) &&
	    pg_ledger_is_enabled(ledger))
		mark_measured(ledger);
}

/* For the current task's innermost level. Returns its length, which is no time of the level beneath. */
static noinline u64 end_visit(struct pg_ledger *ledger, u64 now)
{
	struct pg_ledger_level *level = &ledger->levels[ledger->depth];
	struct pg_task *t = ledger->watch->task;
	struct pg_marker *marker = pg_task_marker(t);

	if (pg_owns_marker(t, marker) && marker->extent.live)
		pg_marker_set_time(marker, now);
	if (unlikely(!level->measured))
		pg_ledger_check_visit(ledger);
	if (level->kind == PG_LEVEL_VISIT)
		pg_ledger_add_visit(ledger, ledger->depth, now, &level->row->sums);
	ledger->nr_visits -= level->is_visit;
	return pg_ledger_time_in(ledger, ledger->depth, now);
}

/* Returns the call's length, or 0 if it does not count. */
static __always_inline u64 end(struct pg_ledger *ledger, unsigned int depth, bool finished, u64 now)
{
	struct pg_ledger_level *level = &ledger->levels[depth];
	bool sampled = READ_ONCE(ledger->sampled_ns) >= level->start_ns;
	u64 length;

	if (level->kind <= PG_LEVEL_VISIT)
		return level->is_visit || level->kind == PG_LEVEL_VISIT ? end_visit(ledger, now) :
									  0;
	if (unlikely(!level->measured)) {
		if (!sampled && !(pg_ledger_is_open(ledger) && pg_ledger_is_enabled(ledger)))
			return 0;
		mark_measured(ledger);
	}
	length = max_t(s64, now - level->start_ns, 0);
	pg_ledger_add_time(ledger, depth, length, now, &level->row->sums);
	if (unlikely(!finished || level->kind == PG_LEVEL_PARTIAL)) {
		level->row->sums.unfinished++;
		return length;
	}
	add_duration(ledger, level->row, level->start_ns, length);
	if (unlikely(sampled || length >= PG_NOTABLE_NS))
		pg_records_end_call(ledger, level, length);
	return length;
}

static __always_inline void pop(struct pg_ledger *ledger, bool finished, u64 now)
{
	u64 length = end(ledger, ledger->depth, finished, now);

	ledger->levels[--ledger->depth].inner_ns += length;
	ledger->fresh = PG_NO_LEVEL;
	WRITE_ONCE(ledger->since_ns, now);
}

void pg_ledger_pop(struct pg_ledger *ledger, bool finished, u64 now)
{
	pop(ledger, finished, now);
}

/* Begins or ends a call of the empty path. Its row must have a histogram. */
void pg_ledger_bracket(struct pg_ledger *ledger, bool open, bool finished, u64 now)
{
	struct pg_ledger_level *level = &ledger->levels[0];

	end(ledger, 0, finished, now);
	*level = (struct pg_ledger_level){ level->row, now, 0,
					   open ? PG_LEVEL_CALL : PG_LEVEL_INHERITED };
	ledger->fresh = open ? 0 : PG_NO_LEVEL;
	WRITE_ONCE(ledger->since_ns, now);
}

/*
 * Behind a closed gate the row stays, so that what counters gain until they stop goes to the region that
 * has just ended. In scope all they could start again without the task's knowing.
 * @settled: the task's boundary has reached the gate, so that can be asked about an empty path.
 */
static __always_inline bool takes_gains(struct pg_ledger *ledger, bool open, bool settled)
{
	struct pg_watch *watch = ledger->watch;

	return open || watch->session->settings.one_gate ||
	       (settled && pg_gate_is_open(watch->session, watch->task) &&
		pg_gate_is_selected(watch->session, watch->task));
}

/* Saves the search for a helper: the call around this one counts, and nothing has been disabled. */
static __always_inline bool is_still_enabled(struct pg_ledger *ledger)
{
	return ledger->depth && ledger->levels[ledger->depth - 1].measured &&
	       !READ_ONCE(ledger->watch->session->disabled_ns);
}

static __always_inline void lead(struct pg_ledger *ledger, bool settled)
{
	struct pg_ledger_level *level = &ledger->levels[ledger->depth];
	bool open;

	WRITE_ONCE(ledger->node, level->row->node);
	WRITE_ONCE(ledger->leads, true);
	if (level->measured && !ledger->tallies->room)
		return;
	open = pg_ledger_is_open(ledger);
	if (open && !level->measured && (is_still_enabled(ledger) || pg_ledger_is_enabled(ledger)))
		mark_measured(ledger);
	/* A job with an empty path has a slot, and so keeps counters running. */
	if (takes_gains(ledger, open, settled) || (level->is_visit && !ledger->node->parent))
		ledger->row = level->row;
}

/* The thread's path is that of its levels. It must be the current task. */
void pg_ledger_lead(struct pg_ledger *ledger, bool settled)
{
	lead(ledger, settled);
}

/* These two are the whole of a plain push and a plain pop, in one function each for speed. */
void pg_ledger_enter(struct pg_ledger *ledger, struct pg_row *row)
{
	read_counters(ledger);
	push(ledger, row, PG_LEVEL_CALL, ktime_get_mono_fast_ns());
	lead(ledger, false);
}

void pg_ledger_leave(struct pg_ledger *ledger)
{
	u64 now = ktime_get_mono_fast_ns();

	read_counters(ledger);
	pop(ledger, true, now);
	lead(ledger, false);
}

/* The thread has no levels, and the path of another. */
void pg_ledger_follow(struct pg_ledger *ledger, struct pg_node *node, bool settled)
{
	WRITE_ONCE(ledger->leads, false);
	WRITE_ONCE(ledger->node, node);
	if (takes_gains(ledger, pg_ledger_is_open(ledger), settled))
		ledger->row = xa_load(&ledger->rows, node->id) ?: node->shared;
}

/* For the current task, whose gate may have moved. It has read its counters. */
void pg_ledger_check_gate(struct pg_ledger *ledger)
{
	if (ledger->leads)
		pg_ledger_lead(ledger, true);
	else
		pg_ledger_follow(ledger, ledger->node, true);
	if (pg_ledger_is_open(ledger) && pg_ledger_is_enabled(ledger))
		mark_outwards(ledger, ledger->levels);
}

/* Leaves what the module has done since the latest boundary out of the calls that began there. */
void pg_ledger_restart_fresh(struct pg_ledger *ledger, u64 now)
{
	unsigned int depth;

	for (depth = ledger->fresh; depth <= ledger->depth; depth++) {
		if (ledger->levels[depth].kind != PG_LEVEL_CALL && !ledger->levels[depth].is_visit)
			continue;
		ledger->levels[depth].start_ns = now;
		WRITE_ONCE(ledger->since_ns, now);
	}
	ledger->fresh = PG_NO_LEVEL;
}

/* For one that has been cleared for a new thread. */
void pg_ledger_reset(struct pg_ledger *ledger)
{
	ledger->row = xa_load(&ledger->rows, 0);
	ledger->levels[0].row = ledger->row;
	ledger->fresh = PG_NO_LEVEL;
	WRITE_ONCE(ledger->node, ledger->tallies->root);
}
