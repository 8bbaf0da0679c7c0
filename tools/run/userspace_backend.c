// SPDX-License-Identifier: MIT
/* The backend that needs no module. perf starts the program through a launcher, and tools/recording/ follows it. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launch/filter.h"
#include "launch/launch.h"
#include "launch/needs.h"
#include "perf/ask.h"
#include "recording/supervisor.h"
#include "run/child.h"
#include "run/userspace_backend.h"
#include "run/userspace_trial.h"
#include "run/workload.h"
#include "symbol/target_files.h"
#include "util/installed.h"
#include "util/util.h"

static char *launcher;
static bool supervises;
static struct sift_options profile;
static struct trial_counters known;

bool userspace_backend_suits(const struct elf_file *programs)
{
	for (; programs; programs = programs->next) {
		if (workload_file_gains_rights(programs))
			return false;
	}
	return !needs_of_events().cause && !filter_try();
}

/* A program that cannot be read may still run. */
static void open_backend(const struct plan *plan)
{
	const char *why;
	struct elf_file *program;
	struct lack lack;

	if (plan->opens_no_events)
		return;
	lack = needs_of_events();
	if (lack.cause)
		die("%s. %s", lack.cause, lack.fix);
	program = target_open_program(plan->target.workload, &why);
	plan_require_module(plan, program && workload_file_gains_rights(program),
			    "a program that is setuid or has file capabilities",
			    "no_new_privs would take its rights away: put sudo before perfgate");
	elf_file_close(program);
	if (plan->profile)
		child_take_over();
}

/* perfgate counts in its place, so perf stat must load our library, and has no use for more rights. */
static void drop_perfs_rights(struct plan *plan)
{
	const char *why;
	struct elf_file *perf = target_open_program(perf_path(), &why);

	if (perf && perf->interpreter && workload_file_gains_rights(perf)) {
		free(plan->command.list[0]);
		plan->command.list[0] = formatted("%s", perf->name);
		words_insert(&plan->command, 0, perf->interpreter);
		plan->first_option++;
		plan->rows.end_of_options++;
	}
	elf_file_close(perf);
}

static struct rules rules_of(const struct plan *plan)
{
	const struct gate_options *options = &plan->options;

	return (struct rules){ .scope = options->scope,
			       .start = options->start,
			       .flags = options_config_flags(options),
			       .selected = options->regions,
			       .counts = plan->is_stat,
			       .keeps_rows = plan->rows.wanted,
			       .per_thread = plan->rows.per_thread,
			       .labels = !plan->is_stat && options->by_region,
			       .records_calls = options->durations,
			       .records_waits = options->waits };
}

/* With no -o, perf would write to a standard output that is a pipe. */
static void prepare_profile(struct plan *plan)
{
	profile = (struct sift_options){ .sink = plan->sink,
					 .path = plan->output ?: "-",
					 .out_fd = STDOUT_FILENO,
					 .labels = plan->options.by_region,
					 .timed = plan->options.durations,
					 .waits = plan->options.waits,
					 .light_waits = plan->options.light_waits };
	sift_take_options(&profile, &plan->command, plan->first_option);
}

static struct rows *prepare_rows(const struct plan *plan)
{
	struct rows *rows = allocated(calloc(1, sizeof(*rows)));

	rows->per_thread = plan->rows.per_thread;
	rows->unscaled = plan->rows.unscaled;
	rows->markers_open_gate = plan->is_stat;
	rows->has_costs = !plan->is_trial && userspace_trial_run(plan, &userspace_backend, &known);
	rows->costs[BY_MARKER][TIME] = known.costs[BY_MARKER][TIME];
	return rows;
}

static void prepare(struct plan *plan, struct result *result)
{
	struct supervision supervision = { .rules = rules_of(plan),
					   .program = plan->target.workload ?: "",
					   .has_openmp = plan->has_openmp,
					   .has_counters = plan->is_stat && !plan->needs_no_events,
					   .numbers_counters = plan->is_trial };
	int control[2];

	supervises = !plan->opens_no_events;
	if (!supervises)
		return;
	if (!plan->is_stat)
		prepare_profile(plan);
	if (plan->rows.wanted)
		result->rows = prepare_rows(plan);
	supervision.profile = profile;
	supervision.rules.finds_wakers = profile.wait_stacks;
	supervision.launcher = launcher = installed_library(LAUNCHER);
	supervisor_open(&supervision, control);
	words_insert(&plan->command, plan->command.count - plan->workload_words, launcher);
	if (supervision.has_counters)
		drop_perfs_rights(plan);
	if (!plan->is_stat) {
		char *option = formatted("--control=fd:%d,%d", control[0], control[1]);

		words_insert(&plan->command, plan->first_option, option);
		free(option);
	}
}

static void attach(const struct plan *plan, pid_t profiler)
{
	(void)plan;
	if (supervises)
		supervisor_start(profiler);
}

static void enter(const struct plan *plan)
{
	(void)plan;
	if (supervises)
		supervisor_enter();
}

/* perf stat counts on until the program has ended. */
static bool take_signal(const struct plan *plan, int number)
{
	if (!supervises || plan->is_stat)
		return false;
	if (number == SIGINT || number == SIGTERM || number == SIGHUP)
		supervisor_end_rows();
	if (number == SIGNAL_OF_ORPHAN)
		supervisor_abandon();
	if (number == SIGUSR2 && profile.switch_on_signal)
		supervisor_switch_file();
	return number == SIGNAL_OF_ORPHAN || (number == SIGUSR2 && profile.switch_on_signal);
}

static void merge_columns(struct perfgate_reading *readings)
{
	columns_merge(&known.columns, readings);
}

/* Counters that are not right are left out, with all that they had gained. */
static void read_rows(struct result *result)
{
	struct perfgate_counter counters[PERFGATE_MAX_COUNTERS];
	size_t count = supervisor_counters(counters);
	struct rows *rows = result->rows;

	while (known.columns.count < count)
		result->unnamed_counters +=
			!row_trial_name_counter(&known, &counters[known.columns.count], rows);
	rows->room = rows->counters.count;
	if (supervisor_read_rows(rows, merge_columns))
		return;
	rows->room = 0;
	words_free(&rows->counters);
}

static void copy_left_open(struct left_open *left)
{
	left->calls = census.open_prctls;
	left->names = census.open_names;
	memcpy(left->comm, census.open_comm, sizeof(left->comm));
	if (census.open_name)
		memcpy(left->name, census.open_name->name, sizeof(left->name));
}

static bool collect(const struct plan *plan, struct result *result)
{
	struct perfgate_stats *stats = &result->stats;
	bool is_whole = !supervises || supervisor_stop();

	*stats = census.totals;
	result->openers = census.openers;
	result->findings = census.findings;
	copy_left_open(&result->left_open);
	stats->scope = plan->options.scope;
	stats->start = plan->options.start;
	stats->config_flags = options_config_flags(&plan->options);
	stats->selected = plan->options.regions.count;
	stats->sampling_flags = profile.labels ? PERFGATE_SAMPLING_LABEL : 0;
	if (plan->counts_only_tracepoints)
		stats->switch_ns = 0;
	return is_whole;
}

static void close_backend(void)
{
	words_free(&known.names);
	free(launcher);
}

const struct backend userspace_backend = {
	.open = open_backend,
	.prepare = prepare,
	.attach = attach,
	.enter = enter,
	.take_signal = take_signal,
	.read_rows = read_rows,
	.visit_open_calls = supervisor_visit_open_calls,
	.collect = collect,
	.close = close_backend,
};
