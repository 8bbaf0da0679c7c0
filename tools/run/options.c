// SPDX-License-Identifier: MIT
/*
 * The gate options. They share a command line with perf's, so their names must be spelled out:
 * getopt_long would take perf's --stat or --sca for an abbreviation or a mistake.
 */
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "flight/options.h"
#include "perf/args.h"
#include "run/options.h"
#include "trigger/families.h"
#include "util/spelling.h"
#include "util/util.h"

static const char *const scope_names[] = {
	[PERFGATE_SCOPE_TEAM] = "team",
	[PERFGATE_SCOPE_THREAD] = "thread",
	[PERFGATE_SCOPE_PROCESS] = "process",
	[PERFGATE_SCOPE_ALL] = "all",
};

static const char *const start_names[] = {
	[PERFGATE_START_OPEN] = "open",
	[PERFGATE_START_CLOSED] = "closed",
};

static const char *const context_names[] = {
	[PERFGATE_CONTEXT_PROCESS] = "process",
	[PERFGATE_CONTEXT_SOFTIRQ] = "softirq",
	[PERFGATE_CONTEXT_HARDIRQ] = "hardirq",
	[PERFGATE_CONTEXT_NMI] = "nmi",
};

static const char *const source_names[] = {
	[SOURCE_CALLS] = "calls",
	[SOURCE_TRIGGERS] = "triggers",
	[SOURCE_NAMES] = "names",
};

static const char *const backend_names[] = {
	[BACKEND_AUTO] = "auto",
	[BACKEND_MODULE] = "module",
	[BACKEND_USERSPACE] = "userspace",
};

/* In the order of the help. */
enum option_id {
	BY_REGION,
	PER_CALL,
	DURATIONS,
	WAITS,
	SAVE_SLOWER_THAN,
	MAX_SAVES,
	NO_LABELS,
	REGION,
	FROM_MAIN,
	FUNCTION,
	USDT,
	OPEN_ON,
	CLOSE_ON,
	MARKERS,
	START,
	SELF_PROFILING,
	SCOPE,
	ANY_PROCESS,
	DESCENDANTS,
	GATE_BY,
	CONTEXT,
	SPLIT_CONTEXTS,
	EXTRAPOLATE,
	TIMINGS,
	BACKEND,
	NO_PERF_MAPS,
	REQUIRE_REGION,
	QUIET,
	REPORT,
	HELP,
	OPTION_COUNT,
};

/* The commands in whose help an option is. */
enum {
	RECORD = 1 << 0,
	STAT = 1 << 1,
	RUN = 1 << 2,
	ALL = RECORD | STAT | RUN,
};

/* Each stands before that option. */
static const char *const headings[OPTION_COUNT] = {
	[BY_REGION] = "Named regions",
	[FROM_MAIN] = "Regions in a program that has none",
	[START] = "What is measured",
	[BACKEND] = "The run",
};

