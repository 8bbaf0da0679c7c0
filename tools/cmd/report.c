// SPDX-License-Identifier: MIT
/* perfgate report: the regions of a perf.data. It needs neither the module nor root. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <perfgate.h>

#include "cmd/commands.h"
#include "diff/trackers.h"
#include "report/choice.h"
#include "report/formats.h"
#include "report/input.h"
#include "report/notice.h"
#include "report/slow_threshold.h"
#include "report/warnings.h"
#include "util/escape.h"
#include "util/output.h"
#include "util/util.h"

#define DEFAULT_TOP 5
#define PLAIN_TOP 20 /* a profile with no regions has only one list */
#define SLOW_TOP 10
#define MOST_TOP 1000000
#define NAMES_LISTED 20

#define FORMAT_NAMES "text|json|html|folded|firefox|pprof|github-benchmark|bencher|bencher-v0"

static const struct format {
	const char *name;
	const char *suffix; /* of a file that is taken to be of this format */
	bool needs_stacks, not_for_terminal;
	void (*prepare)(struct profile *profile);
	sample_listener *listener;
	void (*print)(const struct profile *profile, size_t top);
	void (*print_json)(json_t *report, const char *path);
	void (*print_slow)(const struct profile *profile, const struct slow_calls *found,
			   size_t top);
	void (*print_runs)(const struct side *runs);
} formats[] = {
	{ "text", .print = print_text_report, .print_slow = print_text_of_slow },
	{ "json", ".json", .print = print_json_report, .print_slow = print_json_of_slow },
	{ "html", ".html", true, true, prepare_page, studies_take, print_page,
	  .print_json = print_page_of_json },
	{ "folded", ".folded", true, .print = print_folded_report },
	{ "firefox", NULL, true, true, NULL, take_for_firefox, .print = print_firefox_report },
	{ "pprof", ".pb.gz", true, true, .print = print_pprof_report },
	{ "github-benchmark", .print_runs = print_for_github_benchmark },
	{ "bencher", .print_runs = print_for_bencher },
	{ "bencher-v0", .print_runs = print_for_bencher_v0 },
};

struct request {
	const struct format *format;
	const char *output;
	bool force;
	size_t top;
	double slow_share, slow_ns; /* which calls are the slow ones */
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (equal(name, formats[i].name))
			return &formats[i];
	}
	die("--format cannot be '%s'. Use one of " FORMAT_NAMES, name);
}

static const struct format *format_of_file(const char *path)
{
	for (size_t i = 0; path && i < ARRAY_SIZE(formats); i++) {
		if (formats[i].suffix && ends_with(path, formats[i].suffix))
			return &formats[i];
	}
	return formats;
}

static size_t parse_top(const char *text)
{
	char *end;
	unsigned long top = strtoul(text, &end, 10);

	if (end == text || *end || top > MOST_TOP)
		die("--top cannot be '%s'. Use a number from 0 to %d", text, MOST_TOP);
	return top;
}

static double parse_share(const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (!equal(end, "%") || !(percent > 0 && percent < 100))
		die("--slowest cannot be '%s'. Use a share of the calls, as in --slowest=1%%",
		    text);
	return percent / 100;
}

static double parse_duration(const char *text)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	char *end;
	double length = strtod(text, &end);

	for (size_t i = 0; length > 0 && i < ARRAY_SIZE(units); i++, length *= 1000) {
		if (equal(end, units[i]))
			return length;
	}
	die("--slower-than cannot be '%s'. Use a time in ns, us, ms or s, as in --slower-than=10ms",
	    text);
}

/* Returns false for --help. argv begins with the command's name. */
static bool parse(struct request *request, struct profile *profile, char **argv)
{
	static const struct option options[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "output", required_argument, NULL, 'o' },
		{ "region", required_argument, NULL, 'r' },
		{ "event", required_argument, NULL, 'e' },
		{ "format", required_argument, NULL, 'F' },
		{ "top", required_argument, NULL, 't' },
		{ "slowest", required_argument, NULL, 's' },
		{ "slower-than", required_argument, NULL, 'S' },
		{ "lines", no_argument, NULL, 'l' },
		{ "no-inline", no_argument, NULL, 'n' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = command_next_option(&command_report, argv, "+:i:o:e:fh", options)) > 0) {
		if (option == 'h')
			return false;
		if (option == 'i')
			profile->path = optarg;
		else if (option == 'o')
			request->output = optarg;
		else if (option == 'r')
			words_add(&profile->selection.regions, optarg);
		else if (option == 'e')
			profile->selection.event = optarg;
		else if (option == 'F')
			request->format = find_format(optarg);
		else if (option == 't')
			request->top = parse_top(optarg);
		else if (option == 's')
			request->slow_share = parse_share(optarg);
		else if (option == 'S')
			request->slow_ns = parse_duration(optarg);
		else if (option == 'l')
			profile->with_lines = true;
		else if (option == 'n')
			profile->no_inline = true;
		else
			request->force = true;
	}
	if (argv[optind])
		die("report does not take '%s'. Name the file with -i", argv[optind]);
	request->format = request->format ?: format_of_file(request->output);
	return true;
}

