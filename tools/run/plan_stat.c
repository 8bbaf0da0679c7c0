// SPDX-License-Identifier: MIT
/* Plans a run of perf stat. */
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "perf/ask.h"
#include "perf/core_pmus.h"
#include "run/plan_stat.h"
#include "util/util.h"

/* Such as uncore and energy counters. perf looks for them where SYSFS_PATH says. */
static bool machine_has_cpu_wide_pmus(void)
{
	char *pattern =
		formatted("%s/bus/event_source/devices/*/cpumask", getenv("SYSFS_PATH") ?: "/sys");
	glob_t paths;
	bool found = !glob(pattern, GLOB_NOSORT, NULL, &paths);

	globfree(&paths);
	free(pattern);
	return found;
}

/* perf stat counts whole CPUs unasked if none of its events can follow a task. */
static bool may_go_system_wide(const struct perf_args *scan)
{
	return (scan->traits & TRAIT_OPENED) &&
	       !(scan->traits & (TRAIT_PER_TASK | TRAIT_CPUS | TRAIT_TASKS)) &&
	       machine_has_cpu_wide_pmus();
}

static void learn_stat_events(struct plan *plan, const struct perf_args *scan)
{
	struct stat_trial trial = { 0 };

	if (scan->traits & TRAIT_NO_RUN)
		return;
	perf_args_add_selection(&plan->selection, scan);
	if ((scan->traits & TRAIT_METRICS) || may_go_system_wide(scan))
		trial = ask_perf_to_count(&plan->selection);
	if (trial.system_wide && !(scan->traits & TRAIT_TASKS)) {
		plan->cpu_wide = true;
		plan->target.kind = TARGET_MACHINE;
	}
	plan->counts_run_time = trial.run_time || (scan->traits & TRAIT_RUN_TIME);
	plan->counts_only_tracepoints =
		(scan->traits & TRAIT_EVENTS) && !(scan->traits & TRAIT_NOT_TRACEPOINT);
	plan->needs_no_events = (scan->traits & (TRAIT_NO_DEFAULT | TRAIT_RUN_TIME)) &&
				!(scan->traits & (TRAIT_OPENED | TRAIT_METRICS));
}

/*
 * A newer perf picks its default metrics by the processor's model, and gives up if it cannot parse their
 * events. These are the defaults that need no counter.
 */
static void replace_failing_defaults(struct plan *plan, const struct perf_args *scan)
{
	char *events;

	if ((scan->traits & (TRAIT_EVENTS | TRAIT_METRICS | TRAIT_NO_DEFAULT | TRAIT_NO_RUN)) ||
	    core_pmu_exists() || !ask_perf_to_count(&plan->selection).unparsed)
		return;
	events = formatted("--event=%s,context-switches,cpu-migrations,page-faults",
			   plan->cpu_wide ? "cpu-clock" : "task-clock");
	words_add(&plan->command, events);
	words_add(&plan->selection, events);
	free(events);
}

static bool is_above_zero(const char *number)
{
	return number && strtol(number, NULL, 10) > 0;
}

static void plan_rows(struct plan *plan, const struct perf_args *scan)
{
	const char *separator = perf_args_value(scan, "field-separator");
	const char *path = perf_args_value(scan, "output"), *fd = perf_args_value(scan, "log-fd");
	const char *repeats = perf_args_value(scan, "repeat");
	struct row_plan *rows = &plan->rows;

	*rows = (struct row_plan){
		.wanted = true,
		.per_thread = scan->traits & TRAIT_PER_THREAD,
		.unscaled = perf_args_find(scan, "no-scale"),
		.by_core = perf_args_find(scan, "no-merge"),
		.json = perf_args_find(scan, "json-output"),
		.append = perf_args_find(scan, "append"),
		.intervals = is_above_zero(perf_args_value(scan, "interval-print")),
		.summary = perf_args_find(scan, "summary"),
		.repeats = repeats && !equal(repeats, "1"),
		.separator = equal(separator, "\\t") ? "\t" : separator,
		.path = equal(path, "-") ? NULL : path,
		.fd = is_above_zero(fd) ? (int)strtol(fd, NULL, 10) : STDERR_FILENO,
		.post = perf_args_value(scan, "post"),
	};
	if (plan->cpu_wide || ((scan->traits & TRAIT_CPUS) && !(scan->traits & TRAIT_TASKS)))
		die("--by-region reads each thread's own counters, and those on whole CPUs have none. Name a program or -p PID, without -a, -C, -G and uncore events; or count one region with --region NAME");
	if (scan->traits & TRAIT_STAT_RECORD)
		die("perf stat record has no place for the table of --by-region. Keep that with --gate-report FILE instead");
	if (plan->needs_no_events && !plan->in_userspace)
		die("--by-region needs an event that follows the program. Add -e task-clock");
	if (rows->repeats && (rows->intervals || rows->per_thread))
		die("--by-region gives the mean of -r for whole runs and all threads. Leave out -r, or -I and --per-thread");
	if (plan->options.regions.count && plan->options.triggers.functions.count)
		die("stat cannot select a --function with --region. Leave out --region: each function has its own row");
}

/* perf takes --per-thread only for threads that are there at its start, and some take --no-merge only with -a. */
static bool is_for_rows_alone(const struct plan *plan, const struct perf_args *scan, char **word)
{
	return (plan->rows.per_thread && !(scan->traits & TRAIT_TASKS) &&
		word == perf_args_find(scan, "per-thread")->word) ||
	       (plan->rows.by_core && word == perf_args_find(scan, "no-merge")->word);
}

static void add_words(struct plan *plan, const struct perf_args *scan, char **args)
{
	for (; args < scan->end; args++) {
		if (!is_for_rows_alone(plan, scan, args))
			words_add(&plan->command, *args);
	}
	plan->rows.end_of_options = plan->command.count;
	words_add_until(&plan->command, scan->end, NULL);
}

void plan_stat(struct plan *plan, char **args)
{
	struct perf_args scan = plan_perf(plan, PERF_STAT, args);

	if (scan.traits & TRAIT_BPF_COUNTERS)
		die("BPF counters cannot be limited to the regions. Leave out --bpf-counters, -b and the :b modifier");
	if (options_shape_samples(&plan->options))
		die("--context, --split-contexts, --extrapolate and --timings act on samples. Use them with perfgate record");
	triggers_refuse_notes(&plan->options.triggers);
	if (plan->options.durations)
		die("--durations and --waits add to a profile. Use them with perfgate record; stat --by-region gives durations too");
	if (plan->options.per_call && !plan->options.by_region)
		die("--per-call divides the figures of --by-region. Add that");
	if (plan->options.regions.count && plan->options.triggers.usdt.count)
		die("stat cannot combine --usdt with --region. Give --usdt only the pairs to count, as PROVIDER:NAME, or give each its row with --by-region");
	plan->prints_for_programs =
		perf_args_find(&scan, "json-output") || perf_args_find(&scan, "field-separator");
	if (!plan->opens_no_events && !perf_args_find(&scan, "append"))
		plan->output = perf_args_value(&scan, "output");
	learn_stat_events(plan, &scan);
	replace_failing_defaults(plan, &scan);
	if (plan->options.by_region && !plan->opens_no_events)
		plan_rows(plan, &scan);
	plan_scope_for_counters(plan);
	add_words(plan, &scan, args);
	perf_args_respell(PERF_STAT, &plan->command, plan->first_option);
}
