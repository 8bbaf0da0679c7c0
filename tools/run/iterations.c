// SPDX-License-Identifier: MIT
/*
 * The module sees a benchmark's timed loop as a few long calls, and the bridge says how many iterations
 * those had. Its word is taken only if it has counted the same calls. The overhead stays that of the calls.
 */
#include "rows/figures.h"
#include "run/iterations.h"
#include "trigger/bridge_notes.h"
#include "util/util.h"

struct claim {
	bool is_benchmark;
	uint64_t calls, iterations;
};

static size_t notes_of_earlier_runs;

static struct claim claim_for(const struct rows *rows, const struct row *row,
			      const struct note *note, const struct note *end)
{
	struct claim claim = { 0 };

	for (; note < end; note++) {
		if (note->kind != NOTE_ITERATIONS || !equal(note->name, row->name) ||
		    (rows->per_thread && note->tid != row->tid))
			continue;
		claim.is_benchmark = true;
		claim.calls += note->calls;
		claim.iterations += note->iterations;
	}
	return claim;
}

static bool agrees(const struct claim *claim, const struct row *row)
{
	return claim->iterations && claim->calls == row->part.sums.calls &&
	       !row->part.sums.unfinished;
}

static void replace_value(struct spread *spread, double before, double after)
{
	spread->sum += after - before;
	spread->squares += after * after - before * before;
}

void iterations_end_run(struct rows *rows)
{
	const struct note *notes;
	size_t count = bridge_notes_read(&notes);

	for (size_t i = 0; count && i < rows->nr_shown; i++) {
		struct row *row = rows->shown[i];
		struct claim claim =
			claim_for(rows, row, notes + notes_of_earlier_runs, notes + count);
		double calls = (double)claim.calls, iterations = (double)claim.iterations;

		if (!agrees(&claim, row))
			continue;
		replace_value(&row->figures[CALLS].spreads->of_total, calls, iterations);
		for (size_t quantity = TIME; quantity < FIRST_COUNTER + rows->room; quantity++) {
			struct figure *figure = &row->figures[quantity];

			replace_value(&figure->spreads->per_call, figure->total / calls,
				      figure->total / iterations);
		}
	}
	notes_of_earlier_runs = count;
}

const char *iterations_replace_calls(struct rows *rows)
{
	const struct note *notes;
	size_t count = bridge_notes_read(&notes);
	const char *left = NULL;

	for (size_t i = 0; count && i < rows->nr_shown; i++) {
		struct row *row = rows->shown[i];
		struct claim claim = claim_for(rows, row, notes, notes + count);
		struct figure *calls = &row->figures[CALLS];

		if (!claim.is_benchmark || !row->part.sums.calls)
			continue;
		if (!agrees(&claim, row)) {
			left = row->name;
			continue;
		}
		calls->total = calls->self = (double)claim.iterations / (rows->runs ?: 1);
		/* No single iteration has been timed. */
		row_forget_durations(row);
	}
	return left;
}
