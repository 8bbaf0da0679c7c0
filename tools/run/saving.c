// SPDX-License-Identifier: MIT
/* Joins the flight recorder of tools/flight/ to a run, on either backend. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>

#include "flight/call.h"
#include "flight/flight.h"
#include "flight/ring.h"
#include "perf/ask.h"
#include "rows/stored.h"
#include "run/perf_maps.h"
#include "run/saving.h"
#include "run/summary.h"
#include "run/tap.h"
#include "util/json.h"
#include "util/trailer.h"
#include "util/util.h"

#define USUAL_SAVES 20
/* A call that runs for all of the threshold gets so many samples, within these rates. */
#define SAMPLES_IN_A_STALL 25
#define LOWEST_RATE 199
#define HIGHEST_RATE 997

static const struct backend *inner;
static const struct plan *run_plan;
static struct result *run_result;

static void refuse_unfit(const struct perf_args *scan)
{
	static const char *const unfit[] = {
		"switch-output",
		"switch-output-event",
		"switch-max-files",
		"timestamp-filename",
		"overwrite",
		"threads",
		"kcore",
		"tail-synthesize",
		"no-timestamp",
		"off-cpu",
		"control",
		"delay",
		"snapshot",
		"aux-sample",
	};

	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++) {
		if (perf_args_find(scan, unfit[i]))
			die("--save-slower-than reads perf's samples as they come, and writes the files itself. Leave out --%s",
			    unfit[i]);
	}
	if (!sift_accepts(scan))
		die("--save-slower-than needs samples with times on CLOCK_MONOTONIC. Leave out --clockid and hardware traces");
	if (perf_args_cpu_wide(scan) ||
	    ((scan->traits & TRAIT_CPUS) && !(scan->traits & TRAIT_TASKS)))
		die("--save-slower-than follows threads, and not whole CPUs. Name a program or -p PID, without -a, -C and -G");
	if (equal(perf_args_value(scan, "output"), "-"))
		die("--save-slower-than writes a file for each stall, and -o - names none. Give -o the start of their names");
}

/* A clock needs no PMU, gives times without an estimate, and ticks evenly through short requests. */
static void add_defaults(struct plan *plan, const struct perf_args *scan)
{
	uint64_t rate = MIN(MAX(SAMPLES_IN_A_STALL * SECOND / plan->options.save_ns, LOWEST_RATE),
			    HIGHEST_RATE);
	char *option = formatted("--freq=%u", (unsigned int)(rate - 1) | 1);

	if (!(scan->traits & TRAIT_EVENTS))
		words_insert(&plan->args, 0, "--event=cpu-clock");
	if (!perf_args_find(scan, "freq") && !(scan->traits & TRAIT_COUNT))
		words_insert(&plan->args, 0, option);
	if (!perf_args_record_stacks(scan))
		words_insert(&plan->args, 0, "-g");
	free(option);
}

void saving_plan(struct plan *plan, const struct perf_args *scan)
{
	if (!plan->options.save_ns || (scan->traits & TRAIT_NO_RUN))
		return;
	refuse_unfit(scan);
	add_defaults(plan, scan);
	plan->sink = &ring_sink;
	ring_watch(plan->options.save_ns);
}

static void read_rows(void)
{
	inner->read_rows(run_result);
}

/* The run's totals and warnings are known only at its end, and are not those of one file. */
static bool finish_file(const char *path, const struct rows *rows, json_t *saved)
{
	const struct gate_options *options = &run_plan->options;
	double age_ns = (double)monotonic_ns() - number_member(saved, "from_ns");
	struct result result = { .started = time(NULL) - (time_t)(age_ns / SECOND),
				 .stats = { .scope = options->scope,
					    .start = options->start,
					    .sampling_flags = PERFGATE_SAMPLING_LABEL } };
	json_t *whole = summary_json(run_plan, &result, NULL), *run = json_object();
	static const char *const keys[] = { "format",  "version",  "backend", "invocation",
					    "command", "started",  "machine", "selected",
					    "scope",   "labelled", "warnings" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(run, keys[i], json_object_get(whole, keys[i]));
	json_decref(whole);
	put_member(run, "saved", saved);
	if (perf_maps_add(run_plan, path) != MAPS_LOST && rows_store(rows, true, path))
		return trailer_add(path, TRAILER_RUN, run);
	json_decref(run);
	return false;
}

static void prepare(struct plan *plan, struct result *result)
{
	run_plan = plan;
	run_result = result;
	inner->prepare(plan, result);
	if (!plan->in_userspace)
		tap_prepare(plan);
}

static bool is_quiet(const struct plan *plan)
{
	return plan->options.quiet || plan->options.report_path;
}

static void attach(const struct plan *plan, pid_t profiler)
{
	inner->attach(plan, profiler);
	flight_start(&(struct flight_source){ .threshold_ns = plan->options.save_ns,
					      .max_saves = plan->options.max_saves ?: USUAL_SAVES,
					      .regions = plan->options.regions,
					      .attaches = plan->target.kind != TARGET_LAUNCHED,
					      .is_quiet = is_quiet(plan),
					      .rows = run_result->rows,
					      .rows_lack_open_waits = plan->in_userspace,
					      .read_rows = read_rows,
					      .visit_open_calls = inner->visit_open_calls,
					      .finish_file = finish_file });
	if (!plan->in_userspace)
		tap_start(flight_note_attached);
}

static void enter(const struct plan *plan)
{
	inner->enter(plan);
	if (!plan->in_userspace)
		tap_enter(plan);
}

static bool take_signal(const struct plan *plan, int number)
{
	if (number == SIGUSR2)
		flight_save_now();
	else if (number != SIGUSR1 && number != SIGALRM)
		flight_note_interrupt();
	return number == SIGUSR2 || (inner->take_signal && inner->take_signal(plan, number));
}

static bool collect(const struct plan *plan, struct result *result)
{
	bool is_whole;

	flight_stop();
	is_whole = plan->in_userspace || tap_stop();
	is_whole &= inner->collect(plan, result);
	/* perf ends by the signal that killed the program which it started. */
	if (WIFSIGNALED(result->wait_status) && !result->interrupted && !is_quiet(plan) &&
	    plan->target.kind == TARGET_LAUNCHED)
		say("the program died: %s", strsignal(WTERMSIG(result->wait_status)));
	is_whole &= flight_finish();
	return is_whole;
}

const struct backend *saving_wrap(const struct plan *plan, const struct backend *backend)
{
	static struct backend wrapped;

	if (plan->options.save_ns && (plan->is_stat || !plan->is_perf))
		die("--save-slower-than saves profiles. Use it with perfgate record");
	if (plan->options.max_saves && !plan->options.save_ns)
		die("--max-saves limits the files of --save-slower-than. Add that, or leave it out");
	if (!plan->sink)
		return backend;
	inner = backend;
	wrapped = *backend;
	wrapped.prepare = prepare;
	wrapped.attach = attach;
	wrapped.enter = enter;
	wrapped.take_signal = take_signal;
	wrapped.collect = collect;
	return &wrapped;
}
