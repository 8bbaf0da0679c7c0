// SPDX-License-Identifier: MIT
/* The tree of the paths that threads have had. */
#include <string.h>

#include "recording/paths.h"
#include "util/containers.h"

#define MOST_PATHS (1 << 18)

struct path *empty_path, *unknown_path, *other_threads_path;

static const struct words *selection;
static struct path **all;
static TABLE_OF(char *, struct path *) known;

static struct path *add(struct path *outer, const char *name)
{
	struct path *path = allocated(calloc(1, sizeof(*path)));

	path->id = arrlen(all);
	arrput(all, path);
	if (!outer)
		return path;
	path->outer = outer;
	outer->has_inner = true;
	path->levels = outer->levels + 1;
	path->selected = outer->selected;
	snprintf(path->name, sizeof(path->name), "%.*s", PERFGATE_MAX_NAME, name);
	for (size_t i = 0; i < selection->count; i++)
		path->selected |= (uint32_t)!strncmp(selection->list[i], name, PERFGATE_MAX_NAME)
				  << i;
	return path;
}

void paths_start(const struct words *selected)
{
	selection = selected;
	sh_new_arena(known);
	empty_path = add(NULL, "");
	unknown_path = add(empty_path, "(unknown)");
	other_threads_path = paths_inside(empty_path, PERFGATE_OTHER_THREADS, false);
}

/* Past the limit, a selected name still gets a path, since the gate depends on it. */
struct path *paths_inside(struct path *outer, const char *name, bool is_cut)
{
	char key[sizeof(outer->name) + 16];
	struct path *path;

	if (outer->levels >= PERFGATE_MAX_LEVELS)
		return outer;
	snprintf(key, sizeof(key), "%x %.*s", outer->id, PERFGATE_MAX_NAME, name);
	path = shget(known, key);
	if (!path && arrlen(all) >= MOST_PATHS && !equal(name, "(other)") &&
	    !words_have(selection, name))
		return equal(outer->name, "(other)") ? outer :
						       paths_inside(outer, "(other)", false);
	if (!path) {
		path = add(outer, name);
		shput(known, key, path);
	}
	path->is_cut |= is_cut;
	return path;
}

struct path *paths_with_id(uint32_t id)
{
	return id < arrlenu(all) ? all[id] : NULL;
}

void path_unfold(struct path *path, struct path *levels[PERFGATE_MAX_LEVELS])
{
	for (; path->levels; path = path->outer)
		levels[path->levels - 1] = path;
}
