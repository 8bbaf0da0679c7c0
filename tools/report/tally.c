// SPDX-License-Identifier: MIT
/* Sums by name, in a tree. */
#include <string.h>

#include "report/tally.h"
#include "util/containers.h"

struct tally_entry {
	char *key;
	struct tally *value;
};

struct tally *tally_find(const struct tally *tally, const char *name)
{
	const struct tally_entry *entry = shfind(tally->index, name);

	return entry ? entry->value : NULL;
}

struct tally *tally_part(struct tally *tally, const char *name)
{
	struct tally *part = tally_find(tally, name);

	if (part)
		return part;
	part = allocated(calloc(1, sizeof(*part)));
	part->name = allocated(strdup(name));
	shput(tally->index, part->name, part);
	arrput(tally->parts, part);
	tally->count++;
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
	return strcmp(left->name, right->name);
}

void tally_sort(struct tally *tally)
{
	if (tally->count)
		qsort(tally->parts, tally->count, sizeof(struct tally *), compare_totals);
}

static void free_part(struct tally *part)
{
	if (part)
		tally_clear(part);
	free(part);
}

void tally_clear(struct tally *tally)
{
	free_part(tally->details);
	free_part(tally->lines);
	for_each(part, tally->parts)
		free_part(*part);
	shfree(tally->index);
	arrfree(tally->parts);
	free(tally->name);
}