static const struct gate_option {
	const char *name;
	const char *value; /* NULL if it takes none */
	unsigned int commands;
	const char *help;
} table[OPTION_COUNT] = {
	[BY_REGION] = { "--by-region", NULL, ALL, "break the results down by region" },
	[PER_CALL] = { "--per-call", NULL, STAT, "with --by-region, divide by the calls" },
	[DURATIONS] = { "--durations", NULL, RECORD, "--by-region, and time each call" },
	[WAITS] = { "--waits", NULL, RECORD, "--durations, and where threads blocked" },
	[SAVE_SLOWER_THAN] = { "--save-slower-than", "TIME", RECORD,
			       "save a profile only when a call is that slow" },
	[MAX_SAVES] = { "--max-saves", "N", RECORD, "save at most so many of those (default: 20)" },
	[NO_LABELS] = { "--no-labels", NULL, RECORD, "do not label or time regions by default" },
	[REGION] = { "--region", "NAME", ALL, "measure only inside that region" },
	[FROM_MAIN] = { "--from-main", NULL, ALL, "measure from main() to the exit" },
	[FUNCTION] = { "--function", "[FILE:]SYMBOL", ALL,
		       "measure inside that function, or 'a*pattern'" },
	[USDT] = { "--usdt", "[FILE:]PROVIDER[:NAME]", ALL, "measure between two USDT probes" },
	[OPEN_ON] = { "--open-on", "EVENT", ALL, "start at that tracepoint or probe" },
	[CLOSE_ON] = { "--close-on", "EVENT", ALL, "stop at that tracepoint or probe" },
	[MARKERS] = { "--markers", NULL, ALL, "use NVTX, ITT, Kokkos, LIKWID, MPI markers" },
	[START] = { "--start", "closed|open", ALL, "open: measure until the first prctl too" },
	[SELF_PROFILING] = { OPTION_SELF_PROFILING, NULL, ALL, "the same as --start=open" },
	[SCOPE] = { "--scope", "team|thread|process|all", ALL,
		    "which threads a prctl switches (default: team)" },
	[ANY_PROCESS] = { "--any-process", NULL, ALL, "in scope all, obey any process's prctls" },
	[DESCENDANTS] = { "--descendants", NULL, ALL, "perf or the profiler is behind a wrapper" },
	[GATE_BY] = { "--gate-by", "LIST", ALL, "obey only: calls (prctls),triggers,names" },
	[CONTEXT] = { "--context", "LIST", RECORD | RUN, "keep only: process,softirq,hardirq,nmi" },
	[SPLIT_CONTEXTS] = { "--split-contexts", NULL, RECORD, "give each of those its own event" },
	[EXTRAPOLATE] = { "--extrapolate", NULL, RECORD, "scale up multiplexed samples" },
	[TIMINGS] = { "--timings", NULL, RECORD, "record time enabled and time running" },
	[BACKEND] = { "--backend", "auto|module|userspace", ALL,
		      "insist on the kernel module, or avoid it" },
	[NO_PERF_MAPS] = { "--no-perf-maps", NULL, RECORD,
			   "leave Python, Node and the JVM as they are" },
	[REQUIRE_REGION] = { "--require-region", NULL, ALL, "exit with 3 if no region ran" },
	[QUIET] = { "--gate-quiet", NULL, ALL, "print no summary and no warnings" },
	[REPORT] = { "--gate-report", "FILE", ALL, "write them to FILE as JSON instead" },
	[HELP] = { "--help", NULL, 0, NULL },
};

const char *scope_name(uint32_t scope)
{
	return scope < ARRAY_SIZE(scope_names) ? scope_names[scope] : "unknown";
}

const char *context_name(uint32_t context)
{
	return context_names[context];
}

const char *backend_name(enum backend_kind backend)
{
	return backend_names[backend];
}

const char *source_name(enum source source)
{
	return source_names[source];
}

const char *start_name(uint32_t start)
{
	return start < ARRAY_SIZE(start_names) ? start_names[start] : "unknown";
}

static const struct gate_option *find(const char *word)
{
	size_t length = strcspn(word, "=");

	for (const struct gate_option *option = table; option < table + OPTION_COUNT; option++) {
		if (strlen(option->name) == length && !strncmp(word, option->name, length))
			return option;
	}
	return NULL;
}

int options_length(char **args)
{
	const struct gate_option *option = args[0] ? find(args[0]) : NULL;

	if (!option)
		return 0;
	return option->value && !strchr(args[0], '=') && args[1] ? 2 : 1;
}

static uint32_t choose(const struct gate_option *option, const char *value,
		       const char *const *names, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		if (equal(value, names[i]))
			return i;
	}
	die("%s cannot be '%s'. Use %s=%s", option->name, value, option->name, option->value);
}

/* Returns a mask. The choices are the names, as a sentence has them. */
static uint32_t choose_several(const struct gate_option *option, const char *list,
			       const char *const *names, uint32_t count, const char *choices)
{
	uint32_t mask = 0;

	do {
		size_t length = strcspn(list, ",");
		uint32_t i = 0;

		while (i < count && (strlen(names[i]) != length || !starts_with(list, names[i])))
			i++;
		if (i == count)
			die("%s cannot be '%.*s'. Use %s, with commas between", option->name,
			    (int)length, list, choices);
		mask |= 1U << i;
		list += length;
	} while (*list++);
	return mask;
}

