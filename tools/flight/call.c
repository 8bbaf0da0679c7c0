// SPDX-License-Identifier: MIT
/* A call can be heard of before a reading has its row, so calls have a tree of paths of their own. */

#include "flight/call.h"

static struct rows paths;

const struct row *call_path(const char *const *names, size_t count)
{
	uint32_t id = 0;

	if (!paths.paths)
		rows_add_path(&paths, &(struct perfgate_path){ 0 });
	for (size_t i = 0; i < count; i++)
		id = rows_path_named(&paths, id, names[i]);
	return rows_row(&paths, 0, id);
}

struct row *call_row(const struct rows *rows, const struct row *path)
{
	const char *names[PERFGATE_MAX_LEVELS];

	return rows_find(rows, names, row_path(path, names));
}
