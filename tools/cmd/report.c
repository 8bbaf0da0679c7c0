// SPDX-License-Identifier: MIT
/* perfgate report: the regions of a perf.data. It needs neither the module nor root. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <perfgate.h>

#include "cmd/commands.h"
#include "diff/trackers.h"
#include "report/call_output.h"
#include "report/choice.h"
#include "report/formats.h"
#include "report/header.h"
#include "report/input.h"
#include "report/notice.h"
#include "report/required.h"
#include "report/slow_threshold.h"
#include "report/tails.h"
#include "report/warnings.h"
#include "util/escape.h"
#include "util/output.h"
#include "util/trailer.h"
#include "util/util.h"

#define DEFAULT_TOP 5
#define PLAIN_TOP 20 /* a profile with no regions has only one list */
#define SLOW_TOP 10
#define MOST_TOP 1000000
#define CALL_STEPS 10000

#define FORMAT_NAMES "text|json|html|folded|firefox|pprof|perf|github-benchmark|bencher|bencher-v0"

static void prepare_text(struct profile *profile)
{
	header_describe_run(profile);
	tails_begin(profile);
}

static void prepare_html(struct profile *profile)
{
	profile->with_lines |= !profile->no_inline;
	prepare_page(profile);
}

static void prepare_pprof(struct profile *profile)
{
	profile->stacks_of_places = true;
}

static const struct format {
	const char *name;
	const char *suffix; /* of a file that is taken to be of this format */
	bool needs_stacks, not_for_terminal, has_threads;
	void (*prepare)(struct profile *profile);
	sample_listener *listener;
	void (*print)(const struct profile *profile, size_t top);
	void (*print_json)(json_t *report, const char *path);
	void (*print_slow)(const struct profile *profile, const struct slow_calls *found,
			   size_t top);
	void (*print_call)(const struct one_call *call, size_t top);
	void (*print_runs)(const struct side *runs);
	void (*conclude)(struct profile *profile); /* after the last sample */
} formats[] = {
	{ "text", .prepare = prepare_text, studies_take, print_text_report,
	  .print_slow = print_text_of_slow, .print_call = print_text_of_call,
	  .conclude = tails_find, .has_threads = true },
	{ "json", ".json", .prepare = tails_begin, studies_take, print_json_report,
	  .print_slow = print_json_of_slow, .print_call = print_json_of_call,
	  .conclude = tails_find, .has_threads = true },
	{ "html", ".html", true, true, .prepare = prepare_html, studies_take, print_page,
	  .print_json = print_page_of_json },
	{ "folded", ".folded", true, .print = print_folded_report },
	{ "firefox", NULL, true, true, .listener = take_for_firefox,
	  .print = print_firefox_report },
	{ "pprof", ".pb.gz", true, true, .prepare = prepare_pprof, .print = print_pprof_report },
	{ "perf", ".data", .print = print_perf_data, .print_slow = print_perf_data_of_slow },
	{ "github-benchmark", .print_runs = print_for_github_benchmark },
	{ "bencher", .print_runs = print_for_bencher },
	{ "bencher-v0", .print_runs = print_for_bencher_v0 },
};

struct request {
	const struct format *format;
	struct words files; /* those that came without -i */
	const char *output;
	bool force;
	size_t top;
	double slow_share, slow_ns; /* which calls are the slow ones */
	uint64_t rank; /* of the one call that is wanted, or 0 */
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (equal(name, formats[i].name))
			return &formats[i];
	}
	die("--format cannot be '%s'. Use one of " FORMAT_NAMES, name);
}

static bool has_suffix(const char *path, const char *suffix)
{
	return path && suffix && strlen(path) >= strlen(suffix) &&
	       !strcasecmp(path + strlen(path) - strlen(suffix), suffix);
}

static const struct format *format_of_file(const char *path)
{
	static const char *const pictures[] = { ".svg", ".svgz", ".png", ".jpg", ".jpeg",
						".gif", ".webp", ".bmp", ".pdf", ".eps" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (has_suffix(path, formats[i].suffix))
			return &formats[i];
	}
	for (size_t i = 0; i < ARRAY_SIZE(pictures); i++) {
		if (has_suffix(path, pictures[i]))
			die("report writes no %s picture. For flame graphs use -o report.html, or give -o stacks.folded to flamegraph.pl",
			    pictures[i]);
	}
	return has_suffix(path, ".htm") ? find_format("html") : formats;
}

