// SPDX-License-Identifier: MIT
/* Copies the module's tallies into rows. */
#include "run/tallies.h"
#include "util/containers.h"

static bool is_found(int result)
{
	if (result < 0)
		die_of_library_error();
	return result;
}

void tallies_read(struct perfgate_session *session, struct rows *rows,
		  const struct columns *columns)
{
	struct perfgate_row row = { 0 };
	uint32_t counts[PERFGATE_BUCKETS];
	struct bin *histogram = NULL;
	struct perfgate_path path;

	rows_begin_reading(rows);
	while (is_found(perfgate_session_get_next_row(session, &row, sizeof(row), counts))) {
		while (row.path >= arrlenu(rows->paths) &&
		       is_found(perfgate_session_get_path(session, arrlenu(rows->paths), &path,
							  sizeof(path))))
			rows_add_path(rows, &path);
		for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
			histogram_add(&histogram, i, counts[i]);
		if (columns)
			columns_merge(columns, row.counters);
		rows_add(rows, &row, histogram);
		arrfree(histogram);
	}
}
