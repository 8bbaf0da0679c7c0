// SPDX-License-Identifier: MIT
/* On a hybrid processor perf opens an event once for each kind of core. The rows show it as one. */
#include <string.h>
#include <sys/param.h>

#include "run/columns.h"
#include "run/costs.h"
#include "util/util.h"

/* The parts are switched and read one after another, so their times differ by about one in so many. */
#define SKEW 100

static bool has_kind(const struct columns *columns, size_t column, uint32_t kind_of_core)
{
	for (size_t i = 0; i < columns->count; i++) {
		if (columns->counters[i].column == column &&
		    columns->counters[i].kind_of_core == kind_of_core)
			return true;
	}
	return false;
}

size_t columns_add(struct columns *columns, struct rows *rows, const char *name,
		   uint32_t kind_of_core)
{
	const char *shared = kind_of_core == NO_KIND_OF_CORE ? NULL : name;
	size_t column = rows->counters.count;

	for (size_t i = 0; shared && i < columns->count; i++) {
		const struct source_of_column *other = &columns->counters[i];

		if (equal(other->name, shared) && !has_kind(columns, other->column, kind_of_core))
			column = MIN(column, other->column);
	}
	if (column == rows->counters.count)
		costs_add_name(&rows->counters, name);
	columns->counters[columns->count++] =
		(struct source_of_column){ shared, kind_of_core, column };
	return column;
}

/* The parts are enabled together, and each runs while the thread is on its kind of core. */
void columns_merge(const struct columns *columns,
		   struct perfgate_reading readings[PERFGATE_MAX_COUNTERS])
{
	struct perfgate_reading sums[PERFGATE_MAX_COUNTERS] = { 0 };

	for (size_t i = 0; i < columns->count; i++) {
		struct perfgate_reading *sum = &sums[columns->counters[i].column];

		sum->count += readings[i].count;
		sum->running_ns += readings[i].running_ns;
		if (readings[i].enabled_ns)
			sum->enabled_ns =
				MIN(sum->enabled_ns ?: UINT64_MAX, readings[i].enabled_ns);
	}
	for (size_t i = 0; i < columns->count; i++) {
		struct perfgate_reading *sum = &sums[columns->counters[i].column];

		if (columns->counters[i].kind_of_core != NO_KIND_OF_CORE &&
		    sum->running_ns + sum->enabled_ns / SKEW >= sum->enabled_ns)
			sum->running_ns = sum->enabled_ns;
	}
	memcpy(readings, sums, sizeof(sums));
}
