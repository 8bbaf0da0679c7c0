// SPDX-License-Identifier: MIT
/* Sums by name, in a tree. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "report/tally.h"
#include "util/util.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct tally *)a)->name, ((const struct tally *)b)->name);
}

struct tally *tally_find(const struct tally *tally, const char *name)
{
	struct tally **found =
		tfind(&(struct tally){ .name = (char *)name }, &tally->index, compare_names);

	return found ? *found : NULL;
}

struct tally *tally_part(struct tally *tally, const char *name)
{
	struct tally *part = tally_find(tally, name);

	if (part)
		return part;
	part = allocated(calloc(1, sizeof(*part)));
	part->name = allocated(strdup(name));
	allocated(tsearch(part, &tally->index, compare_names));
	tally->parts = grown(tally->parts, tally->count, sizeof(struct tally *));
	tally->parts[tally->count++] = part;
	return part;
}

void tally_add(struct tally *tally, uint64_t period)
{
	amount_add(&tally->total, period);
}

static int compare_totals(const void *a, const void *b)
{
	const struct tally *left = *(struct tally *const *)a, *right = *(struct tally *const *)b;

	if (left->total.period != right->total.period)
		return left->total.period > right->total.period ? -1 : 1;
	return compare_names(left, right);
}

void tally_sort(struct tally *tally)
{
	if (tally->count)
		qsort(tally->parts, tally->count, sizeof(struct tally *), compare_totals);
}

static void free_part(void *part)
{
	tally_clear(part);
	free(part);
}

void tally_clear(struct tally *tally)
{
	if (tally->details)
		free_part(tally->details);
	tdestroy(tally->index, free_part);
	free(tally->parts);
	free(tally->name);
}
