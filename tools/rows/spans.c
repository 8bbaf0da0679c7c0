// SPDX-License-Identifier: MIT
/* A span can begin on one thread and end on another, so only all the rows of a path tell which are open. */
#include "rows/spans.h"
#include "util/containers.h"

/* All the rows of one path. */
struct balance {
	uint64_t open, open_ns, in_open_ns; /* modulo 2^64 */
	struct row *keeper; /* of the thread that began the most spans which it did not end */
	bool has_spans, holds_spans;
	bool have_moved; /* from one thread to another */
};

static uint64_t positive(uint64_t sum)
{
	return (int64_t)sum > 0 ? sum : 0;
}

/* The row (other) has the last. */
static struct balance *balance_of(struct balance *all, const struct row *row)
{
	return row->path < arrlenu(all) ? &all[row->path] : &arrlast(all);
}

/*
 * Returns the time for which threads were in the row and those inside. What the calls that have ended do
 * not account for was spent in the open spans, or in those that began before the run.
 */
static uint64_t add_up(struct balance *all, struct row *row)
{
	uint64_t threads_ns = row->now.sums.self_ns;
	const struct perfgate_span_sums *spans = &row->now.spans;
	struct balance *balance = balance_of(all, row);
	uint64_t ended_ns = row->now.sums.total_ns - spans->early_ns;

	balance->open += spans->open;
	balance->open_ns += spans->open_ns;
	balance->has_spans |= spans->calls || spans->open;
	balance->holds_spans |= balance->has_spans;
	balance->have_moved |= (int64_t)spans->open < 0 || (int64_t)spans->open_ns < 0 ||
			       (!spans->open && spans->open_ns);
	if (!balance->keeper || (int64_t)spans->open > (int64_t)balance->keeper->now.spans.open)
		balance->keeper = row;
	for_each(inner, row->inner) {
		threads_ns += add_up(all, *inner);
		balance->holds_spans |= balance_of(all, *inner)->holds_spans;
	}
	row->now.settled = (struct settled_spans){ .in_open_ns = threads_ns -
								 (ended_ns - spans->suspended_ns) };
	balance->in_open_ns += row->now.settled.in_open_ns;
	return threads_ns;
}

static void find_open(struct row *row, const struct balance *balance)
{
	struct settled_spans *settled = &row->now.settled;

	if (!balance->have_moved) {
		settled->open = row->now.spans.open;
		settled->open_ns = row->now.spans.open_ns;
	} else if (row == balance->keeper && positive(balance->open)) {
		settled->open = balance->open;
		settled->open_ns = positive(balance->open_ns);
	}
	if (settled->open == balance->open)
		settled->in_open_ns = balance->in_open_ns;
}

static void settle(struct balance *all, struct row *row)
{
	const struct balance *balance = balance_of(all, row);
	struct settled_spans *settled = &row->now.settled;

	row->has_spans = balance->has_spans;
	row->holds_spans = balance->holds_spans;
	find_open(row, balance);
	settled->suspended_ns = row->now.spans.suspended_ns +
				positive(settled->open_ns - positive(settled->in_open_ns));
	for_each(inner, row->inner)
		settle(all, *inner);
}

void spans_settle(struct rows *rows)
{
	struct balance *all = NULL;

	if (!rows->has_spans)
		return;
	for (size_t i = 0; i <= arrlenu(rows->paths); i++)
		arrput(all, (struct balance){ 0 });
	for_each(row, rows->outermost)
		add_up(all, *row);
	for_each(row, rows->outermost)
		settle(all, *row);
	arrfree(all);
}
