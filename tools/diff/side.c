// SPDX-License-Identifier: MIT
/* Reads the runs of one build, and arranges their figures by region. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "diff/core_kinds.h"
#include "diff/side.h"
#include "perf/args.h"
#include "report/formats.h"
#include "report/header.h"
#include "report/input.h"
#include "report/warnings.h"
#include "rows/figures.h"
#include "util/escape.h"
#include "util/util.h"

char *path_text(const json_t *path)
{
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < json_array_size(path); i++) {
		fputs(i ? " > " : "", out);
		print_escaped(out, json_string_value(json_array_get(path, i)), "");
	}
	if (fclose(out))
		die("out of memory");
	return text;
}

char *side_key(const json_t *path)
{
	return allocated(json_dumps(path, JSON_COMPACT));
}

json_t *side_runs(const struct side *side, const json_t *path)
{
	char *key = side_key(path);
	json_t *region = json_object_get(side->regions, key);

	free(key);
	return json_object_get(region, "runs");
}

void side_values(struct values *values, const json_t *runs, const char *metric, bool per_call)
{
	values->count = 0;
	for (size_t i = 0; i < json_array_size(runs); i++) {
		const json_t *amounts = json_object_get(json_array_get(runs, i), "amounts");
		double value = number_member(amounts, metric);

		if (per_call && metric_adds_up(metric))
			value /= number_member(amounts, "calls");
		if (isfinite(value))
			values_add(values, value);
	}
}

double side_samples(const json_t *runs, const char *event)
{
	double sum = 0;

	for (size_t i = 0; i < json_array_size(runs); i++) {
		json_t *samples =
			json_object_get(json_object_get(json_array_get(runs, i), "row"), "samples");

		sum += fmax(number_member(json_object_get(samples, event), "total"), 0);
	}
	return sum;
}

/* The threads of a region add up. One that was not counted leaves the sum unknown. */
static void add_amount(struct side *side, json_t *amounts, const char *metric, const json_t *value)
{
	double sum = json_object_get(amounts, metric) ? number_member(amounts, metric) : 0;

	if (!value)
		return;
	put_member(amounts, metric,
		   json_is_number(value) && !isnan(sum) ?
			   json_real(sum + json_number_value(value)) :
			   json_null());
	if (!json_object_get(side->metrics, metric))
		put_member(side->metrics, metric, json_false());
}

static void add_amounts(struct side *side, json_t *amounts, json_t *row)
{
	json_t *time = json_object_get(row, "time_ns"), *value;
	const char *name;

	add_amount(side, amounts, "calls", json_object_get(row, "calls"));
	add_amount(side, amounts, "time", json_object_get(time, "total"));
	for (size_t i = 0; !json_object_get(row, "tid") && i < ARRAY_SIZE(percentiles); i++)
		add_amount(side, amounts, percentiles[i].name,
			   json_object_get(time, percentiles[i].name));
	json_object_foreach(json_object_get(row, "wait_ns"), name, value)
		add_amount(side, amounts, name, value);
	json_object_foreach(json_object_get(row, "counters"), name, value)
		add_amount(side, amounts, name, json_object_get(value, "total"));
	json_object_foreach(json_object_get(row, "period"), name, value) {
		add_amount(side, amounts, name, json_object_get(value, "total"));
		put_member(side->metrics, name, json_true());
	}
}

/* Returns the region's latest run, or a new one. */
static json_t *run_of(struct side *side, json_t *path)
{
	json_int_t number = (json_int_t)json_array_size(side->reports);
	json_t *runs = side_runs(side, path), *last;

	if (!runs) {
		char *key = side_key(path);

		runs = json_array();
		put_member(side->regions, key, json_pack("{s:O, s:o}", "path", path, "runs", runs));
		free(key);
	}
	last = json_array_get(runs, json_array_size(runs) - 1);
	if (json_integer_value(json_object_get(last, "number")) == number)
		return last;
	return put_element(runs, json_pack("{s:I, s:{}}", "number", number, "amounts"));
}

/* What perf stat's -r asked for. It is 0 if that was without end, or was cut short. */
double report_repeats(json_t *report)
{
	struct words command = { 0 };
	const char *repeats = NULL;
	char **subcommand;
	json_t *word;
	double count;
	size_t i;

	json_array_foreach(json_object_get(report, "command"), i, word)
		words_add(&command, json_string_value(word));
	subcommand = command.count ? perf_args_find_subcommand(command.list + 1) : NULL;
	if (subcommand && equal(*subcommand, "stat")) {
		struct perf_args scan = perf_args_scan(PERF_STAT, subcommand + 1, NULL);

		repeats = perf_args_value(&scan, "repeat");
	}
	count = !repeats ? 1 : number_member(report, "signal") > 0 ? 0 : strtod(repeats, NULL);
	words_free(&command);
	return count;
}

/* A report without regions gets one row for all that it has. */
static json_t *stand_in_row(json_t *report)
{
	json_t *row, *event;
	const char *name;

	if (number_member(report, "open_ns") > 0)
		return json_pack(
			"{s:[s], s:{s:o?}}", "path", WHOLE_GATE, "time_ns", "total",
			json_real(number_member(report, "open_ns") / report_repeats(report)));
	if (!json_object_size(json_object_get(report, "events")))
		return NULL;
	row = json_pack("{s:[s], s:{}, s:{}}", "path", WHOLE_PROFILE, "period", "functions");
	json_object_foreach(json_object_get(report, "events"), name, event) {
		json_t *period = json_object_get(event, "period");

		put_member(json_object_get(row, "period"), name,
			   json_pack("{s:O, s:O}", "total", period, "self", period));
		put_member(json_object_get(row, "functions"), name,
			   json_incref(json_object_get(event, "functions")));
	}
	return row;
}

