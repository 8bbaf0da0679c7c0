// SPDX-License-Identifier: MIT
/* Copies the module's tallies into rows. */
#include "run/tallies.h"
#include "util/util.h"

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
	uint64_t histogram[PERFGATE_BUCKETS];
	struct perfgate_path path;

	rows_begin_reading(rows);
	while (is_found(perfgate_session_get_next_row(session, &row, sizeof(row), counts))) {
		while (row.path >= rows->nr_paths &&
		       is_found(perfgate_session_get_path(session, rows->nr_paths, &path,
							  sizeof(path))))
			rows_add_path(rows, &path);
		for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
			histogram[i] = counts[i];
		if (columns)
			columns_merge(columns, row.counters);
		rows_add(rows, &row, histogram);
	}
}
