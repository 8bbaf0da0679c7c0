// SPDX-License-Identifier: MIT
/* The parts of a plan that do not depend on perf's subcommand. */
#include "run/plan.h"
#include "util/util.h"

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
	return scan;
}

void plan_scope_for_counters(struct plan *plan)
{
	struct gate_options *options = &plan->options;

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
	words_free(&plan->invocation);
	words_free(&plan->command);
	words_free(&plan->selection);
}