static _Noreturn void die_of_unknown(const struct tally *known, const char *kind, const char *name)
{
	fprintf(stderr, "perfgate: the file has no sample of the %s '", kind);
	print_escaped(stderr, name, "");
	fputs(known->count ? "'. It has these:\n" : "', or of any other\n", stderr);
	for (size_t i = 0; i < known->count && i < NAMES_LISTED; i++) {
		fputs("  ", stderr);
		print_escaped(stderr, known->parts[i]->name, "");
		fputc('\n', stderr);
	}
	if (known->count > NAMES_LISTED)
		fprintf(stderr, "  and %zu more\n", known->count - NAMES_LISTED);
	exit(EXIT_TROUBLE);
}

static void require_event(const struct tally *known, const char *name)
{
	if (!tally_find(known, name))
		die_of_unknown(known, "event", name);
}

/* path has the names down to the level of the region's parts. */
static bool tally_has_choice(const struct tally *region, const char *choice, const char **path,
			     size_t level)
{
	for (size_t i = 0; i < region->count; i++) {
		path[level] = region->parts[i]->name;
		if (choice_level(choice, path, level + 1) == level ||
		    tally_has_choice(region->parts[i], choice, path, level + 1))
			return true;
	}
	return false;
}

static bool has_choice(const struct profile *profile, const char *choice)
{
	const struct tally *const kinds[] = { &profile->events, &profile->waits };
	const char *path[PERFGATE_MAX_LEVELS];

	for (size_t i = 0; i < profile->names.count; i++) {
		if (!choice_level(choice, (const char *[]){ profile->names.parts[i]->name }, 1) &&
		    choice[0] != '>')
			return true;
	}
	for (size_t i = 0; profile->rows && i < profile->rows->nr_shown; i++) {
		size_t count = row_path(profile->rows->shown[i], path);

		if (choice_level(choice, path, count) < count)
			return true;
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		for (size_t i = 0; i < kinds[kind]->count; i++) {
			if (tally_has_choice(kinds[kind]->parts[i], choice, path, 0))
				return true;
		}
	}
	return false;
}

static void require_region(const struct profile *profile, const char *choice)
{
	if (has_choice(profile, choice))
		return;
	if (strchr(choice, '>'))
		say("a path begins with its outermost region and leaves none out. perfgate report with no --region shows them all");
	die_of_unknown(&profile->names, "region", choice);
}

static void check_selection(const struct profile *profile, const struct selection *selection)
{
	if (selection->event)
		require_event(&profile->all_events, selection->event);
	if (selection->regions.count && !profile->labelled)
		die("the file has no labels, so --region finds nothing. Record with: perfgate record --by-region");
	for (size_t i = 0; i < selection->regions.count; i++) {
		if (!equal(selection->regions.list[i], UNNAMED_REGION))
			require_region(profile, selection->regions.list[i]);
	}
}

static void say_warnings(const struct profile *profile)
{
	json_t *warnings = profile_warnings_json(profile);

	warnings_say(warnings);
	json_decref(warnings);
}

static void report_regions(struct profile *profile, const struct request *request)
{
	const struct format *format = request->format;

	profile->with_lines |= format->print == print_page && !profile->no_inline;
	profile->stacks_of_places = format->print == print_pprof_report;
	profile_open(profile);
	if (format->prepare)
		format->prepare(profile);
	profile_read(profile, format->needs_stacks, format->listener);
	check_selection(profile, &profile->selection);
	output_begin(request->output);
	format->print(profile, request->top != SIZE_MAX ? request->top :
			       profile->labelled	? DEFAULT_TOP :
							  PLAIN_TOP);
	output_finish(request->output);
	if (profile_notice(profile))
		say("%s", profile_notice(profile));
	say_warnings(profile);
}

static size_t asked_threshold(const struct study *study, const struct request *request)
{
	char *name = escaped(study->region, "");
	size_t first = request->slow_share ? threshold_of_share(study, request->slow_share) :
					     bucket_of_duration(request->slow_ns);
	struct slow_calls found;

	slow_calls_divide(&found, study, first);
	if (!found.calls[SLOW] && !found.calls[TYPICAL])
		die("no call of '%s' began and ended during the run. Name a region inside it",
		    name);
	if (!found.calls[SLOW] || (double)found.worst[0].duration_ns < request->slow_ns)
		die("no finished call of '%s' was that slow: the longest took %s%s. Give --slower-than less, or use --slowest=1%%",
		    name, time_text((double)found.worst[0].duration_ns),
		    found.unfinished ? ", and some are unfinished" : "");
	if (!found.calls[TYPICAL])
		die("that makes every call of '%s' a slow one, and leaves none to compare with. Ask for fewer, or record more calls",
		    name);
	free(name);
	return first;
}