static size_t parse_top(const char *text)
{
	char *end;
	unsigned long top = strtoul(text, &end, 10);

	if (end == text || *end || top > MOST_TOP)
		die("--top cannot be '%s'. Use a number from 0 to %d", text, MOST_TOP);
	return top;
}

static uint64_t parse_rank(const char *text)
{
	uint64_t rank = strtoull(text, NULL, 10);

	if (!rank || strspn(text, "0123456789") < strlen(text))
		die("--call cannot be '%s'. Use a call's rank, as in --call=1 for the slowest",
		    escaped(text, ""));
	return rank;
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

/* The share can be a word of its own, and can be left out before a file. */
static double take_share(char **argv)
{
	const char *next = argv[optind];

	if (optarg)
		return parse_share(optarg);
	if (!next || !*next || strspn(next, "0123456789.%") < strlen(next))
		return USUAL_SLOW_SHARE;
	optind++;
	return parse_share(next);
}

static void take_file(struct profile *profile, const char *path)
{
	if (profile->path)
		die("report reads one file, and was given '%s' and '%s'. To compare two, use perfgate diff",
		    escaped(profile->path, ""), escaped(path, ""));
	profile->path = path;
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
		{ "slowest", optional_argument, NULL, 's' },
		{ "slower-than", required_argument, NULL, 'S' },
		{ "call", required_argument, NULL, 'c' },
		{ "lines", no_argument, NULL, 'l' },
		{ "per-thread", no_argument, NULL, 'T' },
		{ "no-inline", no_argument, NULL, 'n' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	while ((option = command_next_option(&command_report, argv, "-:i:o:e:fh", options)) > 0) {
		if (option == 'h')
			return false;
		if (option == 'i')
			profile->path = optarg;
		else if (option == 1)
			words_add(&request->files, optarg);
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
			request->slow_share = take_share(argv);
		else if (option == 'S')
			request->slow_ns = parse_duration(optarg);
		else if (option == 'c')
			request->rank = parse_rank(optarg);
		else if (option == 'l')
			profile->with_lines = true;
		else if (option == 'T')
			profile->per_thread = true;
		else if (option == 'n')
			profile->no_inline = true;
		else
			request->force = true;
	}
	words_add_until(&request->files, argv + optind, NULL);
	for (size_t i = 0; i < request->files.count; i++)
		take_file(profile, request->files.list[i]);
	profile->path = profile->path ?: "perf.data";
	request->format = request->format ?: format_of_file(request->output);
	return true;
}

static void say_warnings(const struct profile *profile)
{
	struct warning *warnings = profile_warnings(profile);
	char *advice = stack_check_advice(&profile->stack_check);

	if (advice)
		say("%s", advice);
	free(advice);
	warnings_print(warnings);
	warnings_free(warnings);
}

static void report_regions(struct profile *profile, const struct request *request)
{
	const struct format *format = request->format;

	profile_open(profile);
	if (format->prepare)
		format->prepare(profile);
	profile_read(profile, format->needs_stacks, format->listener);
	if (format->conclude)
		format->conclude(profile);
	require_selection(profile);
	output_begin(request->output);
	format->print(profile, request->top != SIZE_MAX	  ? request->top :
			       profile_has_names(profile) ? DEFAULT_TOP :
							    PLAIN_TOP);
	output_finish(request->output);
	if (profile_notice(profile))
		say("%s", profile_notice(profile));
	if (format->print == print_text_report)
		say_missing_symbols(profile);
	say_warnings(profile);
}

/* The caller frees it. */
static char *region_shown(const struct study *study)
{
	return escaped(study->region + (starts_with(study->region, "> ") ? 2 : 0), "");
}

static size_t asked_threshold(const struct study *study, const struct request *request)
{
	char *name = region_shown(study);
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

static bool has_slow_event(const struct sample *sample)
{
	return !slow_event || sample_is_call(sample) || sample_is_wait(sample) ||
	       equal(slow_event, sample->event);
}

static void take_for_slow(const struct sample *sample, const struct stack *stack)
{
	if (has_slow_event(sample))
		studies_take(sample, stack);
}

/* The flight recorder says which call it saved the file for. The caller frees the choice. */
static char *usual_choice(const struct profile *profile)
{
	const char *names[PERFGATE_MAX_LEVELS];
	size_t levels = saved_path(profile, names);

	return levels ? choice_of_path(names, levels) : require_one_outermost(profile->rows);
}

static struct study *begin_study(struct profile *profile, const char *options)
{
	struct selection *selection = &profile->selection;

	if (selection->regions.count > 1)
		die("%s the calls of one region. Give --region once", options);
	profile_open(profile);
	if (!profile->rows)
		die("the file has no durations, so no call is known to be slow. Record with: perfgate record --durations, or --waits");
	if (!selection->regions.count) {
		char *choice = usual_choice(profile);

		words_add(&selection->regions, choice);
		free(choice);
	}
	require_region(profile, selection->regions.list[0]);
	return study_of_choice(profile, selection->regions.list[0]);
}

/* A waker's regions and waits lie outside the chosen region. */
static void take_for_call(const struct sample *sample, const struct stack *stack)
{
	(void)stack;
	if (has_slow_event(sample))
		pieces_take(sample);
}

static void report_one_call(struct profile *profile, const struct request *request)
{
	const struct study *study = begin_study(profile, "--call ranks");
	struct ranked_call unknown = { .rank = request->rank, .last_rank = request->rank };
	struct selection selection = profile->selection;
	const struct call_set *set;
	struct one_call *call;

	slow_event = selection.event;
	profile->selection = (struct selection){ 0 };
	profile_read(profile, false, take_for_call);
	profile->selection = selection;
	if (slow_event)
		require_event(&profile->events, slow_event);
	studies_fill_buckets();
	set = calls_of_study(profile, study, request->rank);
	calls_rank();
	if (!set->ranking->calls)
		die("no call of '%s' began and ended during the run. Name a region inside it, or to save a call that hangs, record with --save-slower-than",
		    region_shown(study));
	if (request->rank > set->ranking->calls)
		die("'%s' has only %llu finished call%s. Give --call no more than that",
		    region_shown(study), (unsigned long long)set->ranking->calls,
		    plural(set->ranking->calls));
	call = calls_open(set, ranking_find(set->ranking, request->rank) ?: &unknown, CALL_STEPS);
	calls_fill();
	output_begin(request->output);
	request->format->print_call(call, request->top == SIZE_MAX ? SLOW_TOP : request->top);
	output_finish(request->output);
	say_warnings(profile);
	calls_free();
	studies_free();
}

static void report_slow_calls(struct profile *profile, const struct request *request)
{
	struct selection *selection = &profile->selection;
	struct slow_calls found;
	struct study *study;
	size_t asked;

	if (request->slow_share && request->slow_ns)
		die("--slowest and --slower-than each choose the slow calls. Give one of them");
	study = begin_study(profile, "--slowest and --slower-than compare");
	asked = asked_threshold(study, request);
	slow_event = selection->event;
	selection->event = NULL;
	profile_read(profile, false, take_for_slow);
	selection->event = slow_event;
	if (slow_event &&
	    !(request->format->print == print_perf_data && tally_find(&profile->waits, slow_event)))
		require_event(&profile->events, slow_event);
	studies_fill_buckets();
	study->thresholds[study->nr_thresholds++] = threshold_without_bias(study, asked);
	studies_fill_items();
	slow_calls_find(&found, study, 0);
	found.asked_ns = (double)PERFGATE_BUCKET_START_NS(asked);
	calls_open_worst(profile, study, found.opened);
	output_begin(request->output);
	request->format->print_slow(profile, &found,
				    request->top == SIZE_MAX ? SLOW_TOP : request->top);
	output_finish(request->output);
	say_warnings(profile);
	slow_calls_free(&found);
	calls_free();
	studies_free();
}

static void report_runs(const struct profile *profile, const struct request *request)
{
	struct side runs;

	side_load(&runs, profile->path, request->force);
	output_begin(request->output);
	request->format->print_runs(&runs);
	output_finish(request->output);
	warnings_print(runs.warnings);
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

static void check_perf_export(const struct profile *profile, const struct request *request)
{
	if (!request->output || equal(request->output, "-") || equal(profile->path, "-"))
		die("--format=perf copies one file to another. Name both, as in: perfgate report perf.data -o part.data");
	if (trailer_exists(profile->path, TRAILER_JOURNAL))
		die("the samples in '%s' carry no labels of their own, since perfgate 0.1 recorded it without the module. Record it again",
		    escaped(profile->path, ""));
}

static void check_one_call(const struct profile *profile, const struct request *request)
{
	if (request->slow_share || request->slow_ns || profile->with_lines || profile->per_thread)
		die("--call opens one call, and --slowest, --slower-than, --lines and --per-thread add up many. Leave them out");
	if (!request->format->print_call)
		die("--call has no %s form. Use --format=text or json; on the page of --format=html, click the call",
		    request->format->name);
}

static void make_report(struct profile *profile, const struct request *request)
{
	const struct format *format = request->format;
	bool slow = request->slow_share || request->slow_ns;
	json_t *json = NULL;

	if (request->rank)
		check_one_call(profile, request);
	if (slow && !format->print_slow)
		die("--slowest and --slower-than have no %s form. Use --format=text or json, or perf for their samples; the page of --format=html lets you pick the threshold",
		    format->name);
	if (slow && profile->with_lines)
		die("--lines is for all the calls of a region. For those of the slow calls, export them with -o slow.data, and then: perfgate report --lines slow.data");
	if (profile->per_thread && (slow || !format->has_threads))
		die("--per-thread is for the tree of regions, as text or JSON. Leave it out");
	if (format->print == print_perf_data)
		check_perf_export(profile, request);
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
	else if (request->rank)
		report_one_call(profile, request);
	else if (slow)
		report_slow_calls(profile, request);
	else
		report_regions(profile, request);
}

static int run_report(char **args)
{
	struct request request = { .top = SIZE_MAX };
	struct profile profile = { 0 };
	bool wanted = parse(&request, &profile, args - 1);

	if (wanted)
		make_report(&profile, &request);
	profile_free(&profile);
	words_free(&request.files);
	return wanted ? EXIT_SUCCESS : STATUS_WANTS_HELP;
}

const struct command command_report = {
	.name = "report",
	.summary = "show a profile's regions, their durations and top functions",
	.usage = "[OPTIONS] [FILE]",
	.help = "Shows the regions of a profile (default: perf.data): their durations, their\n"
		"shares of the samples, and the top functions of each.\n"
		"\n"
		"    perfgate report\n"
		"    perfgate report --lines --region parse     the hot source lines\n"
		"    perfgate report --slowest                  why the slowest calls were slow\n"
		"    perfgate report --call=1                   the slowest call, step by step\n"
		"    perfgate report -o report.html             a page with flame graphs\n"
		"    perfgate report --slowest -o slow.data     their samples, for perf annotate\n"
		"\n"
		"Options:\n"
		"  --region NAME        only this region, or a path such as 'get > db'\n"
		"  --lines              source lines in place of functions\n"
		"  --per-thread         each thread's regions and functions\n"
		"  --slowest[=N%]       compare the slowest calls (default: 1%) with the rest\n"
		"  --slower-than=TIME   the same for the calls that took, say, 10ms or more\n"
		"  --call=N             open the Nth slowest call, beside a typical one\n"
		"  --top N              how long the lists are\n"
		"  -e, --event NAME     only this event\n"
		"  -i, --input FILE     the same as FILE\n"
		"  -o, --output FILE    write there; .html, .json, .folded, .pb.gz and .data\n"
		"                       choose the format\n"
		"  --format=FORMAT      text, json, html, folded, firefox, pprof, perf,\n"
		"                       github-benchmark, bencher or bencher-v0\n"
		"  --no-inline          leave inlined functions out of stacks, which is quicker\n"
		"  -f, --force          read a file that belongs to another user\n",
	.run = run_report,
};
