// SPDX-License-Identifier: MIT
/*
 * Reads perf's command line as perf will, to learn what it is to watch and where the workload
 * begins. A line that perf rejects may be misread here, at no cost.
 */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "perf/args.h"
#include "perf/events.h"
#include "util/util.h"

#define BOTH (PERF_RECORD | PERF_STAT)

/* For events in a syntax that is not read here. */
#define ANY_EVENT (TRAIT_OPENED | TRAIT_NOT_TRACEPOINT | TRAIT_PRECISE)

enum value_kind {
	NONE,
	MODIFIER, /* none, and the option has a say in which events perf opens */
	REQUIRED, /* the rest of the word, or else the next word */
	ATTACHED, /* the rest of the word, if any */
	EVENTS, /* required, and it has a say in which events perf opens */
};

/*
 * An option that is not here is taken for a flag of no interest. So the table holds those that
 * take a value, those with a trait or that perfgate asks about, and those whose name begins another name in it.
 */
static const struct perf_option {
	const char *name;
	unsigned int tools;
	char letter;
	enum value_kind value;
	unsigned int traits;
} table[] = {
	{ "all-cpus", BOTH, 'a', NONE, TRAIT_CPUS },
	{ "cgroup", BOTH, 'G', REQUIRED, TRAIT_CPUS | TRAIT_CGROUP },
	{ "control", BOTH, 0, REQUIRED, 0 },
	{ "cpu", BOTH, 'C', REQUIRED, TRAIT_CPUS },
	{ "delay", BOTH, 'D', REQUIRED, 0 },
	{ "event", BOTH, 'e', EVENTS, TRAIT_EVENTS },
	{ "filter", BOTH, 0, EVENTS, TRAIT_FILTER },
	{ "help", BOTH, 'h', NONE, TRAIT_NO_RUN },
	{ "help-all", BOTH, 0, NONE, TRAIT_NO_RUN },
	{ "list-cmds", BOTH, 0, NONE, TRAIT_NO_RUN },
	{ "list-opts", BOTH, 0, NONE, TRAIT_NO_RUN },
	{ "no-inherit", BOTH, 'i', NONE, TRAIT_NO_INHERIT },
	{ "output", BOTH, 'o', REQUIRED, 0 },
	{ "per-thread", BOTH, 0, NONE, TRAIT_PER_THREAD },
	{ "pfm-events", BOTH, 0, EVENTS, TRAIT_EVENTS | ANY_EVENT },
	{ "pid", BOTH, 'p', REQUIRED, TRAIT_TASKS },
	{ "tid", BOTH, 't', REQUIRED, TRAIT_TASKS },

	{ "-g", PERF_RECORD, 'g', NONE, 0 },
	{ "affinity", PERF_RECORD, 0, REQUIRED, 0 },
	{ "aio", PERF_RECORD, 0, ATTACHED, 0 },
	{ "aux-sample", PERF_RECORD, 0, ATTACHED, 0 },
	{ "branch-any", PERF_RECORD, 'b', NONE, TRAIT_MAY_BATCH },
	{ "branch-filter", PERF_RECORD, 'j', REQUIRED, TRAIT_MAY_BATCH },
	{ "buildid-all", PERF_RECORD, 0, NONE, 0 },
	{ "call-graph", PERF_RECORD, 0, REQUIRED, 0 },
	{ "clang-opt", PERF_RECORD, 0, REQUIRED, 0 },
	{ "clang-path", PERF_RECORD, 0, REQUIRED, 0 },
	{ "clockid", PERF_RECORD, 'k', REQUIRED, 0 },
	{ "compression-level", PERF_RECORD, 'z', ATTACHED, 0 },
	{ "count", PERF_RECORD, 'c', REQUIRED, TRAIT_COUNT },
	{ "dry-run", PERF_RECORD, 0, NONE, TRAIT_NO_RUN },
	{ "freq", PERF_RECORD, 'F', REQUIRED, 0 },
	{ "intr-regs", PERF_RECORD, 'I', ATTACHED, 0 },
	{ "kcore", PERF_RECORD, 0, NONE, 0 },
	{ "kernel-callchains", PERF_RECORD, 0, NONE, 0 },
	{ "max-size", PERF_RECORD, 0, REQUIRED, 0 },
	{ "mmap-flush", PERF_RECORD, 0, REQUIRED, 0 },
	{ "mmap-pages", PERF_RECORD, 'm', REQUIRED, 0 },
	{ "no-buildid", PERF_RECORD, 'B', NONE, 0 },
	{ "no-buildid-cache", PERF_RECORD, 'N', NONE, 0 },
	{ "no-samples", PERF_RECORD, 'n', NONE, TRAIT_SWITCHED },
	{ "no-timestamp", PERF_RECORD, 0, NONE, TRAIT_MAY_BATCH },
	{ "num-thread-synthesize", PERF_RECORD, 0, REQUIRED, 0 },
	{ "off-cpu", PERF_RECORD, 0, NONE, TRAIT_OFF_CPU },
	{ "off-cpu-thresh", PERF_RECORD, 0, REQUIRED, 0 },
	{ "overwrite", PERF_RECORD, 0, NONE, 0 },
	{ "proc-map-timeout", PERF_RECORD, 0, REQUIRED, 0 },
	{ "quiet", PERF_RECORD, 'q', NONE, 0 },
	{ "realtime", PERF_RECORD, 'r', REQUIRED, 0 },
	{ "setup-filter", PERF_RECORD, 0, REQUIRED, TRAIT_NO_RUN },
	{ "snapshot", PERF_RECORD, 'S', ATTACHED, 0 },
	{ "switch-max-files", PERF_RECORD, 0, REQUIRED, 0 },
	{ "switch-output", PERF_RECORD, 0, ATTACHED, 0 },
	{ "switch-output-event", PERF_RECORD, 0, REQUIRED, 0 },
	{ "synth", PERF_RECORD, 0, REQUIRED, 0 },
	{ "tail-synthesize", PERF_RECORD, 0, NONE, 0 },
	{ "threads", PERF_RECORD, 0, ATTACHED, 0 },
	{ "timestamp", PERF_RECORD, 'T', NONE, 0 },
	{ "timestamp-filename", PERF_RECORD, 0, NONE, 0 },
	{ "uid", PERF_RECORD, 'u', REQUIRED, TRAIT_TASKS | TRAIT_USER },
	{ "vmlinux", PERF_RECORD, 0, REQUIRED, 0 },

	{ "all-kernel", PERF_STAT, 0, MODIFIER, 0 },
	{ "all-user", PERF_STAT, 0, MODIFIER, 0 },
	{ "append", PERF_STAT, 0, NONE, 0 },
	{ "bpf-attr-map", PERF_STAT, 0, REQUIRED, 0 },
	{ "bpf-counters", PERF_STAT, 0, NONE, TRAIT_BPF_COUNTERS },
	{ "bpf-prog", PERF_STAT, 'b', REQUIRED, TRAIT_BPF_COUNTERS },
	{ "cputype", PERF_STAT, 0, EVENTS, 0 },
	{ "detailed", PERF_STAT, 'd', MODIFIER, 0 },
	{ "field-separator", PERF_STAT, 'x', REQUIRED, 0 },
	{ "for-each-cgroup", PERF_STAT, 0, REQUIRED, TRAIT_CPUS | TRAIT_CGROUP },
	{ "group", PERF_STAT, 'g', MODIFIER, 0 },
	{ "interval-count", PERF_STAT, 0, REQUIRED, 0 },
	{ "interval-print", PERF_STAT, 'I', REQUIRED, 0 },
	{ "iostat", PERF_STAT, 0, ATTACHED, TRAIT_CPUS },
	{ "json-output", PERF_STAT, 'j', NONE, 0 },
	{ "log-fd", PERF_STAT, 0, REQUIRED, 0 },
	{ "metric-no-group", PERF_STAT, 0, MODIFIER, 0 },
	{ "metric-no-merge", PERF_STAT, 0, MODIFIER, 0 },
	{ "metric-no-threshold", PERF_STAT, 0, MODIFIER, 0 },
	{ "metrics", PERF_STAT, 'M', EVENTS, TRAIT_METRICS },
	{ "no-merge", PERF_STAT, 0, NONE, 0 },
	{ "no-scale", PERF_STAT, 0, NONE, 0 },
	{ "null", PERF_STAT, 'n', NONE, TRAIT_NO_DEFAULT },
	{ "pmu-filter", PERF_STAT, 0, EVENTS, 0 },
	{ "post", PERF_STAT, 0, REQUIRED, 0 },
	{ "pre", PERF_STAT, 0, REQUIRED, 0 },
	{ "repeat", PERF_STAT, 'r', REQUIRED, 0 },
	{ "summary", PERF_STAT, 0, NONE, 0 },
	{ "td-level", PERF_STAT, 0, EVENTS, 0 },
	{ "timeout", PERF_STAT, 0, REQUIRED, 0 },
	{ "topdown", PERF_STAT, 0, MODIFIER, 0 },
	{ "tpebs-mode", PERF_STAT, 0, REQUIRED, 0 },
	{ "transaction", PERF_STAT, 'T', MODIFIER, 0 },
};