static void add_rows(struct side *side, json_t *report, const char *shown)
{
	json_t *rows = json_object_get(report, "by_region"), *row;
	size_t i;

	row = json_array_size(rows) ? NULL : stand_in_row(report);
	if (row)
		rows = put_member(report, "by_region", json_pack("[o]", row));
	if (!rows)
		die("'%s' has no figures for any region. Make it with perfgate stat --by-region, or give the perf.data of perfgate record",
		    shown);
	json_array_foreach(rows, i, row) {
		json_t *run = run_of(side, json_object_get(row, "path"));

		if (json_object_get(run, "row"))
			die("'%s' is damaged: it has two rows for %s. Make it again", shown,
			    path_text(json_object_get(row, "path")));
		if (!json_object_get(row, "tid"))
			put_member(run, "row", json_incref(row));
		add_amounts(side, json_object_get(run, "amounts"), row);
	}
	if (json_array_size(rows)) {
		bool has_calls = false;

		json_array_foreach(rows, i, row)
			has_calls |= json_object_get(row, "calls") != NULL;
		side->has_calls &= has_calls;
	}
}

static bool has_warning(const json_t *warnings, const char *id)
{
	for (size_t i = 0; i < json_array_size(warnings); i++) {
		if (equal(text_member(json_array_get(warnings, i), "id"), id))
			return true;
	}
	return false;
}

static void add_warning(struct side *side, const char *path, const char *id, const char *message)
{
	char *text = formatted("%s: %s", path, message);

	if (!has_warning(side->warnings, id))
		put_element(side->warnings, warning_json(id, text));
	free(text);
}

/* A profiler that was attached is ended with a signal. */
static void add_warnings(struct side *side, json_t *report, const char *path)
{
	double signal = number_member(report_run(report), "signal");
	json_t *warning;
	size_t i;

	json_array_foreach(json_object_get(report, "warnings"), i, warning)
		add_warning(side, path, text_member(warning, "id"),
			    text_member(warning, "message"));
	if (number_member(report_run(report), "exit_status") > 0 ||
	    (signal > 0 && signal != SIGINT && signal != SIGTERM))
		add_warning(
			side, path, "failed-run",
			"the program or its profiler failed, so some work may be missing. Run it again");
}

static json_t *read_profile(const char *path, const struct words *chosen)
{
	struct profile profile = { .path = path };
	json_t *report;

	words_add_until(&profile.chosen_events, chosen ? chosen->list : NULL, NULL);
	profile_open(&profile);
	header_describe_run(&profile);
	profile_read(&profile, false, NULL);
	report = profile_json(&profile, SIZE_MAX);
	profile_free(&profile);
	return report;
}

static void add_run(struct side *side, const char *path, bool force)
{
	json_t *report = input_read(path, force) ?: read_profile(path, side->chosen);
	bool is_profile = json_object_get(report, "events");
	char *shown = escaped(path, "");

	if (json_array_size(side->reports) && is_profile != side->has_profiles)
		die("'%s' is a %s, and the files before it are not, so one run might count twice. Keep one kind in the folder",
		    shown, is_profile ? "profile" : "--gate-report file");
	side->has_profiles = is_profile;
	core_kinds_join(report, side->chosen);
	put_element(side->reports, report);
	add_rows(side, report, shown);
	add_warnings(side, report, path);
	free(shown);
}

/* perf record --threads makes a folder that is one profile. */
static bool is_folder_of_runs(const char *path)
{
	char *inside = formatted("%s/data.0", path);
	struct stat status;
	bool is = stat(inside, &status) && !stat(path, &status) && S_ISDIR(status.st_mode);

	free(inside);
	return is;
}

/* perf, editors and file managers leave the others behind. */
static int is_run(const struct dirent *entry)
{
	const char *name = entry->d_name;

	return name[0] != '.' && !ends_with(name, ".old") && !ends_with(name, "~") &&
	       !ends_with(name, ".bak") && !equal(name, "desktop.ini") && !equal(name, "Thumbs.db");
}

static void add_folder(struct side *side, bool force)
{
	char *shown = escaped(side->path, "");
	struct dirent **entries;
	int count = scandir(side->path, &entries, is_run, versionsort);

	if (count < 0)
		die("cannot read '%s': %s", shown, strerror(errno));
	if (!count || count > MOST_RUNS)
		die("'%s' has %d files. Give a folder with one file for each run, from 1 to %d",
		    shown, count, MOST_RUNS);
	for (int i = 0; i < count; i++) {
		char *path = formatted("%s%s%s", side->path, ends_with(side->path, "/") ? "" : "/",
				       entries[i]->d_name);

		if (is_folder_of_runs(path))
			die("'%s' is a folder inside a folder of runs. Name one that has only files",
			    escaped(path, ""));
		add_run(side, path, force);
		free(path);
		free(entries[i]);
	}
	free((void *)entries);
	free(shown);
}

void side_load_for(struct side *side, const char *path, bool force, const struct words *metrics)
{
	*side = (struct side){ path,	     json_array(),	json_object(),	  json_object(),
			       json_array(), .has_calls = true, .chosen = metrics };
	if (is_folder_of_runs(path))
		add_folder(side, force);
	else
		add_run(side, path, force);
}

void side_load(struct side *side, const char *path, bool force)
{
	side_load_for(side, path, force, NULL);
}

void side_free(struct side *side)
{
	json_decref(side->reports);
	json_decref(side->regions);
	json_decref(side->metrics);
	json_decref(side->warnings);
}
