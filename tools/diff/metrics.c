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

bool metric_is_wait(const char *metric)
{
	return equal(metric, "blocked") || equal(metric, "preempted") || equal(metric, "suspended");
}

static bool is_part_of_time(const char *metric)
{
	return metric_is_wait(metric) || equal(metric, "net") || equal(metric, "running");
}

bool metric_adds_up(const char *metric)
{
	return !equal(metric, "calls") && !is_percentile(metric);
}

bool metric_is_time(const char *metric)
{
	return equal(metric, "time") || is_percentile(metric) || is_part_of_time(metric) ||
	       counter_is_clock(metric) || ends_with(metric, "_time");
}

bool metric_is_usual(const char *metric)
{
	return metric_adds_up(metric) && !is_part_of_time(metric);
}

bool metric_is_user_mode_of(const char *metric, const char *event)
{
	const char *added;

	if (!starts_with(metric, event))
		return false;
	added = metric + strlen(event);
	if (*added == ':')
		added++;
	else if (!strpbrk(event, ":/"))
		return false;
	return strchr(added, 'u') && !added[strspn(added, "uhpPHG")];
}

static int place_of(const char *metric)
{
	return equal(metric, "calls") - equal(metric, "time") - 2 * equal(metric, "net");
}

static int compare_metrics(const void *a, const void *b)
{
	const char *left = *(const char *const *)a, *right = *(const char *const *)b;

	return place_of(left) - place_of(right) ?: strcmp(left, right);
}

void metrics_sort(struct words *metrics)
{
	if (metrics->count)
		qsort((void *)metrics->list, metrics->count, sizeof(char *), compare_metrics);
}