_Static_assert(ARRAY_SIZE(table) <= MAX_KNOWN_OPTIONS, "struct perf_args has an entry for each");

static const struct perf_option *find_letter(enum perf_tool tool, char letter)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if ((table[i].tools & tool) && table[i].letter == letter)
			return &table[i];
	}
	return NULL;
}

/* The option with that very name, or else the only one whose name begins so. */
static const struct perf_option *find_name(enum perf_tool tool, const char *name)
{
	const struct perf_option *abbreviated = NULL;
	size_t length = strcspn(name, "=");
	int candidates = 0;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (!(table[i].tools & tool) || strncmp(table[i].name, name, length) != 0)
			continue;
		if (!table[i].name[length])
			return &table[i];
		abbreviated = &table[i];
		candidates++;
	}
	return candidates == 1 ? abbreviated : NULL;
}

bool perf_args_is_event_list(const struct event_option *option)
{
	return equal(option->name, "event");
}

static void scan_events(struct perf_args *scan, struct event_option option)
{
	unsigned int traits = perf_args_is_event_list(&option) ? traits_of_events(option.value) : 0;

	if (scan->nr_events == MAX_EVENT_OPTIONS)
		die("more than %d -e options. Join the events with commas", MAX_EVENT_OPTIONS);
	scan->events[scan->nr_events++] = option;
	scan->traits |= scan->traits & TRAIT_EVENTS ? traits & ~TRAIT_DUMMY_FIRST : traits;
}

