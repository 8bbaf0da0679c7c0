// SPDX-License-Identifier: MIT
/* The backend that gates through the module. No other part of a run knows of its session. */
#include "perf/ask.h"
#include "run/cgroup_clock.h"
#include "run/module_backend.h"
#include "trigger/keeper.h"
#include "trigger/tracefs.h"
#include "util/util.h"

static struct perfgate_session *session;

static void open_session(const struct plan *plan)
{
	const struct gate_options *options = &plan->options;
	uint32_t flags = options_config_flags(options);
	uint32_t sampling = options->sampling | (options->by_region ? PERFGATE_SAMPLING_LABEL : 0);
	struct perfgate_stats stats;

	if (options->any_process && options->scope != PERFGATE_SCOPE_ALL)
		die("--any-process has no meaning in scope %s. Add --scope=all, or leave it out",
		    scope_name(options->scope));

	session = perfgate_session_open();
	if (!session)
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
		die("the kernel's probes are disarmed, so no call would be seen. " FIX_DISARMED);
	/*
	 * A sink serves the event before it, so another order would swap the labels. perf sorts only
	 * within one -e option, and each event and its sinks get options of their own, but for a group.
	 */
	if (plan->splits_groups && ask_perf_sorts_groups())
		die("this perf sorts the members of a group, which --split-contexts cannot follow. Name the events without braces, or use --context");
}

static void prepare(const struct plan *plan, struct result *result)
{
	if (plan->in_cgroups && plan->options.scope == PERFGATE_SCOPE_ALL)
		cgroup_clock_start();
	tracefs_remove_stale_probes();
	if (!plan->opens_no_events)
		result->triggers =
			triggers_prepare(&plan->options.triggers, &plan->target, plan->is_stat);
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
}

static void collect(struct result *result)
{
	if (perfgate_session_get_stats(session, &result->stats, sizeof(result->stats)) ||
	    perfgate_session_get_openers(session, &result->openers, sizeof(result->openers)))
		die_of_library_error();
}

static void close_session(void)
{
	perfgate_session_close(session);
	triggers_remove();
}

const struct backend module_backend = {
	.open = open_session,
	.prepare = prepare,
	.attach = attach,
	.enter = enter,
	.collect = collect,
	.close = close_session,
};
