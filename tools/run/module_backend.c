// SPDX-License-Identifier: MIT
/* The backend that gates through the module. No other part of a run knows of its session. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "perf/ask.h"
#include "recorder/arena.h"
#include "run/cgroup_clock.h"
#include "run/module_backend.h"
#include "run/open_calls.h"
#include "run/row_trial.h"
#include "run/tallies.h"
#include "trigger/keeper.h"
#include "trigger/tracefs.h"
#include "util/util.h"

/* perf may open an event in the real run that it did not in the trial. */
#define SPARE_COUNTERS 4

static struct perfgate_session *session;
static struct trial_counters known;

const char *module_backend_obstacle(void)
{
	session = session ?: perfgate_session_open();
	return session ? NULL : perfgate_last_error();
}

static void open_session(const struct plan *plan)
{
	const struct gate_options *options = &plan->options;
	uint32_t flags = options_config_flags(options);
	uint32_t sampling = options->sampling |
			    (options->by_region && !plan->is_stat ? PERFGATE_SAMPLING_LABEL : 0);
	struct perfgate_stats stats;

	if (options->any_process && options->scope != PERFGATE_SCOPE_ALL)
		die("--any-process has no meaning in scope %s. Add --scope=all, or leave it out",
		    scope_name(options->scope));

	if (module_backend_obstacle())
		die_of_library_error();
	for (size_t i = 0; i < options->regions.count; i++) {
		if (perfgate_session_select_region(session, options->regions.list[i]))
			die_of_library_error();
	}
	if (perfgate_session_configure(session, options->scope, options->start, flags) ||
	    perfgate_session_get_stats(session, &stats, sizeof(stats)))
		die_of_library_error();
	if ((sampling || options->contexts) &&
	    perfgate_session_set_sampling(session, sampling, options->contexts))
		die_of_library_error();
	if (stats.state & PERFGATE_STATE_DISARMED)
		die("the kernel's probes are disarmed, so the module would see no prctl. " FIX_DISARMED);
	/*
	 * A sink serves the event before it, so another order would swap the labels. perf sorts only
	 * within one -e option, and each event and its sinks get options of their own, but for a group.
	 */
	if (plan->splits_groups && ask_perf_sorts_groups())
		die("this perf sorts the members of a group, which --split-contexts cannot follow. Name the events without braces, or use --context");
}

static void require_wakers(void)
{
	struct perfgate_info info;

	if (perfgate_session_get_info(session, &info, sizeof(info)))
		die_of_library_error();
	if (!(info.features & PERFGATE_FEATURE_WAKERS))
		die("the loaded module is too old for --waits. Upgrade it, and load it again");
}

static struct rows *prepare_rows(const struct plan *plan)
{
	struct rows *rows = allocated(calloc(1, sizeof(*rows)));

	if (plan->options.waits)
		require_wakers();
	rows->per_thread = plan->rows.per_thread;
	rows->unscaled = plan->rows.unscaled;
	triggers_list_regions(&rows->functions);
	rows->has_costs = row_trial_run(plan, &known);
	for (int kind = 0; kind < NR_BOUNDARY_KINDS; kind++)
		rows->costs[kind][TIME] = known.costs[kind][TIME];
	if (plan->is_stat)
		rows->room = MIN(known.names.count + SPARE_COUNTERS, PERFGATE_MAX_COUNTERS);
	if (perfgate_session_set_tallies(
		    session,
		    (plan->is_stat ? 0 : PERFGATE_TALLIES_RECORDS) |
			    (plan->options.waits ? PERFGATE_TALLIES_WAKERS : 0) |
			    (rows->per_thread ? PERFGATE_TALLIES_PER_THREAD : 0),
		    rows->room))
		die_of_library_error();
	return rows;
}

static void read_rows(struct result *result)
{
	struct perfgate_counter counter;
	struct perfgate_stats stats;

	if (perfgate_session_get_stats(session, &stats, sizeof(stats)))
		die_of_library_error();
	result->rows->markers_open_gate =
		stats.switched_events && (stats.state & PERFGATE_STATE_OPENED_BY_NAMES);
	while (perfgate_session_get_counter(session, known.columns.count, &counter,
					    sizeof(counter)) > 0)
		result->unnamed_counters += !row_trial_name_counter(&known, &counter, result->rows);
	tallies_read(session, result->rows, &known.columns);
}

static void visit_open_calls(uint64_t age_ns, open_call_visitor visit)
{
	open_calls_of_module(session, age_ns, visit);
}

static void prepare(struct plan *plan, struct result *result)
{
	if (plan->in_cgroups && plan->options.scope == PERFGATE_SCOPE_ALL)
		cgroup_clock_start();
	tracefs_remove_stale_probes();
	if (!plan->opens_no_events)
		result->triggers =
			triggers_prepare(&plan->options.triggers, &plan->target, plan->is_stat);
	if (plan->rows.wanted)
		result->rows = prepare_rows(plan);
}

static void attach(const struct plan *plan, pid_t profiler)
{
	/* For the events that keep the cgroups' clocks running. */
	if (plan->in_cgroups)
		keeper_start(profiler);
	triggers_arm(session, &plan->target, profiler);
}

static void enter(const struct plan *plan)
{
	if (perfgate_session_adopt(session,
				   plan->options.descendants ? PERFGATE_ADOPT_DESCENDANTS : 0))
		die_of_library_error();
	triggers_restore_limit();
	/* Under another perfgate that has no module, markers would go to that one. */
	unsetenv(RECORDER_VARIABLE);
}

static bool collect(const struct plan *plan, struct result *result)
{
	struct left_open *left = &result->left_open;

	(void)plan;
	if (perfgate_session_get_stats(session, &result->stats, sizeof(result->stats)) ||
	    perfgate_session_get_openers(session, &result->openers, sizeof(result->openers)))
		die_of_library_error();
	left->calls = result->stats.left_open_calls;
	left->names = result->stats.left_open_names;
	memcpy(left->comm, result->stats.left_open_comm, sizeof(left->comm) - 1);
	memcpy(left->name, result->stats.left_open_name, sizeof(left->name) - 1);
	return true;
}

static void close_session(void)
{
	perfgate_session_close(session);
	triggers_remove();
	words_free(&known.names);
}

const struct backend module_backend = {
	.open = open_session,
	.prepare = prepare,
	.attach = attach,
	.enter = enter,
	.read_rows = read_rows,
	.visit_open_calls = visit_open_calls,
	.collect = collect,
	.close = close_session,
};