/* The scan_ functions that return a number return how many words they took. */
static int scan_option(struct perf_args *scan, const struct perf_option *option,
		       const char *attached, char **args, size_t flags)
{
	const char *next = args[1];
	const char *value = attached ? attached : next;

	if (option->value == EVENTS && value)
		scan_events(scan, (struct event_option){ option->name, args, value, flags });
	if ((option->traits & TRAIT_CGROUP) && value &&
	    ((scan->traits & TRAIT_CGROUP) || strchr(value, ',')))
		scan->traits |= TRAIT_CGROUP_LIST;
	if ((option->traits & TRAIT_COUNT) && value && strtoull(value, NULL, 10) == 1)
		scan->traits |= TRAIT_PERIOD_ONE;
	if (equal(option->name, "call-graph") && value && starts_with(value, "lbr"))
		scan->traits |= TRAIT_MAY_BATCH;
	if (option->letter == 'p')
		scan->pids = value;
	if (option->letter == 't')
		scan->tids = value;
	scan->traits |= option->traits;
	scan->given[option - table].value = value;
	scan->given[option - table].word = args;
	scan->given[option - table].times++;
	return (option->value == REQUIRED || option->value == EVENTS) && !attached && next ? 2 : 1;
}

static int scan_letters(struct perf_args *scan, enum perf_tool tool, char **args)
{
	for (const char *letter = args[0] + 1; *letter; letter++) {
		const struct perf_option *option = find_letter(tool, *letter);

		if (option && option->value >= REQUIRED)
			return scan_option(scan, option, letter[1] ? letter + 1 : NULL, args,
					   letter - args[0] - 1);
		if (option)
			scan_option(scan, option, NULL, args, 0);
	}
	return 1;
}

static int scan_name(struct perf_args *scan, enum perf_tool tool, char **args)
{
	const char *name = args[0] + strlen("--");
	const char *equals = strchr(name, '=');
	const struct perf_option *option = find_name(tool, name);

	if (option)
		return scan_option(scan, option, equals ? equals + 1 : NULL, args, 0);
	if (scan->nr_unlisted < MAX_UNLISTED_OPTIONS)
		scan->unlisted[scan->nr_unlisted++] = args[0];
	if (!strncmp(name, "no-", strlen("no-"))) {
		option = find_name(tool, name + strlen("no-"));
		if (option)
			scan->traits &= ~option->traits;
	}
	return 1;
}

static int scan_gate_option(struct perf_args *scan, char **args)
{
	if (equal(args[0], OPTION_SELF_PROFILING) && !scan->self_profiling)
		scan->self_profiling = args;
	if (!scan->gate_option)
		scan->gate_option = args;
	return scan->gate_option_length(args);
}

/* Returns the first word after the options. */
static char **scan_options(struct perf_args *scan, enum perf_tool tool, char **args)
{
	while (args[0] && args[0][0] == '-' && args[0][1]) {
		scan->end = args;
		if (equal(args[0], "--"))
			return args + 1;
		if (scan->gate_option_length && scan->gate_option_length(args))
			args += scan_gate_option(scan, args);
		else if (args[0][1] == '-')
			args += scan_name(scan, tool, args);
		else
			args += scan_letters(scan, tool, args);
	}
	scan->end = args;
	return args;
}

/* perf stat accepts three letters or more of its subcommands, even after "--". */
static bool is_stat_subcommand(const char *word, const char *name)
{
	return word && strlen(word) >= 3 && !strncmp(word, name, strlen(word));
}

