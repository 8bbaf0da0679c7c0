// SPDX-License-Identifier: MIT
/* perfgate report: the regions of a perf.data. It needs neither the module nor root. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "cmd/commands.h"
#include "report/formats.h"
#include "report/warnings.h"
#include "util/escape.h"
#include "util/util.h"

#define DEFAULT_TOP 5
#define PLAIN_TOP 20 /* a profile with no regions has only one list */
#define SLOW_TOP 10
#define MOST_TOP 1000000
#define NAMES_LISTED 20

static const struct format {
	const char *name;
	void (*print)(const struct profile *profile, size_t top);
	void (*print_slow)(const struct profile *profile, const struct slow_calls *found,
			   size_t top);
} formats[] = {
	{ "text", print_text_report, print_text_of_slow },
	{ "json", print_json_report, print_json_of_slow },
	{ "folded", print_folded_report, NULL },
};

struct request {
	struct sample_source source;
	struct selection selection;
	const struct format *format;
	size_t top;
	struct slow_request slow;
};

static const struct format *find_format(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (equal(name, formats[i].name))
			return &formats[i];
	}
	die("--format cannot be '%s'. Use text, json or folded", name);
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
static bool parse(struct request *request, char **argv)
{
	static const struct option options[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "region", required_argument, NULL, 'r' },
		{ "event", required_argument, NULL, 'e' },
		{ "format", required_argument, NULL, 'F' },
		{ "top", required_argument, NULL, 't' },
		{ "slowest", required_argument, NULL, 's' },
		{ "slower-than", required_argument, NULL, 'S' },
		{ "force", no_argument, NULL, 'f' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int argc = 0;

	while (argv[argc])
		argc++;
	for (int at = 1, option; (option = getopt_long(argc, argv, "+:i:e:fh", options, NULL)) > 0;
	     at = optind) {
		if (option == 'h')
			return false;
		if (option == 'i')
			request->source.path = optarg;
		else if (option == 'r')
			words_add(&request->selection.regions, optarg);
		else if (option == 'e')
			request->selection.event = optarg;
		else if (option == 'F')
			request->format = find_format(optarg);
		else if (option == 't')
			request->top = parse_top(optarg);
		else if (option == 's')
			request->slow.share = parse_share(optarg);
		else if (option == 'S')
			request->slow.above_ns = parse_duration(optarg);
		else if (option == 'f')
			request->source.force = true;
		else
			die("%s '%s'. Usage: perfgate report %s",
			    option == ':' ? "a value is missing after" : "report does not take",
			    argv[at], command_report.usage);
	}
	if (optind < argc)
		die("report does not take '%s'. Name the file with -i", argv[optind]);
	request->source.call_chains = request->format->print == print_folded_report;
	return true;
}

static void require(const struct tally *known, const char *kind, const char *name)
{
	char *cut = allocated(strndup(name, equal(kind, "region") ? PERFGATE_MAX_NAME : SIZE_MAX));
	bool found = tally_find(known, cut);

	free(cut);
	if (found)
		return;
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

static void check_selection(const struct profile *profile, const struct selection *selection)
{
	if (selection->event)
		require(&profile->all_events, "event", selection->event);
	if (selection->regions.count && !profile->labelled)
		die("the file has no labels, so --region finds nothing. Record with: perfgate record --by-region");
	for (size_t i = 0; i < selection->regions.count; i++) {
		if (!equal(selection->regions.list[i], UNNAMED_REGION))
			require(&profile->names, "region", selection->regions.list[i]);
	}
}

static void print_warnings(const struct profile *profile)
{
	struct profile_warning found[MAX_PROFILE_WARNINGS];
	size_t count = profile_warnings(profile, found);

	for (size_t i = 0; i < count; i++) {
		say("warning: %s", found[i].message);
		free(found[i].message);
	}
}

static int report_regions(struct profile *profile, struct request *request)
{
	int status;

	profile_read(profile, &request->source, &request->selection);
	check_selection(profile, &request->selection);
	if (request->top == SIZE_MAX)
		request->top = profile->labelled ? DEFAULT_TOP : PLAIN_TOP;
	request->format->print(profile, request->top);
	status = finish_stdout();
	if (!profile->events.count && !(request->selection.event && profile->waits.count))
		say("there are no samples to show. If any region ran, it was short: sample more often, with -F or -c");
	else if (!profile->labelled)
		say("the file has no labels, so this is a plain profile. For regions, record with: perfgate record --by-region");
	return status;
}

static int report_slow_calls(struct profile *profile, struct request *request)
{
	struct slow_calls found;

	if (request->slow.share && request->slow.above_ns)
		die("--slowest and --slower-than each choose the slow calls. Give one of them");
	if (request->selection.regions.count != 1)
		die("--slowest and --slower-than compare the calls of one region. Name it with --region");
	if (!request->format->print_slow)
		die("slow calls have no %s form. Use --format=text or json", request->format->name);
	request->slow.region = request->selection.regions.list[0];
	request->slow.event = request->selection.event;
	profile_read_rows(profile, &request->source);
	if (!profile->rows)
		die("the file has no durations, so no call is known to be slow. Record with: perfgate record --waits");
	require(&profile->names, "region", request->slow.region);
	slow_calls_find(&found, profile, &request->source, &request->slow);
	check_selection(profile, &request->selection);
	request->format->print_slow(profile, &found,
				    request->top == SIZE_MAX ? SLOW_TOP : request->top);
	slow_calls_free(&found);
	return finish_stdout();
}

static int run_report(char **args)
{
	struct request request = { .source.path = "perf.data", .format = formats, .top = SIZE_MAX };
	struct profile profile = { 0 };
	int status = STATUS_WANTS_HELP;

	if (parse(&request, args - 1)) {
		status = request.slow.share || request.slow.above_ns ?
				 report_slow_calls(&profile, &request) :
				 report_regions(&profile, &request);
		print_warnings(&profile);
	}
	profile_free(&profile);
	words_free(&request.selection.regions);
	return status;
}

const struct command command_report = {
	.name = "report",
	.usage =
		"[-i FILE] [--region NAME] [--slowest=N% | --slower-than=TIME]\n                  [--format=text|json|folded] [--event NAME] [--top N] [--force]",
	.run = run_report,
};
