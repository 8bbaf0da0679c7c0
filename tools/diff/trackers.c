// SPDX-License-Identifier: MIT
/* The JSON of github-action-benchmark's customSmallerIsBetter, and both versions of Bencher's metric format. */
#include <stdlib.h>

#include "diff/trackers.h"
#include "util/util.h"

typedef void figure_taker(json_t *output, const struct side *runs, const char *region,
			  const char *metric, const struct values *values);

/* Takes the output over. */
static void print_figures(json_t *output, const struct side *runs, figure_taker *take)
{
	struct words metrics = { 0 };
	struct values values;

	words_add_until(&metrics, runs->metrics.list, NULL);
	metrics_sort(&metrics);
	for_each(region, runs->regions) {
		char *path = path_text(&region->path);

		for (size_t i = 0; i < metrics.count; i++) {
			side_values(&values, region, metrics.list[i], !runs->lacks_calls);
			if (values.count && metric_is_usual(metrics.list[i]))
				take(output, runs, path, metrics.list[i], &values);
		}
		free(path);
	}
	if (!json_array_size(output) && !json_object_size(output))
		die("no region ran, so there is nothing to follow. See the warnings of the run");
	words_free(&metrics);
	print_and_free_json(stdout, output);
}

static void take_for_github(json_t *output, const struct side *runs, const char *region,
			    const char *metric, const struct values *values)
{
	json_t *entry = put_element(output, json_object());
	size_t count = values->count;

	put_member(entry, "name", json_sprintf("%s: %s", region, metric));
	put_member(entry, "unit",
		   json_sprintf("%s/%s", metric_is_time(metric) ? "ns" : "events",
				runs->lacks_calls ? "run" : "call"));
	put_member(entry, "value", number_json(values_median(values)));
	if (count > 1)
		put_member(entry, "range",
			   json_sprintf("%.6g to %.6g", values->list[0], values->list[count - 1]));
	put_member(entry, "extra",
		   json_sprintf("%s%zu run%s%s", count > 1 ? "median of " : "", count,
				plural(count), runs->warnings ? ", with warnings" : ""));
}

/* Bencher has a measure named latency, in nanoseconds, and makes any other when it first meets it. */
static void add_measure(json_t *measures, const char *metric, const struct values *values)
{
	json_t *entry =
		put_member(measures, equal(metric, "time") ? "latency" : metric, json_object());

	put_member(entry, "value", json_real(values_median(values)));
	if (values->count > 1) {
		put_member(entry, "lower_value", json_real(values->list[0]));
		put_member(entry, "upper_value", json_real(values->list[values->count - 1]));
	}
}

static void take_for_bencher(json_t *output, const struct side *runs, const char *region,
			     const char *metric, const struct values *values)
{
	json_t *variants = json_object_get(output, region) ?:
				   put_member(output, region, json_pack("[{s:{}}]", "measures"));

	(void)runs;
	add_measure(json_object_get(json_array_get(variants, 0), "measures"), metric, values);
}

static void take_for_bencher_v0(json_t *output, const struct side *runs, const char *region,
				const char *metric, const struct values *values)
{
	(void)runs;
	add_measure(json_object_get(output, region) ?: put_member(output, region, json_object()),
		    metric, values);
}

void print_for_github_benchmark(const struct side *runs)
{
	print_figures(json_array(), runs, take_for_github);
}

void print_for_bencher(const struct side *runs)
{
	print_figures(json_object(), runs, take_for_bencher);
}

void print_for_bencher_v0(const struct side *runs)
{
	print_figures(json_object(), runs, take_for_bencher_v0);
}