static void apply(struct gate_options *options, const struct gate_option *option, const char *value)
{
	switch (option - table) {
	case START:
		options->start = choose(option, value, start_names, ARRAY_SIZE(start_names));
		options->start_given = true;
		break;
	case SELF_PROFILING:
		options->start = PERFGATE_START_OPEN;
		options->start_given = true;
		break;
	case SCOPE:
		options->scope = choose(option, value, scope_names, ARRAY_SIZE(scope_names));
		options->scope_given = true;
		break;
	case DESCENDANTS:
		options->descendants = true;
		break;
	case ANY_PROCESS:
		options->any_process = true;
		break;
	case BY_REGION:
		options->by_region = true;
		break;
	case PER_CALL:
		options->per_call = true;
		break;
	case DURATIONS:
		options->durations = true;
		break;
	case WAITS:
		options->waits = true;
		break;
	case SAVE_SLOWER_THAN:
		options->save_ns = flight_parse_threshold(value);
		break;
	case MAX_SAVES:
		options->max_saves = flight_parse_saves(value);
		break;
	case NO_LABELS:
		options->no_labels = true;
		break;
	case REGION:
		if (options->regions.count == PERFGATE_MAX_SELECTED)
			die("more than %d --region options. Name a region that holds several of them",
			    PERFGATE_MAX_SELECTED);
		words_add(&options->regions, value);
		break;
	case FROM_MAIN:
		options->from_main = true;
		break;
	case FUNCTION:
		words_add(&options->triggers.functions, value);
		break;
	case USDT:
		words_add(&options->triggers.usdt, value);
		break;
	case OPEN_ON:
		words_add(&options->triggers.open_on, value);
		break;
	case CLOSE_ON:
		words_add(&options->triggers.close_on, value);
		break;
	case MARKERS:
		options->markers_unlisted |= !value;
		if (value)
			options->families |=
				choose_several(option, value, family_names, FAMILY_COUNT,
					       "nvtx, itt, kokkos, likwid, benchmark or control");
		break;
	case GATE_BY:
		options->gate_by |= choose_several(option, value, source_names, SOURCE_COUNT,
						   "calls, triggers or names");
		break;
	case CONTEXT:
		options->contexts |=
			choose_several(option, value, context_names, PERFGATE_NR_CONTEXTS,
				       "process, softirq, hardirq or nmi");
		break;
	case SPLIT_CONTEXTS:
		options->sampling |= PERFGATE_SAMPLING_SPLIT;
		break;
	case EXTRAPOLATE:
		options->sampling |= PERFGATE_SAMPLING_EXTRAPOLATE;
		break;
	case TIMINGS:
		options->timings = true;
		break;
	case BACKEND:
		options->backend = choose(option, value, backend_names, ARRAY_SIZE(backend_names));
		break;
	case NO_PERF_MAPS:
		options->no_perf_maps = true;
		break;
	case REQUIRE_REGION:
		options->require_region = true;
		break;
	case QUIET:
		options->quiet = true;
		break;
	case REPORT:
		options->report_path = value;
		break;
	}
}

/* A next word that looks like an option means that the value was forgotten. */
static const char *value_of(const struct gate_option *option, char **args)
{
	const char *equals = strchr(args[0], '=');

	/* Its list is optional. */
	if (option == &table[MARKERS] && equals)
		return equals + 1;
	if (!option->value) {
		if (equals)
			die("%s takes no value", option->name);
		return NULL;
	}
	if (equals && equals[1])
		return equals + 1;
	if (!equals && args[1] && args[1][0] != '-')
		return args[1];
	die("%s needs a value. Use %s=%s", option->name, option->name, option->value);
}

bool options_shape_samples(const struct gate_options *options)
{
	return options->contexts || options->sampling || options->timings;
}

bool options_have_probes(const struct gate_options *options)
{
	return options->triggers.functions.count || options->triggers.usdt.count;
}

bool options_have_kernel_triggers(const struct gate_options *options)
{
	return options_have_probes(options) || options->triggers.open_on.count ||
	       options->triggers.close_on.count;
}

static bool has_triggers(const struct gate_options *options)
{
	return options->from_main || options->markers || options_have_kernel_triggers(options);
}

static bool gates_by(const struct gate_options *options, enum source source)
{
	return !options->gate_by || (options->gate_by & 1U << source);
}

