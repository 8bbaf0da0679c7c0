// SPDX-License-Identifier: MIT
/* One gated run: options, plan, backend, child, result, warnings. */
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/ask.h"
#include "run/build_ids.h"
#include "run/child.h"
#include "run/defaults.h"
#include "run/in_perf.h"
#include "run/module_backend.h"
#include "run/perf_maps.h"
#include "run/plan_record.h"
#include "run/plan_stat.h"
#include "run/row_output.h"
#include "run/run.h"
#include "run/runtimes.h"
#include "run/saving.h"
#include "run/stats.h"
#include "run/summary.h"
#include "run/targets.h"
#include "run/userspace_backend.h"
#include "trigger/preload.h"
#include "util/claim.h"
#include "util/util.h"

static FILE *open_report(const char *path)
{
	FILE *file;

	claim_output(path, "--gate-report");
	file = fopen(path, "we");
	if (!file)
		die("cannot write the report to '%s': %s. Give --gate-report another path", path,
		    strerror(errno));
	return file;
}

static bool close_report(FILE *file, const char *path)
{
	bool failed = ferror(file);

	if (fclose(file) || failed) {
		say("cannot write the report to '%s': %s", path, strerror(errno));
		return false;
	}
	return true;
}

static void choose_backend(struct plan *plan, bool prefers_userspace)
{
	enum backend_kind asked = plan->options.backend;
	const char *obstacle =
		asked == BACKEND_AUTO && !prefers_userspace ? module_backend_obstacle() : NULL;

	plan->why_no_module = obstacle ? formatted("%s", obstacle) : NULL;
	plan->in_userspace =
		asked == BACKEND_AUTO ? prefers_userspace || obstacle : asked == BACKEND_USERSPACE;
}

static void plan_recording(struct plan *plan, char **args)
{
	struct perf_args scan = perf_args_scan(PERF_RECORD, args, NULL);
	bool is_plain =
		(scan.traits & TRAIT_NO_RUN) ||
		(plan->options.no_labels && plan->options.no_perf_maps && !plan->options.durations);
	struct workload workload = is_plain ? (struct workload){ 0 } : workload_open(&scan);
	struct defaults defaults;

	runtimes_plan(plan, &workload, &scan);
	defaults = defaults_find(plan, &workload, &scan);
	plan->has_openmp = workload_has_openmp(&workload);
	workload_close(&workload);
	choose_backend(plan, defaults.prefers_userspace);
	defaults_apply(&defaults, plan, &scan);
	saving_plan(plan, &scan);
	words_add_until(&plan->args, args, NULL);
	plan_record(plan, plan->args.list ?: args);
}

static void make_plan(struct plan *plan, enum perf_tool tool, char **args)
{
	if (tool == PERF_RECORD) {
		plan_recording(plan, args);
		return;
	}
	choose_backend(plan, false);
	if (tool == PERF_STAT)
		plan_stat(plan, args);
	else
		plan_other_profiler(plan, args);
}

static void prepare_preloads(const struct plan *plan)
{
	const struct gate_options *options = &plan->options;

	if ((!options->from_main && !options->families) || plan->opens_no_events)
		return;
	if (plan->target.ids || (plan->is_perf && !plan->target.workload))
		die("%s works only on a program that the profiler starts. Name one, or use --function or --usdt on one that is running",
		    options->from_main ? "--from-main" : "--markers");
	if (options->from_main && options->descendants)
		die("with --descendants, --from-main cannot tell the program from its profiler. Use --function PROGRAM:main");
	if (options->families)
		preload_markers(options->families);
	if (options->from_main)
		preload_from_main(plan->target.workload);
}

/* Anywhere else than on a terminal, stderr may be perf stat's machine-readable output. */
static bool is_watched(const struct gate_options *options)
{
	return !options->report_path && !options->quiet && isatty(STDERR_FILENO);
}

/* What goes to a log too, where it cannot be taken for perf stat's figures. */
static bool is_told(const struct plan *plan)
{
	return is_watched(&plan->options) ||
	       !(plan->options.report_path || plan->options.quiet || plan->prints_for_programs);
}

static void announce(const struct plan *plan, const struct result *result)
{
	const struct words *matches = result->triggers.matches;

	for (size_t i = 0; matches && i < matches->count && is_told(plan); i++)
		say("%s", matches->list[i]);
	if (plan->runtime.notice && is_told(plan))
		say("%s", plan->runtime.notice);
	if (plan->runtime.whole_run && is_told(plan))
		say("found no regions in the program, so the whole run is measured. If it has some, give --start=closed");
	if (plan->notice && is_watched(&plan->options))
		say("%s", plan->notice);
}

