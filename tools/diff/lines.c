// SPDX-License-Identifier: MIT
/*
 * Finds the line behind a function's change. An edit renumbers lines but keeps their order, so the two
 * lists are aligned as diff(1) aligns text, in the way that leaves the least cost unexplained.
 */
#include <math.h>
#include <string.h>

#include "diff/lines.h"

#define MOST_LINES 500
#define LEAST_SHARE 0.2
/* Where the costs fit either way, lines keep their numbers. */
#define RENUMBERING 0.1

/* Each build has its own folder. */
static int compare_places(const struct spot *left, const struct spot *right)
{
	return strcmp(basename(left->source), basename(right->source)) ?:
		       strcmp(left->inlined ?: "", right->inlined ?: "");
}

static int compare_lines(const void *a, const void *b)
{
	const struct spot *left = a, *right = b;

	return compare_places(left, right) ?:
					     (left->line > right->line) - (left->line < right->line);
}

static int compare_periods(const void *a, const void *b)
{
	const struct spot *left = a, *right = b;

	return (left->period < right->period) - (left->period > right->period);
}

/* Leaves each of the dearest lines once, in order. Returns how many there are. */
static size_t arrange(struct spot *lines)
{
	size_t count = 0;

	if (!lines)
		return 0;
	qsort(lines, arrlenu(lines), sizeof(*lines), compare_lines);
	for_each(line, lines) {
		if (count && !compare_lines(&lines[count - 1], line))
			lines[count - 1].period += line->period;
		else
			lines[count++] = *line;
	}
	qsort(lines, count, sizeof(*lines), compare_periods);
	count = count < MOST_LINES ? count : MOST_LINES;
	qsort(lines, count, sizeof(*lines), compare_lines);
	return count;
}

/* The best alignment of the two lists' beginnings. */
struct alignment {
	double unexplained, gain;
	const struct spot *gainer;
};

static struct alignment extended(struct alignment before, const struct spot *less,
				 const struct spot *more)
{
	double gain = (more ? more->period : 0) - (less ? less->period : 0);

	before.unexplained += fabs(gain);
	if (less && more && less->line != more->line)
		before.unexplained += RENUMBERING * fmin(less->period, more->period);
	if (less && more && compare_places(less, more))
		before.unexplained = INFINITY;
	if (gain > before.gain) {
		before.gain = gain;
		before.gainer = more;
	}
	return before;
}

static struct alignment better(struct alignment one, struct alignment other)
{
	return other.unexplained < one.unexplained ? other : one;
}

const struct spot *line_that_gained(struct spot *less, struct spot *more, double gain)
{
	size_t nr_less = arrange(less), nr_more = arrange(more);
	struct alignment row[MOST_LINES + 1] = { 0 };

	for (size_t j = 0; j < nr_more; j++)
		row[j + 1] = extended(row[j], NULL, &more[j]);
	for (size_t i = 0; i < nr_less; i++) {
		struct alignment diagonal = row[0];

		row[0] = extended(row[0], &less[i], NULL);
		for (size_t j = 0; j < nr_more; j++) {
			struct alignment matched = extended(diagonal, &less[i], &more[j]);

			diagonal = row[j + 1];
			row[j + 1] = better(matched, better(extended(diagonal, &less[i], NULL),
							    extended(row[j], NULL, &more[j])));
		}
	}
	return row[nr_more].gain >= LEAST_SHARE * gain ? row[nr_more].gainer : NULL;
}
