// SPDX-License-Identifier: MIT
/* Lays the stacks of two builds over each other. */
#include <math.h>
#include <string.h>

#include "diff/flame.h"
#include "diff/functions.h"
#include "report/function_names.h"

#define MOST_NODES 20000
#define FIRST_CUT 1e-4

struct node {
	char *name;
	bool is_region;
	double amounts[NR_AGES];
	struct node **inner;
	struct numbering functions; /* they come before the regions inside */
};

static struct node *add_node(struct node *outer, char *name)
{
	struct node *node = allocated(calloc(1, sizeof(*node)));

	node->name = name;
	arrput(outer->inner, node);
	return node;
}

/* Returns the sum. */
static double add_frames(struct node *outer, const struct tally *stacks, enum age age, double scale)
{
	double sum = 0;

	for (size_t i = 0; stacks && i < stacks->count; i++) {
		char *signature = function_comparable_name(stacks->parts[i]->name);
		size_t number = number_of(&outer->functions, signature);
		double amount = scale * (double)stacks->parts[i]->total.period;
		struct node *node = number < arrlenu(outer->inner) ?
					    outer->inner[number] :
					    add_node(outer, function_short_name(signature));

		node->amounts[age] += amount;
		sum += amount;
		add_frames(node, stacks->parts[i], age, scale);
		free(signature);
	}
	return sum;
}

static double calls_in(const struct side_region *region)
{
	double sum = 0;

	for (size_t i = 0; i < side_runs(region); i++)
		sum += reading_value(&region->readings[i], "calls");
	return sum;
}

static void add_own_work(struct node *node, const struct side *sides, const struct words *path,
			 const char *event)
{
	const struct side_region *found[] = { side_find(&sides[OLD], path),
					      side_find(&sides[NEW], path) };
	double more_calls = calls_in(found[NEW]) / calls_in(found[OLD]);
	double scales[] = { 1 / (double)arrlen(sides[OLD].runs),
			    1 / (double)arrlen(sides[NEW].runs) };

	if (isnormal(more_calls))
		scales[OLD] = scales[NEW] * more_calls;
	for (int age = 0; age < NR_AGES; age++) {
		if (found[age])
			node->amounts[age] = add_frames(
				node, tally_find(&found[age]->stacks, event), age, scales[age]);
	}
}

static void add_regions(struct node *outer, const struct comparison *comparison,
			const struct region *first, const struct region *end, const char *event)
{
	for (const struct region *next; first < end; first = next) {
		struct node *node = add_node(outer, formatted("%s", region_name(first)));

		next = region_end(&comparison->outcome, first);
		node->is_region = true;
		add_own_work(node, sampled_sides(comparison), first->path, event);
		add_regions(node, comparison, first + 1, next, event);
		for (int age = 0; age < NR_AGES; age++)
			outer->amounts[age] += node->amounts[age];
	}
}

static double size_of(const struct node *node)
{
	return fmax(node->amounts[OLD], node->amounts[NEW]);
}

static int compare_sizes(const void *a, const void *b)
{
	const struct node *left = *(struct node *const *)a, *right = *(struct node *const *)b;

	return (size_of(left) < size_of(right)) - (size_of(left) > size_of(right)) ?:
		       strcmp(left->name, right->name);
}

static void list_nodes(struct flame_node **list, const struct node *outer, size_t depth,
		       double least)
{
	if (outer->inner)
		qsort((void *)outer->inner, arrlenu(outer->inner), sizeof(struct node *),
		      compare_sizes);
	for (size_t i = 0; i < arrlenu(outer->inner) && size_of(outer->inner[i]) > least; i++) {
		const struct node *node = outer->inner[i];
		struct flame_node listed = { formatted("%s", node->name), node->is_region, depth,
					     .amounts = { node->amounts[OLD],
							  node->amounts[NEW] } };

		arrput(*list, listed);
		list_nodes(list, node, depth + 1, least);
	}
}

static void clear_node(struct node *node)
{
	for_each(inner, node->inner) {
		clear_node(*inner);
		free(*inner);
	}
	arrfree(node->inner);
	numbering_free(&node->functions);
	free(node->name);
}

struct flame_node *flame_of(const struct comparison *comparison, const char *event)
{
	const struct region *regions = comparison->outcome.regions;
	struct flame_node *list = NULL;
	struct node root = { 0 };
	double least;

	if (regions)
		add_regions(&root, comparison, regions, regions + arrlen(regions), event);
	least = FIRST_CUT * size_of(&root);
	do {
		flame_free(list);
		list = NULL;
		list_nodes(&list, &root, 0, least);
		least *= 2;
	} while (arrlen(list) > MOST_NODES);
	clear_node(&root);
	return list;
}

void flame_free(struct flame_node *nodes)
{
	for_each(node, nodes)
		free(node->name);
	arrfree(nodes);
}
