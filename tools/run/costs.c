// SPDX-License-Identifier: MIT
/* What a trial run on empty regions shows, whichever backend it had. */
#include <stdlib.h>

#include "rows/figures.h"
#include "run/costs.h"
#include "run/empty_regions.h"
#include "util/util.h"

/* A count that a boundary makes less often than this is the machine's noise. */
#define LEAST_COST 0.25

/* A median leaves out the calls that were preempted. A counter has only its mean. */
static double per_call(const struct row *row, size_t quantity)
{
	return quantity == TIME ? row->percentiles[P50] :
				  row->figures[quantity].total / row->figures[CALLS].total;
}

static double above_noise(double cost)
{
	return cost >= LEAST_COST ? cost : 0;
}

/* Preemption is the machine's doing. */
static double blocked_share(const struct row *row)
{
	double blocked = row->figures[BLOCKED].total;

	return blocked ? blocked / (blocked + row_running_time(row).total) : 0;
}

bool costs_learn(const struct rows *rows, const char *name, const char *around_name,
		 struct cost *costs)
{
	const char *path[2] = { around_name, name };
	const struct row *alone = rows_find(rows, &name, 1), *around = rows_find(rows, path, 1);
	const struct row *marker = rows_find(rows, (const char *[]){ EMPTY_MARKER }, 1);
	const struct row *inner = rows_find(rows, path, 2);

	if (!alone || !inner || !marker || !row_durations(inner))
		return false;
	for (size_t quantity = TIME; quantity < FIRST_COUNTER + rows->room; quantity++) {
		double both =
			(per_call(around, quantity) - per_call(marker, quantity)) / EMPTY_INSIDE;

		if (quantity == TIME || quantity >= FIRST_COUNTER)
			costs[quantity] = (struct cost){
				.inside = above_noise(per_call(inner, quantity)),
				.outermost = above_noise(per_call(alone, quantity)),
				.outside = above_noise(both - per_call(inner, quantity)),
			};
	}
	costs[TIME].blocked_share = blocked_share(around);
	return true;
}

void costs_add_name(struct words *names, const char *name)
{
	char *unique = formatted("%s", name);

	for (int number = 2; words_have(names, unique); number++) {
		free(unique);
		unique = formatted("%s#%d", name, number);
	}
	words_add(names, unique);
	free(unique);
}
