// SPDX-License-Identifier: GPL-2.0-only
/*
 * Gives a session's tallies to its profiler. Task context, in the session's own ioctls, so that nothing
 * here can be freed meanwhile. A row is copied under its ledger's lock, but for its histogram.
 */
#include <linux/nospec.h>
#include <linux/uaccess.h>

#include "tally/ledger.h"
#include "tally/rows.h"
#include "tally/scheduler.h"
#include "tally/unended.h"

int pg_rows_get_counter(struct pg_session *session, struct perfgate_counter *out)
{
	struct pg_tallies *tallies = session->tallies;
	u32 index = out->index;

	lockdep_assert_held(&session->mutex);
	if (!tallies || index >= tallies->nr_counters)
		return -ENOENT;
	*out = tallies->counters[array_index_nospec(index, PERFGATE_MAX_COUNTERS)];
	out->index = index;
	return 0;
}

int pg_rows_get_path(struct pg_session *session, struct perfgate_path *out)
{
	struct pg_tallies *tallies = READ_ONCE(session->tallies);
	struct pg_node *node = tallies ? xa_load(&tallies->nodes, out->id) : NULL;

	if (!node)
		return -ENOENT;
	out->parent = node->parent ? node->parent->id : 0;
	out->flags = node->is_other ? PERFGATE_PATH_OTHER : 0;
	memset(out->name, 0, sizeof(out->name));
	memcpy(out->name, node->name, node->length);
	return 0;
}

static void copy_row(struct pg_tallies *tallies, struct pg_row *row, struct perfgate_row *out)
{
	out->path = row->node->id;
	out->sums = row->sums;
	out->spans = row->spans;
	memcpy(out->counters, row->counters, flex_array_size(row, counters, tallies->room));
}

/* Calls, visits and a wait that have not ended. */
static void add_open(struct pg_ledger *ledger, struct pg_row *row, struct perfgate_sums *sums)
{
	u64 now = pg_store_last_moment(ledger->tallies);
	u64 parts[PERFGATE_NR_WAITS], length;
	int i;

	for (i = 0; i <= ledger->depth; i++) {
		length = ledger->levels[i].row == row ? pg_ledger_time_in(ledger, i, now) : 0;
		if (length && ledger->levels[i].kind == PG_LEVEL_VISIT) {
			pg_ledger_add_visit(ledger, i, now, sums);
		} else if (length && !ledger->levels[i].is_visit) {
			pg_ledger_add_time(ledger, i, length, now, sums);
			sums->unfinished++;
		}
	}
	if (ledger->waiting != row)
		return;
	pg_scheduler_split_wait(ledger, now, parts);
	for (i = 0; i < PERFGATE_NR_WAITS; i++)
		sums->wait_ns[i] += parts[i];
}

/* While the ledger has a watch, the lock keeps its task from being freed. */
static void copy_own_row(struct pg_ledger *ledger, struct pg_row *row, struct perfgate_row *out)
{
	rcu_read_lock();
	raw_spin_lock_irq(&ledger->lock);
	if (ledger->watch && !row->node->id) {
		pg_ledger_read_counters(ledger);
		pg_ledger_note_samples(ledger);
	}
	copy_row(ledger->tallies, row, out);
	if (ledger->watch)
		add_open(ledger, row, &out->sums);
	if (ledger->tallies->flags & PERFGATE_TALLIES_PER_THREAD) {
		out->tid = ledger->tid;
		/* A name that is torn by a rename does no harm. */
		strscpy_pad(out->comm,
			    ledger->watch ? ledger->watch->task->task->comm : ledger->comm,
			    sizeof(out->comm));
	}
	raw_spin_unlock_irq(&ledger->lock);
	rcu_read_unlock();
}

static void copy_shared_row(struct pg_tallies *tallies, struct pg_node *node,
			    struct perfgate_row *out)
{
	mutex_lock(&tallies->mutex);
	raw_spin_lock_irq(&node->shared->lock);
	copy_row(tallies, node->shared, out);
	raw_spin_unlock_irq(&node->shared->lock);
	pg_unended_report(tallies, node, pg_store_last_moment(tallies), &out->spans);
	mutex_unlock(&tallies->mutex);
}

/* The cursor's upper half is a ledger's index. The shared rows come last, after ledgers have added to them. */
#define SHARED U32_MAX

static struct pg_row *find_next(struct pg_tallies *tallies, struct perfgate_row *out)
{
	unsigned long index = upper_32_bits(out->cursor), id = lower_32_bits(out->cursor);
	struct pg_ledger *ledger;
	struct pg_node *node;
	struct pg_row *row;

	for (index = index ?: 1; index != SHARED; id = 0) {
		ledger = xa_load(&tallies->ledgers, index);
		row = ledger ? xa_find(&ledger->rows, &id, U32_MAX, XA_PRESENT) : NULL;
		if (row) {
			copy_own_row(ledger, row, out);
			out->cursor = (index << 32) + id + 1;
			return row;
		}
		index = ledger ? index + 1 : SHARED;
	}
	node = xa_load(&tallies->nodes, id);
	if (!node)
		return NULL;
	copy_shared_row(tallies, node, out);
	out->cursor = (index << 32) + id + 1;
	return node->shared;
}

int pg_rows_next(struct pg_session *session, struct perfgate_row *out)
{
	struct pg_tallies *tallies = READ_ONCE(session->tallies);
	u64 cursor = out->cursor, address = out->histogram;
	void __user *to = u64_to_user_ptr(address);
	size_t size = PERFGATE_BUCKETS * sizeof(u32);
	struct pg_row *row;
	u32 *histogram;

	memset(out, 0, sizeof(*out));
	out->cursor = cursor;
	out->histogram = address;
	row = tallies ? find_next(tallies, out) : NULL;
	if (!row)
		return -ENOENT;
	histogram = READ_ONCE(row->histogram);
	/* Its thread may be adding to it, and each bucket is then either the old or the new. */
	if (to && (histogram ? data_race(copy_to_user(to, histogram, size)) : clear_user(to, size)))
		return -EFAULT;
	return 0;
}
