// SPDX-License-Identifier: MIT
/* Finds the files of a side, and reads what each says of its run. */
#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "diff/from_profile.h"
#include "diff/load.h"
#include "perf/args.h"
#include "report/load.h"
#include "util/escape.h"

static struct words words_of(const json_t *list)
{
	struct words words = { 0 };

	for (size_t i = 0; i < json_array_size(list); i++)
		words_add(&words, json_string_value(json_array_get(list, i)));
	return words;
}

static double repeats_of(const json_t *run)
{
	struct words command = words_of(json_object_get(run, "command"));
	char **subcommand = command.count ? perf_args_find_subcommand(command.list + 1) : NULL;
	const char *repeats = NULL;
	double count;

	if (subcommand && equal(*subcommand, "stat")) {
		struct perf_args scan = perf_args_scan(PERF_STAT, subcommand + 1, NULL);

		repeats = perf_args_value(&scan, "repeat");
	}
	count = !repeats ? 1 : number_member(run, "signal") > 0 ? 0 : strtod(repeats, NULL);
	words_free(&command);
	return count;
}

static int compare_words(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The order of --region options does not matter. The caller frees the text. */
static char *names_text(const struct words *names)
{
	if (names->count)
		qsort((void *)names->list, names->count, sizeof(char *), compare_words);
	return path_text(names);
}

/* Both a run and the report of its profile can have had --region. */
static const char *selection_of(struct side *side, struct profile *profile)
{
	struct words selected = words_of(json_object_get(profile->run, "selected"));
	char *of_run = names_text(&selected), *saved = names_text(&profile->selection.regions);
	char *both = formatted("%s\n%s", of_run, saved);
	const char *selection = side_text(side, both);

	words_free(&selected);
	free(of_run);
	free(saved);
	free(both);
	return selection;
}

static void add_warning(struct side *side, const char *name, const char *id, const char *message)
{
	char *text = formatted("%s: %s", name, message);

	if (!warnings_have(side->warnings, id))
		warning_add(&side->warnings, id, text);
	free(text);
}

/* A profiler that was attached is ended with a signal. */
static void add_warnings(struct side *side, const struct profile *profile, const char *name)
{
	double signal = number_member(profile->run, "signal");

	for_each(warning, profile->warnings)
		add_warning(side, name, warning->id, warning->message);
	if (number_member(profile->run, "exit_status") > 0 ||
	    (signal > 0 && signal != SIGINT && signal != SIGTERM))
		add_warning(
			side, name, "failed-run",
			"the program or its profiler failed, so some work may be missing. Run it again");
}

static void begin_run(struct side *side, struct profile *profile)
{
	const json_t *machine = json_object_get(profile->run, "machine");
	struct side_run run = { .selection = selection_of(side, profile),
				.repeats = repeats_of(profile->run) };

	for (size_t i = 0; i < NR_MACHINE_FACTS; i++) {
		const json_t *value = json_object_get(machine, machine_facts[i]);
		char *number = formatted("%g", json_number_value(value));

		if (value)
			run.machine[i] = side_text(side, json_string_value(value) ?: number);
		free(number);
	}
	arrput(side->runs, run);
}

/* A count with no regions has one row, for the time that its gate was open. */
static void add_gate(struct side *side, const struct profile *profile)
{
	double open = number_member(profile->run, "open_ns"), repeats = arrlast(side->runs).repeats;
	struct words path = { (char *[]){ WHOLE_GATE, NULL }, 1 };

	if (open > 0) {
		side_add(side, side_reading(side, &path),
			 (struct measure){ "time", .value = repeats ? open / repeats : NAN });
		side->lacks_calls = true;
	} else if (!profile->labelled && !side->may_be_empty) {
		die("'%s' has no figures for any region. Make it with perfgate stat --by-region, or give the perf.data of perfgate record",
		    escaped(profile->path, ""));
	}
}

void side_add_file(struct side *side, const char *path, const char *name)
{
	struct profile profile = { .path = path,
				   .with_stacks = side->with_stacks,
				   .with_lines = side->with_lines };

	words_add_until(&profile.chosen_events, side->chosen ? side->chosen->list : NULL, NULL);
	profile_load(&profile, side->force);
	if (side->runs && profile.has_samples != side->has_profiles)
		die("'%s' is a %s, and the files before it are not, so one run might count twice. Keep one kind in the folder",
		    escaped(path, ""), profile.has_samples ? "profile" : "--gate-report file");
	side->has_profiles = profile.has_samples;
	begin_run(side, &profile);
	if (profile.has_samples || profile.rows)
		side_take_profile(side, &profile);
	else
		add_gate(side, &profile);
	add_warnings(side, &profile, name);
	profile_free(&profile);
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

static void add_folder(struct side *side)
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
		side_add_file(side, path, path);
		free(path);
		free(entries[i]);
	}
	free((void *)entries);
	free(shown);
}

void side_read(struct side *side)
{
	if (is_folder_of_runs(side->path))
		add_folder(side);
	else
		side_add_file(side, side->path, side->path);
}

void side_load(struct side *side, const char *path, bool force)
{
	*side = (struct side){ .path = path, .force = force };
	side_read(side);
}
