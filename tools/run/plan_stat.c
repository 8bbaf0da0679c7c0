// SPDX-License-Identifier: MIT
/* Plans a run of perf stat. */
#include <glob.h>
#include <stdlib.h>

#include "perf/ask.h"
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
	plan->needs_no_events = (scan->traits & (TRAIT_NO_DEFAULT | TRAIT_RUN_TIME)) &&
				!(scan->traits & (TRAIT_OPENED | TRAIT_METRICS));
}

void plan_stat(struct plan *plan, char **args)
{
	struct perf_args scan = plan_perf(plan, PERF_STAT, args);
	size_t first = plan->command.count;

	if (scan.traits & TRAIT_BPF_COUNTERS)
		die("BPF counters run outside the gate. Leave out --bpf-counters, -b and the :b modifier");
	if (options_shape_samples(&plan->options))
		die("--context, --split-contexts, --extrapolate and --timings act on samples. Use them with perfgate record");
	if (plan->options.by_region)
		die("--by-region labels samples. Use it with perfgate record, or count one region with --region NAME");
	learn_stat_events(plan, &scan);
	plan_scope_for_counters(plan);
	words_add_until(&plan->command, args, NULL);
	perf_args_respell(PERF_STAT, &plan->command, first);
}
