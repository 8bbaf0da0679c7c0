/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_PERF_ARGS_H
#define TOOLS_PERF_ARGS_H

#include <stdbool.h>
#include <stddef.h>

#include "perf/target.h"
#include "perf/traits.h"
#include "util/words.h"

enum perf_tool {
	PERF_RECORD = 1 << 0,
	PERF_STAT = 1 << 1,
};

#define MAX_EVENT_OPTIONS 1024
#define MAX_KNOWN_OPTIONS 112
#define MAX_UNLISTED_OPTIONS 64

/* The gate option with which perfgate perf is more than perf. */
#define OPTION_SELF_PROFILING "--self-profiling"

/* Where an option that chooses events is among the arguments. */
struct event_option {
	const char *name; /* the long one */
	char **word;
	const char *value;
	size_t flags; /* how many other letters come before the e in its word */
};

/* How many words at the front of args make one option; 0 if they are none. */
typedef int option_length(char **args);

/* The last use of an option. */
struct given_option {
	char **word;
	const char *value; /* if it takes one */
	int times;
};

struct perf_args {
	enum perf_tool tool;
	option_length *gate_option_length;
	unsigned int traits;
	/* Gate options among perf's own, as pointers into the arguments; NULL if there is none. */
	char **self_profiling;
	char **gate_option;
	const char *pids, *tids, *workload; /* NULL if not given */
	char **workload_words; /* ended by NULL */
	char **end; /* where a further option could go */
	struct given_option given[MAX_KNOWN_OPTIONS];
	size_t nr_unlisted;
	const char *unlisted[MAX_UNLISTED_OPTIONS]; /* the first long options that args.c lacks */
	size_t nr_events;
	struct event_option events[MAX_EVENT_OPTIONS];
};

/* Reads the words after `perf record` or `perf stat`, up to the workload. The function may be NULL. */
struct perf_args perf_args_scan(enum perf_tool tool, char **args,
				option_length *gate_option_length);

/* Moves the gate options from among perf's own to the front, and keeps the order of each kind. */
void perf_args_hoist(enum perf_tool tool, char **args, option_length *gate_option_length);

/* Skips the options that perf takes before its subcommand. */
char **perf_args_find_subcommand(char **args);

/* Each takes a long name from the table in args.c, and returns NULL if that was not given. */
const struct given_option *perf_args_find(const struct perf_args *scan, const char *name);
const char *perf_args_value(const struct perf_args *scan, const char *name);

bool perf_args_cpu_wide(const struct perf_args *scan);
struct target perf_args_target(const struct perf_args *scan);

/* Whether record has -g, --call-graph, or an event with that term. */
bool perf_args_record_stacks(const struct perf_args *scan);

/* Whether record's -k is absent, or is any of perf's spellings of CLOCK_MONOTONIC. */
bool perf_args_clock_is_monotonic(const struct perf_args *scan);

/* Whether the option is -e, and not one of the others that choose events, such as -M. */
bool perf_args_is_event_list(const struct event_option *option);

/* Adds the options that choose events, and no others. */
void perf_args_add_selection(struct words *words, const struct perf_args *scan);

/* Changes the -e options in the words from first on, if perf would misread them. */
void perf_args_respell(enum perf_tool tool, struct words *command, size_t first);

#endif
