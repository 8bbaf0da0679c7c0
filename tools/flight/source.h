/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_SOURCE_H
#define TOOLS_FLIGHT_SOURCE_H

#include <jansson.h>

#include "rows/open_call.h"
#include "rows/rows.h"

/* What the flight recorder is asked for, and what it needs of the run. It calls these from its own thread. */
struct flight_source {
	uint64_t threshold_ns;
	unsigned int max_saves;
	struct words regions; /* whose calls are watched; all, if there are none */
	bool attaches; /* to a program that is running */
	bool is_quiet;

	struct rows *rows;
	bool rows_lack_open_waits;
	void (*read_rows)(void);
	void (*visit_open_calls)(uint64_t age_ns, open_call_visitor visit);
	/* Adds the trailers to a perf.data. It takes over the description of the save. False with errno. */
	bool (*finish_file)(const char *path, const struct rows *rows, json_t *saved);
};

#endif