struct perf_args perf_args_scan(enum perf_tool tool, char **args, option_length *gate_option_length)
{
	struct perf_args scan = { .tool = tool, .gate_option_length = gate_option_length };

	args = scan_options(&scan, tool, args);
	if (tool == PERF_STAT && is_stat_subcommand(args[0], "record")) {
		args = scan_options(&scan, tool, args + 1);
		scan.traits |= TRAIT_STAT_RECORD;
	} else if (tool == PERF_STAT && is_stat_subcommand(args[0], "report")) {
		scan.traits |= TRAIT_NO_RUN;
	}
	if (args[0])
		scan.traits |= TRAIT_WORKLOAD;
	scan.workload = args[0];
	scan.workload_words = args;
	return scan;
}

void perf_args_hoist(enum perf_tool tool, char **args, option_length *gate_option_length)
{
	for (char **option;
	     (option = perf_args_scan(tool, args, gate_option_length).gate_option);) {
		for (int left = gate_option_length(option); left; left--) {
			char *word = *option;

			memmove(args + 1, args, (option++ - args) * sizeof(*args));
			*args++ = word;
		}
	}
}

char **perf_args_find_subcommand(char **args)
{
	static const char *const with_value[] = { "--buildid-dir", "--debug", "--debug-file",
						  "--debugfs-dir" };

	while (args[0] && args[0][0] == '-') {
		const char *option = *args++;

		for (size_t i = 0; i < ARRAY_SIZE(with_value); i++) {
			if (args[0] && equal(option, with_value[i]))
				args++;
		}
	}
	return args;
}

bool perf_args_cpu_wide(const struct perf_args *scan)
{
	if (scan->traits & (TRAIT_TASKS | TRAIT_PER_THREAD | TRAIT_NO_RUN))
		return false;
	/* With nothing else to watch, perf watches everything. */
	return (scan->traits & TRAIT_CPUS) || !(scan->traits & TRAIT_WORKLOAD);
}

bool perf_args_record_stacks(const struct perf_args *scan)
{
	for (size_t i = 0; i < scan->nr_events; i++) {
		if (strstr(scan->events[i].value, "call-graph="))
			return true;
	}
	return perf_args_find(scan, "-g") || perf_args_find(scan, "call-graph");
}

bool perf_args_clock_is_monotonic(const struct perf_args *scan)
{
	const char *clock = perf_args_value(scan, "clockid") ?: "monotonic";
	char *end;
	long number = strtol(clock, &end, 10);

	if (end != clock)
		return number == CLOCK_MONOTONIC;
	if (!strncasecmp(clock, "CLOCK_", strlen("CLOCK_")))
		clock += strlen("CLOCK_");
	return !strcasecmp(clock, "monotonic") || !strcasecmp(clock, "mono");
}

struct target perf_args_target(const struct perf_args *scan)
{
	struct target target = { .ids = scan->pids ?: scan->tids, .workload = scan->workload };

	if (target.ids)
		target.kind = scan->pids ? TARGET_PROCESSES : TARGET_THREADS;
	else if (scan->traits & TRAIT_TASKS)
		target.kind = TARGET_USER;
	else if ((scan->traits & TRAIT_CPUS) || !scan->workload)
		target.kind = TARGET_MACHINE;
	return target;
}

void perf_args_add_selection(struct words *words, const struct perf_args *scan)
{
	for (size_t i = 0; i < scan->nr_events; i++) {
		char *word = formatted("--%s=%s", scan->events[i].name, scan->events[i].value);

		words_add(words, word);
		free(word);
	}
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		for (int left = table[i].value == MODIFIER ? scan->given[i].times : 0; left;
		     left--) {
			char *word = formatted("--%s", table[i].name);

			words_add(words, word);
			free(word);
		}
	}
}

const struct given_option *perf_args_find(const struct perf_args *scan, const char *name)
{
	const struct given_option *given = &scan->given[find_name(scan->tool, name) - table];

	return given->times ? given : NULL;
}

const char *perf_args_value(const struct perf_args *scan, const char *name)
{
	const struct given_option *given = perf_args_find(scan, name);

	return given ? given->value : NULL;
}

void perf_args_respell(enum perf_tool tool, struct words *command, size_t first)
{
	struct perf_args scan = perf_args_scan(tool, command->list + first, NULL);

	for (size_t i = 0; i < scan.nr_events; i++) {
		const struct event_option *option = &scan.events[i];
		char **word = option->word + (option->value == option->word[1]);
		char *list, *old = *word;

		if (!perf_args_is_event_list(option))
			continue;
		list = events_respelt(option->value);
		*word = formatted("%.*s%s", (int)(option->value - old), old, list);
		free(list);
		free(old);
	}
}
