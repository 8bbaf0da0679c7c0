// SPDX-License-Identifier: MIT
/* The tree of the paths that threads have had. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "model/paths.h"
#include "util/util.h"

static int compare_paths(const void *a, const void *b)
{
	const struct path *left = a, *right = b;

	if (left->outer != right->outer)
		return left->outer->id < right->outer->id ? -1 : 1;
	return left->is_other - right->is_other ?: strcmp(left->name, right->name);
}

static struct path *add(struct paths *paths, const struct path *wanted)
{
	struct path *path = allocated(malloc(sizeof(*path)));

	*path = *wanted;
	path->id = paths->count;
	paths->list = grown((void *)paths->list, paths->count, sizeof(struct path *));
	paths->list[paths->count++] = path;
	return path;
}

void paths_begin(struct paths *paths, size_t most, const struct words *selected)
{
	*paths = (struct paths){ .most = most, .selected = selected };
	add(paths, &(struct path){ 0 });
}

static uint32_t selection_of(const struct paths *paths, const char *name)
{
	uint32_t bits = 0;

	for (size_t i = 0; i < paths->selected->count; i++)
		bits |= (uint32_t)!strncmp(paths->selected->list[i], name, PERFGATE_MAX_NAME) << i;
	return bits;
}

/* Past the limit, a selected name still gets a path, since the gate depends on it. */
struct path *paths_push(struct paths *paths, struct path *outer, const char *name, size_t size)
{
	struct path wanted = { outer, .levels = outer->levels + 1,
			       .is_cut = size > PERFGATE_MAX_NAME };
	struct path **known, *path;

	memcpy(wanted.name, name, MIN(size, PERFGATE_MAX_NAME));
	if (outer->levels && equal(outer->name, wanted.name))
		return outer;
	paths->deep |= outer->levels == PERFGATE_MAX_LEVELS;
	if (outer->levels == PERFGATE_MAX_LEVELS)
		return outer;
	known = tfind(&wanted, &paths->index, compare_paths);
	if (known)
		return *known;
	wanted.selected = outer->selected | selection_of(paths, wanted.name);
	if (paths->count > paths->most && wanted.selected == outer->selected) {
		if (outer->is_other)
			return outer;
		paths->crowded = wanted.is_other = true;
		strcpy(wanted.name, "(other)");
		known = tfind(&wanted, &paths->index, compare_paths);
	}
	path = known ? *known : add(paths, &wanted);
	allocated(tsearch(path, &paths->index, compare_paths));
	return path;
}

void paths_free(struct paths *paths)
{
	tdestroy(paths->index, free);
	free(paths->count ? paths->list[0] : NULL);
	free((void *)paths->list);
}