uint32_t options_config_flags(const struct gate_options *options)
{
	return (options->any_process ? PERFGATE_CONFIG_ANY_PROCESS : 0) |
	       (options->scope == PERFGATE_SCOPE_TEAM && !options->scope_given ?
			PERFGATE_CONFIG_STRICT_PATHS :
			0) |
	       (gates_by(options, SOURCE_CALLS) ? 0 : PERFGATE_CONFIG_IGNORE_CALLS) |
	       (gates_by(options, SOURCE_TRIGGERS) ? 0 : PERFGATE_CONFIG_IGNORE_TRIGGERS) |
	       (gates_by(options, SOURCE_NAMES) ? 0 : PERFGATE_CONFIG_IGNORE_NAMES) |
	       (options->from_main || options->markers ? PERFGATE_CONFIG_PROXY_CALLS : 0);
}

static void free_triggers(struct gate_options *options)
{
	words_free(&options->triggers.functions);
	words_free(&options->triggers.usdt);
	words_free(&options->triggers.open_on);
	words_free(&options->triggers.close_on);
}

static void drop_ignored_triggers(struct gate_options *options)
{
	if (options->gate_by == 1U << SOURCE_TRIGGERS && !has_triggers(options))
		die("--gate-by=triggers leaves nothing to start the events. Add --function, --usdt, --open-on, --close-on, --from-main or --markers");
	if (gates_by(options, SOURCE_TRIGGERS))
		return;
	if (options->by_region && options_have_probes(options))
		die("--gate-by without triggers would leave the regions of --function and --usdt out. Add triggers to its list");
	free_triggers(options);
	options->from_main = false;
	options->markers = false;
	options->families &= ~CONTROL_FAMILY;
}

static void choose_families(struct gate_options *options)
{
	if (options->markers_unlisted)
		options->families |= options->by_region || options->regions.count ? ALL_FAMILIES :
										    CONTROL_FAMILY;
	options->markers = options->families & CONTROL_FAMILY;
}

bool options_give_regions(const struct gate_options *options)
{
	return options->from_main || options->families || options_have_probes(options) ||
	       options->triggers.open_on.count || options->by_region || options->regions.count;
}

static void choose_defaults(struct gate_options *options)
{
	/* These are of use on a program that never opens the gate. */
	if ((options_shape_samples(options) || options->triggers.close_on.count) &&
	    !options_give_regions(options) && !options->start_given)
		options->start = PERFGATE_START_OPEN;
	/* With names, the threads of a pool must follow their maker's. */
	if (options->families == CONTROL_FAMILY && !options->scope_given)
		options->scope = PERFGATE_SCOPE_PROCESS;
}

enum backend_kind options_usual_backend(void)
{
	struct gate_option variable = { "PERFGATE_BACKEND", .value = table[BACKEND].value };
	const char *value = getenv(variable.name);

	return value && *value ?
		       choose(&variable, value, backend_names, ARRAY_SIZE(backend_names)) :
		       BACKEND_AUTO;
}

char **options_parse(struct gate_options *options, char **args)
{
	const struct gate_option *option;

	options->backend = options_usual_backend();
	for (; args[0] && (option = find(args[0])); args += options_length(args)) {
		if (option == &table[HELP])
			return NULL;
		apply(options, option, value_of(option, args));
	}
	options->light_waits = options->save_ns && !options->waits;
	options->waits |= options->save_ns;
	options->durations |= options->waits || triggers_take_notes(&options->triggers);
	options->by_region |= options->durations;
	options->triggers.by_region = options->by_region;
	choose_families(options);
	drop_ignored_triggers(options);
	choose_defaults(options);
	return args;
}

void options_free(struct gate_options *options)
{
	free_triggers(options);
	words_free(&options->regions);
}

const char *options_closest(const char *word)
{
	struct spelling spelling = { .word = word };

	for (const struct gate_option *option = table; option < table + OPTION_COUNT; option++)
		spelling_offer(&spelling, option->name);
	return spelling.best;
}

static void print_help(unsigned int command)
{
	const int help_column = 34;

	for (const struct gate_option *option = table; option < table + OPTION_COUNT; option++) {
		int width;

		if (headings[option - table])
			printf("\n%s:\n", headings[option - table]);
		if (!(option->commands & command))
			continue;
		width = printf("  %s", option->name);
		if (option->value)
			width += printf("=%s", option->value);
		if (option == &table[MARKERS])
			width += printf("[=LIST]");
		printf("%*s %s\n", help_column - 1 - width, "", option->help);
	}
}

void options_help_for_record(void)
{
	print_help(RECORD);
}

void options_help_for_stat(void)
{
	print_help(STAT);
}

void options_help_for_run(void)
{
	print_help(RUN);
}
