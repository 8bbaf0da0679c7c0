// SPDX-License-Identifier: MIT
/* The parts of a plan that do not depend on perf's subcommand. */
#include <stdlib.h>
#include <string.h>

#include "perf/ask.h"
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

struct module_need plan_need_of_module(const struct gate_options *options,
				       const struct perf_args *scan)
{
	bool keeps_rows = scan->tool == PERF_STAT ? options->by_region : options->durations;
	unsigned int one_task = TRAIT_NO_INHERIT | (scan->tool == PERF_STAT ? 0 : TRAIT_PER_THREAD);

	if (scan->traits & TRAIT_TASKS)
		return (struct module_need){ "attaching with -p, -t or -u",
					     "perfgate must start the program: name one" };
	if ((scan->traits & TRAIT_CPUS) || !scan->workload || options->any_process)
		return (struct module_need){
			"watching whole CPUs, with -a, -C, -G or --any-process,",
			"perfgate must start the program: name one, and leave those out"
		};
	if (options_have_kernel_triggers(options))
		return (struct module_need){
			"each of --function, --usdt, --open-on and --close-on",
			"no probe can start or stop the events: mark the program, or use --from-main or --markers"
		};
	if (options_shape_samples(options))
		return (struct module_need){
			"each of --context, --split-contexts, --extrapolate and --timings",
			"nothing sees a sample as it is taken: leave those out"
		};
	if (scan->traits & TRAIT_OFF_CPU)
		return (struct module_need){
			"--off-cpu", "use --waits, which gives each region's off-CPU time"
		};
	if (keeps_rows && (scan->traits & one_task))
		return (struct module_need){
			"timing regions with --no-inherit, or with record's --per-thread,",
			"the calls would be those of all threads, and the events those of one: leave it out"
		};
	if (options->descendants)
		return (struct module_need){
			"--descendants",
			"only the perf that perfgate starts itself obeys the regions: leave it out"
		};
	if (perf_args_find(scan, "delay") || perf_args_find(scan, "control"))
		return (struct module_need){ "perf's -D or --control",
					     "perfgate uses --control itself: leave them out" };
	return (struct module_need){ NULL, NULL };
}

void plan_other_profiler(struct plan *plan, char **args)
{
	if (equal(args[0], "--"))
		args++;
	else if (args[0] && args[0][0] == '-' && options_closest(args[0]))
		die("unknown option '%s'. Did you mean %s?", args[0], options_closest(args[0]));
	else if (args[0] && args[0][0] == '-')
		die("unknown option '%s'. See: perfgate run --help", args[0]);
	if (!args[0])
		die("run needs a profiler. Try: perfgate run -- samply record ./program");
	if (plan->options.sampling || plan->options.timings)
		die("--split-contexts, --extrapolate and --timings add to perf's arguments, which run leaves alone. Use perfgate record");
	triggers_refuse_notes(&plan->options.triggers);
	if (plan->options.durations || plan->options.per_call)
		die("--durations, --waits and --per-call need perf. Use perfgate record or perfgate stat");
	plan_require_module(
		plan, true, "perfgate run",
		"no profiler but perf can be limited to the regions: use perfgate record or perfgate stat");
	words_add_until(&plan->command, args, NULL);
}

static void refuse_options_of_report(const struct perf_args *scan)
{
	static const char *const names[] = { "--slowest", "--slower-than", "--lines", "--format" };

	for (size_t i = 0; i < scan->nr_unlisted; i++) {
		const char *word = scan->unlisted[i];

		for (size_t j = 0; j < ARRAY_SIZE(names); j++) {
			if (starts_with(word, names[j]) && strcspn(word, "=") == strlen(names[j]))
				die("%s is an option of perfgate report. Run perfgate record without it, and then: perfgate report %s",
				    names[j], word);
		}
	}
}

/* With the module, that means whole CPUs, as it does to perf. */
static void require_target(const struct plan *plan, const struct perf_args *scan)
{
	const char *tool = plan->is_stat ? "stat" : "record";

	if (plan->in_userspace && !scan->workload && !plan->options.any_process &&
	    !(scan->traits & (TRAIT_TASKS | TRAIT_CPUS | TRAIT_NO_RUN)))
		die("%s needs a program, as in: perfgate %s ./program", tool, tool);
}

/* Only a word that is close to one of our options is worth a question to perf. */
static void refuse_misspellings(const struct perf_args *scan)
{
	for (size_t i = 0; i < scan->nr_unlisted; i++) {
		const char *word = scan->unlisted[i], *meant = options_closest(word);

		if (meant &&
		    ask_perf_lacks_option(scan->tool == PERF_STAT ? "stat" : "record", word))
			die("unknown option '%s'. Did you mean %s?", word, meant);
	}
}

struct perf_args plan_perf(struct plan *plan, enum perf_tool tool, char **args)
{
	struct perf_args scan = perf_args_scan(tool, args, NULL);
	struct module_need need = plan_need_of_module(&plan->options, &scan);

	refuse_options_of_report(&scan);
	refuse_misspellings(&scan);
	plan->is_perf = true;
	plan->is_stat = tool == PERF_STAT;
	plan->target = perf_args_target(&scan);
	plan->cpu_wide = perf_args_cpu_wide(&scan);
	plan->in_cgroups = scan.traits & TRAIT_CGROUP;
	plan->off_cpu = scan.traits & TRAIT_OFF_CPU;
	plan->opens_no_events = scan.traits & TRAIT_NO_RUN;
	plan->may_make_program = plan->is_stat && perf_args_find(&scan, "pre");
	plan->first_option = plan->command.count;
	for (; *args; args++)
		plan->workload_words += plan->workload_words || *args == scan.workload;
	require_target(plan, &scan);
	plan_require_module(plan, need.what, need.what, need.instead);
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
		die("CPU-wide counters cannot tell threads apart, as --scope=%s would need. Use --scope=all, or count a program without -a, -C, -G, -u and uncore events",
		    scope_name(options->scope));
	options->scope = PERFGATE_SCOPE_ALL;
	plan->notice =
		"using --scope=all, as CPU-wide counters need: they count every task while any region is open";
}

void plan_free(struct plan *plan)
{
	options_free(&plan->options);
	free(plan->why_no_module);
	words_free(&plan->invocation);
	free(plan->runtime.notice);
	words_free(&plan->args);
	words_free(&plan->command);
	words_free(&plan->selection);
}
