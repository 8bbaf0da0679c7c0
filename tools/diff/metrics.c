// SPDX-License-Identifier: MIT
/* What the name of a metric says about it. */
#include <stdlib.h>
#include <string.h>

#include "diff/metrics.h"
#include "rows/figures.h"
#include "util/util.h"

static bool is_percentile(const char *metric)
{
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++) {
		if (equal(metric, percentiles[i].name))
			return true;
	}
	return false;
}

static bool is_wait(const char *metric)
{
	return equal(metric, wait_name(PERFGATE_WAIT_BLOCKED)) ||
	       equal(metric, wait_name(PERFGATE_WAIT_PREEMPTED));
}

bool metric_adds_up(const char *metric)
{
	return !equal(metric, "calls") && !is_percentile(metric);
}

bool metric_is_time(const char *metric)
{
	return equal(metric, "time") || is_percentile(metric) || is_wait(metric) ||
	       counter_is_clock(metric) || ends_with(metric, "_time");
}

bool metric_is_usual(const char *metric)
{
	return metric_adds_up(metric) && !is_wait(metric);
}

static int compare_metrics(const void *a, const void *b)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;

	return equal(right, "time") - equal(left, "time")	    ?:
		       equal(left, "calls") - equal(right, "calls") ?:
								      strcmp(left, right);
}

json_t *metrics_in_order(json_t *set)
{
	char **names = allocated(calloc(json_object_size(set) + 1, sizeof(char *)));
	json_t *list, *value;
	const char *name;
	size_t count = 0;

	json_object_foreach(set, name, value)
		names[count++] = (char *)name;
	qsort((void *)names, count, sizeof(char *), compare_metrics);
	list = words_json(names);
	free((void *)names);
	return list;
}