/* Waits count whichever event was chosen. */
static const char *slow_event;

static void take_for_slow(const struct sample *sample, const struct stack *stack)
{
	if (!slow_event || sample_is_call(sample) || sample_is_wait(sample) ||
	    equal(slow_event, sample->event))
		studies_take(sample, stack);
}

static void report_slow_calls(struct profile *profile, const struct request *request)
{
	struct selection *selection = &profile->selection;
	struct slow_calls found;
	struct study *study;
	size_t asked;

	if (request->slow_share && request->slow_ns)
		die("--slowest and --slower-than each choose the slow calls. Give one of them");
	if (selection->regions.count != 1)
		die("--slowest and --slower-than compare the calls of one region. Name it with --region");
	profile_open(profile);
	if (!profile->rows)
		die("the file has no durations, so no call is known to be slow. Record with: perfgate record --durations, or --waits");
	require_region(profile, selection->regions.list[0]);
	study = study_of_choice(profile->rows, selection->regions.list[0]);
	asked = asked_threshold(study, request);
	slow_event = selection->event;
	selection->event = NULL;
	profile_read(profile, false, take_for_slow);
	if (slow_event)
		require_event(&profile->events, slow_event);
	studies_fill_buckets();
	study->thresholds[study->nr_thresholds++] = threshold_without_bias(study, asked);
	studies_fill_items();
	slow_calls_find(&found, study, 0);
	found.asked_ns = (double)PERFGATE_BUCKET_START_NS(asked);
	output_begin(request->output);
	request->format->print_slow(profile, &found,
				    request->top == SIZE_MAX ? SLOW_TOP : request->top);
	output_finish(request->output);
	say_warnings(profile);
	slow_calls_free(&found);
	studies_free();
}

static void report_runs(const struct profile *profile, const struct request *request)
{
	struct side runs;

	side_load(&runs, profile->path, request->force);
	output_begin(request->output);
	request->format->print_runs(&runs);
	output_finish(request->output);
	warnings_say(runs.warnings);
	side_free(&runs);
}

static void report_json(json_t *report, const char *path, const struct request *request)
{
	if (!request->format->print_json)
		die("'%s' is JSON, which has no samples for that. Use --format=html, github-benchmark or bencher, or give a perf.data",
		    escaped(path, ""));
	output_begin(request->output);
	request->format->print_json(report, path);
	output_finish(request->output);
	warnings_say(json_object_get(report, "warnings"));
	json_decref(report);
}

static void report(struct profile *profile, const struct request *request)
{
	const struct format *format = request->format;
	bool slow = request->slow_share || request->slow_ns;
	json_t *json = NULL;

	if (slow && !format->print_slow)
		die("--slowest and --slower-than have no %s form. Use --format=text or json; the page of --format=html lets you pick the threshold",
		    format->name);
	if (slow && profile->with_lines)
		die("--lines is for all the calls of a region. Leave out --slowest or --slower-than");
	if (format->not_for_terminal && !request->output && isatty(STDOUT_FILENO))
		die("--format=%s is not for a terminal. Name a file with -o", format->name);
	output_check(request->output, profile->path);
	if (!format->print_runs)
		json = input_read(profile->path, request->force);
	if ((format->print_runs || (json && format->print_json)) &&
	    (profile->selection.regions.count || profile->selection.event))
		die("--region and --event pick samples, and this has whole rows. Leave them out");
	if (format->print_runs)
		report_runs(profile, request);
	else if (json)
		report_json(json, profile->path, request);
	else if (slow)
		report_slow_calls(profile, request);
	else
		report_regions(profile, request);
}

static int run_report(char **args)
{
	struct request request = { .top = SIZE_MAX };
	struct profile profile = { .path = "perf.data" };
	bool wanted = parse(&request, &profile, args - 1);

	if (wanted)
		report(&profile, &request);
	profile_free(&profile);
	return wanted ? EXIT_SUCCESS : STATUS_WANTS_HELP;
}

const struct command command_report = {
	.name = "report",
	.summary = "show a profile's regions, their durations and top functions",
	.usage = "[-i FILE] [-o FILE] [--region NAME|PATH] [--slowest=N% | --slower-than=TIME]\n"
		 "                  [--format=" FORMAT_NAMES "]\n"
		 "                  [--lines] [--no-inline] [--event NAME] [--top N] [--force]",
	.help = "Shows the regions of a profile, with the top functions of each.\n"
		"\n"
		"    perfgate report\n"
		"    perfgate report -o report.html\n",
	.run = run_report,
};