static bool keep_perf_maps(const struct plan *plan)
{
	enum maps_outcome outcome = perf_maps_keep(plan);

	if (outcome == MAPS_NOT_WRITTEN && is_told(plan))
		say("%s wrote no perf map, so its functions have no names. That takes %s",
		    plan->runtime.name, plan->runtime.needs);
	return outcome != MAPS_LOST;
}

/* Fewer cost the program some milliseconds in all. */
#define MANY_PRCTLS 1000

static void recommend_module(const struct plan *plan, const struct result *result)
{
	if (plan->in_userspace && plan->options.backend == BACKEND_AUTO && is_told(plan) &&
	    result->stats.calls >= MANY_PRCTLS)
		say("this ran without the module, so each of the program's %llu prctls waited for perfgate. The module makes them nearly free: %s (--backend=userspace drops this line)",
		    (unsigned long long)result->stats.calls,
		    plan->why_no_module ? "see perfgate doctor" :
					  "if it is installed, use --backend=module");
}

/* Returns false if the report could not be written. */
static bool conclude(const struct plan *plan, const struct result *result,
		     const struct warning *warnings, FILE *report)
{
	if (is_watched(&plan->options))
		summary_print_line(plan, result);
	recommend_module(plan, result);
	if (!report && !plan->options.quiet)
		warnings_print(warnings);
	if (!report)
		return true;
	summary_print_json(report, plan, result, warnings);
	return close_report(report, plan->options.report_path);
}

/* Ubuntu's script exits with 2. Asking only after that costs a good run nothing. */
static bool lacks_perf(const struct plan *plan, const struct result *result)
{
	return plan->is_perf && result->wait_status == W_EXITCODE(2, 0) &&
	       !stats_gated(&result->stats) && ask_perf_is_missing();
}

static int exit_status(const struct plan *plan, const struct result *result, bool reported)
{
	int status = child_mirror(result->wait_status);

	if (lacks_perf(plan, result)) {
		say("'%s' is only a script, which finds no perf for this kernel. %s", perf_path(),
		    FIX_NO_PERF_BEHIND_SCRIPT);
		return EXIT_NOT_FOUND;
	}
	if (status)
		return status;
	if (plan->options.require_region && !(result->stats.state & PERFGATE_STATE_OPENED)) {
		say("no region ran, and --require-region was given");
		return EXIT_NO_REGION;
	}
	return reported ? 0 : EXIT_TROUBLE;
}

int run_profiler(struct profiler profiler, char **args)
{
	const struct backend *backend;
	struct plan plan = { .command = profiler.command };
	struct result result = { 0 };
	struct warning *warnings;
	FILE *report;
	bool written;
	int status;

	words_add(&plan.invocation, "perfgate");
	words_add_until(&plan.invocation, command_line + 1, NULL);
	plan.options.start = profiler.poses_as_perf ? PERFGATE_START_OPEN : PERFGATE_START_CLOSED;
	plan.options.no_labels = profiler.poses_as_perf;
	plan.options.no_perf_maps = profiler.poses_as_perf;
	if (profiler.tool)
		perf_args_hoist(profiler.tool, args, options_length);
	args = options_parse(&plan.options, args);
	if (!args) {
		plan_free(&plan);
		return STATUS_WANTS_HELP;
	}
	make_plan(&plan, profiler.tool, args);
	backend = saving_wrap(&plan, plan.in_userspace ? &userspace_backend : &module_backend);

	if (!plan.opens_no_events)
		targets_require(&plan.target);
	if (plan.output)
		claim_output(plan.output, "-o");
	backend->open(&plan);
	/* perf would replace the last run's files before it found out. */
	if (plan.target.workload && !plan.opens_no_events && !plan.may_make_program)
		workload_require(plan.target.workload);
	report = plan.options.report_path ? open_report(plan.options.report_path) : NULL;
	prepare_preloads(&plan);
	backend->prepare(&plan, &result);
	row_output_prepare(&plan);
	in_perf_prepare(&plan);
	announce(&plan, &result);

	perf_maps_note_old(&plan);
	summary_note_start(&plan, &result);
	result.wait_status = child_run(&plan, backend, &result);
	written = backend->collect(&plan, &result);
	written &= keep_perf_maps(&plan);
	written &= row_output_finish(&plan, backend, &result);
	warnings = warnings_find(&plan, &result);
	backend->close();

	written &= summary_store(&plan, &result, warnings);
	written &= conclude(&plan, &result, warnings, report);
	build_ids_cache();
	status = exit_status(&plan, &result, written);
	rows_free(result.rows);
	warnings_free(warnings);
	plan_free(&plan);
	return status;
}
