// SPDX-License-Identifier: MIT
/* A tree whose nodes are a key and then its value. */
#include <search.h>
#include <stdlib.h>

#include "sift/table.h"
#include "util/util.h"

static int compare_keys(const void *a, const void *b)
{
	const uint64_t *first = a, *second = b;

	return (*first > *second) - (*first < *second);
}

void *table_at(struct table *table, uint64_t key, size_t size)
{
	uint64_t **node = allocated(tsearch(&key, &table->root, compare_keys));

	if (*node == &key) {
		*node = allocated(calloc(1, sizeof(key) + size));
		**node = key;
	}
	return *node + 1;
}

static void visit(const void *node, VISIT order, void *action)
{
	if (order == postorder || order == leaf)
		(*(void (**)(void *))action)(*(uint64_t *const *)node + 1);
}

void table_each(const struct table *table, void (*action)(void *value))
{
	twalk_r(table->root, visit, (void *)&action);
}

void table_clear(struct table *table)
{
	tdestroy(table->root, free);
	table->root = NULL;
}
