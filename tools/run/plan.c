// SPDX-License-Identifier: MIT
/* The parts of a plan that do not depend on perf's subcommand. */
#include <stdlib.h>

#include "run/plan.h"
#include "util/util.h"

void plan_require_module(const struct plan *plan, bool needed, const char *what,
			 const char *instead)
{
	if (!needed || !plan->in_userspace || plan->opens_no_events)
		return;
	die("%s needs the module%s%s. Without it, %s", what,
	    plan->why_no_module ? ", and perfgate " : "", plan->why_no_module ?: "", instead);
}

static void check_without_module(const struct plan *plan, const struct perf_args *scan)
{
	const struct gate_options *options = &plan->options;
	const struct trigger_options *triggers = &options->triggers;

	plan_require_module(plan, scan->traits & TRAIT_TASKS, "attaching with -p, -t or -u",
			    "perfgate hears only a program that it starts: name one");
	plan_require_module(
		plan, (scan->traits & TRAIT_CPUS) || !scan->workload || options->any_process,
		"watching whole CPUs, with -a, -C, -G, --any-process or no program,",
		"perfgate hears only a program that it starts: name one, and leave those out");
	plan_require_module(
		plan,
		options_have_probes(options) || triggers->open_on.count || triggers->close_on.count,
		"each of --function, --usdt, --open-on and --close-on",
		"no probe can move the gate: mark the program, or use --from-main or --markers");
	plan_require_module(plan, options_shape_samples(options),
			    "each of --context, --split-contexts, --extrapolate and --timings",
			    "nothing sees a sample as it is taken: leave those out");
	plan_require_module(plan, scan->traits & TRAIT_OFF_CPU, "--off-cpu",
			    "nothing gates it: --waits gives each region's waits");
	plan_require_module(
		plan,
		(plan->is_stat ? options->by_region : options->durations) &&
			(scan->traits &
			 (plan->is_stat ? TRAIT_NO_INHERIT : TRAIT_NO_INHERIT | TRAIT_PER_THREAD)),
		"keeping rows with --no-inherit, or with record's --per-thread,",
		"the calls would be those of all tasks, and the events those of one: leave it out");
	plan_require_module(plan, options->descendants, "--descendants",
			    "only the perf that perfgate starts is gated: leave it out");
	plan_require_module(plan, perf_args_find(scan, "delay") || perf_args_find(scan, "control"),
			    "combining the gate with perf's -D or --control",
			    "perfgate switches nothing, and uses --control itself: leave them out");
}

void plan_other_profiler(struct plan *plan, char **args)
{
	if (equal(args[0], "--"))
		args++;
	else if (args[0] && args[0][0] == '-')
		die("unknown option '%s'. See: perfgate --help", args[0]);
	if (!args[0])
		die("run needs a profiler. Try: perfgate run -- samply record ./program");
	if (plan->options.sampling || plan->options.timings)
		die("--split-contexts, --extrapolate and --timings add to perf's arguments, which run leaves alone. Use perfgate record");
	if (plan->options.durations || plan->options.per_call)
		die("--durations, --waits and --per-call need perf. Use perfgate record or perfgate stat");
	plan_require_module(plan, true, "perfgate run",
			    "only perf can be gated: use perfgate record or perfgate stat");
	words_add_until(&plan->command, args, NULL);
}

struct perf_args plan_perf(struct plan *plan, enum perf_tool tool, char **args)
{
	struct perf_args scan = perf_args_scan(tool, args, options_length);

	if (scan.gate_option)
		die("%s is a gate option: put it before perf's options, right after '%s'",
		    *scan.gate_option, plan->command.list[plan->command.count - 1]);
	plan->is_perf = true;
	plan->is_stat = tool == PERF_STAT;
	plan->target = perf_args_target(&scan);
	plan->cpu_wide = perf_args_cpu_wide(&scan);
	plan->in_cgroups = scan.traits & TRAIT_CGROUP;
	plan->off_cpu = scan.traits & TRAIT_OFF_CPU;
	plan->opens_no_events = scan.traits & TRAIT_NO_RUN;
	plan->first_option = plan->command.count;
	for (; *args; args++)
		plan->workload_words += plan->workload_words || *args == scan.workload;
	check_without_module(plan, &scan);
	return scan;
}

void plan_scope_for_counters(struct plan *plan)
{
	struct gate_options *options = &plan->options;

	plan_require_module(plan, plan->cpu_wide, "counting uncore or energy events",
			    "count events that follow a program");
	if (!plan->cpu_wide || options->scope == PERFGATE_SCOPE_ALL)
		return;
	if (options->scope_given)
		die("CPU-wide counters cannot be gated in scope %s. Use --scope=all, or count a program without -a, -C, -G, -u and uncore events",
		    scope_name(options->scope));
	options->scope = PERFGATE_SCOPE_ALL;
	plan->notice =
		"using --scope=all, as CPU-wide counters need: they count every task while the gate is open";
}

void plan_free(struct plan *plan)
{
	options_free(&plan->options);
	free(plan->why_no_module);
	words_free(&plan->invocation);
	words_free(&plan->command);
	words_free(&plan->selection);
}
