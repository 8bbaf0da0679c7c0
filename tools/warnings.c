// SPDX-License-Identifier: MIT
/* Judges a finished run by the session's statistics. Each warning names its fix. */
#include <stdarg.h>
#include <stdlib.h>

#include "ask_perf.h"
#include "stats.h"
#include "trap_cost.h"
#include "util.h"
#include "warnings.h"

#define MILLISECOND 1000000ULL

/* Less than these is ordinary start-up, a housekeeping thread, or one slow call. */
#define MUCH_BEFORE_FIRST_CALL (100 * MILLISECOND)
#define MUCH_ASTRAY (MILLISECOND / 2)
#define MANY_REGIONS 100

/* One part in so many of the measured time. A task that never marks may just be keeping house. */
#define BYSTANDERS_SHARE 4
#define WORKERS_SHARE 10

/* Even an empty region is open for up to three times as long as its switching takes. */
#define SHORT_REGION_RATIO 4

static void PRINTF(3, 0)
	append(struct warning **list, const char *id, const char *format, va_list args)
{
	struct warning *warning = allocated(calloc(1, sizeof(*warning)));

	warning->id = id;
	if (vasprintf(&warning->message, format, args) < 0)
		die("out of memory");
	while (*list)
		list = &(*list)->next;
	*list = warning;
}

static void PRINTF(3, 4) warn(struct warning **list, const char *id, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(list, id, format, args);
	va_end(args);
}

void warn_later(struct profile *profile, const char *id, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(&profile->foreseen, id, format, args);
	va_end(args);
}

static void check_adoption(struct warning **list, const struct profile *profile)
{
	/* A profiler that failed has said why. */
	if (stats_gated(&profile->stats) || stats_ungated(&profile->stats) ||
	    profile->wait_status || profile->opens_no_events || profile->needs_no_events)
		return;
	/* So has a perf that found none of its events on this machine. */
	if (profile->selection.count && ask_perf_to_count(&profile->selection).unsupported)
		return;
	if (profile->options.descendants)
		warn(list, "no-events",
		     "no perf event was opened on another process, so nothing was gated. Use a profiler that is built on perf events");
	else
		warn(list, "no-events",
		     "'%s' opened no perf event on another process, so nothing was gated. If it starts the real profiler, add --descendants",
		     profile->argv[0]);
}

static const char *how_to_open(const struct gate_options *options)
{
	if (options->functions.count)
		return "Name a function that is called during the run, and is not inlined";
	if (options->open_on.count)
		return "Give --open-on an event that the target hits";
	if (options->from_main)
		return "For a static or setuid program use --function main";
	if (options->markers)
		return "Call __itt_resume() or MPI_Pcontrol(1) where the region begins";
	return "Call prctl(PR_TASK_PERF_EVENTS_ENABLE) where the region begins";
}

static void check_opened(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;
	const char *fix = how_to_open(&profile->options);

	if (!stats_gated(stats) || (stats->state & PERFGATE_STATE_OPENED))
		return;
	warn(list, "never-opened", "the gate never opened, so nothing was measured%s. %s%s%s",
	     stats->switched_events ?
		     " (any advice from perf about the NMI watchdog does not apply)" :
		     "",
	     fix, stats->start == PERFGATE_START_CLOSED ? ", or use --start=open" : "",
	     stats->scope == PERFGATE_SCOPE_ALL && !profile->options.any_process ?
		     ". If a program that perfgate did not start makes the calls, add --any-process" :
		     "");
}

static void check_start(struct warning **list, const struct perfgate_stats *stats)
{
	if (!(stats->state & PERFGATE_STATE_IDLE_FIRST_CALL) ||
	    stats->before_first_call_ns < MUCH_BEFORE_FIRST_CALL)
		return;
	warn(list, "idle-first-call", "the program ran for %.0f ms before its first call, which %s",
	     milliseconds(stats->before_first_call_ns),
	     stats->start == PERFGATE_START_CLOSED ?
		     "closed a gate that was closed already. To measure that part, use --start=open" :
		     "opened a gate that was open already. To leave out that part, use --start=closed");
}

/* Whether so much CPU time on the wrong side of the gate would change what a user concludes. */
static bool is_much(unsigned long long astray_ns, unsigned int share,
		    const struct perfgate_stats *stats)
{
	return astray_ns >= MUCH_ASTRAY && astray_ns >= stats->followed_ns / share;
}

static void check_team(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;

	if (is_much(stats->unfollowed_ns, BYSTANDERS_SHARE, stats))
		warn(list, "unfollowed-threads",
		     "threads or processes that ran for %.1f ms during a region were left out, since the thread that opened the gate had not made them. To include them use --scope=process, or for processes --scope=all; if that is intended, --scope=thread",
		     milliseconds(stats->unfollowed_ns));
	/* Go hands work to any thread, so that even a little of it outside the team is a loss. */
	else if (stats->beside_ns && !stats->split_processes && target_is_go(&profile->target))
		warn(list, "unfollowed-threads",
		     "Go runs goroutines on any thread, and threads outside the team ran during a region. Use --scope=process; for a goroutine that is locked to its thread, --scope=thread");
	else if (is_much(stats->detached_ns, WORKERS_SHARE, stats) && !stats->split_processes)
		warn(list, "detached-threads",
		     "threads or processes ran for %.1f ms on the other side of the gate during another's region, since a task stops following its maker once it has moved the gate itself. Mark every region in the same way, or use --scope=process, or for processes --scope=all; if that is intended, --scope=thread",
		     milliseconds(stats->detached_ns));
}

static void check_scope(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;
	unsigned long long apart = stats->unfollowed_ns + stats->detached_ns;

	if (stats->split_processes)
		warn(list, "split-region",
		     "one thread or process closed a region that another had opened, and that one's gate stayed open. If a region moves between threads, as goroutines and async tasks do, use --scope=process");
	if (stats->scope == PERFGATE_SCOPE_TEAM)
		check_team(list, profile);
	if (stats->scope == PERFGATE_SCOPE_PROCESS && !profile->options.scope_given &&
	    is_much(apart, BYSTANDERS_SHARE, stats))
		warn(list, "unfollowed-threads",
		     "other processes of the program ran for %.1f ms on the other side of the gate, since a marker moves it for its own process alone. To take them along use --scope=team or --scope=all; if that is intended, --scope=process",
		     milliseconds(apart));
	if (is_much(stats->cut_off_ns, WORKERS_SHARE, stats))
		warn(list, "overlapping-regions",
		     "threads ran for %.1f ms of their own regions after another thread had closed the gate that they share. To give each its own, use --scope=team",
		     milliseconds(stats->cut_off_ns));
}

static void check_pairing(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;

	if ((stats->state & PERFGATE_STATE_TWO_SOURCES) && !profile->options.gate_by)
		warn(list, "two-sources",
		     "the program's own calls moved the gate as well as the triggers, so the result is a mix of both. Choose one with --gate-by=triggers or --gate-by=calls; if that is intended, --gate-by=calls,triggers");
	else if (stats->nested_regions && !stats->split_processes)
		warn(list, "nested-regions",
		     "%llu region%s began inside another, and an inner close also ends the outer region, so the rest of that was not measured. Keep only the outer pair, or name the outer function with --function and --gate-by=triggers",
		     (unsigned long long)stats->nested_regions, plural(stats->nested_regions));
	if (stats->abandoned_functions)
		warn(list, "abandoned-function",
		     "a function named in --function was left %llu time%s without returning, as by longjmp, so the gate stayed open after it. Name a function that returns, such as the one that calls setjmp",
		     (unsigned long long)stats->abandoned_functions,
		     plural(stats->abandoned_functions));
}

static void check_region_length(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;
	bool probed = stats->trigger_events;
	unsigned long long cost = stats->switch_ns;

	if (stats->regions < MANY_REGIONS || !cost)
		return;
	/* The step over a probed instruction, and the trap that ends the region, both lie inside it. */
	if (probed)
		cost += stats->regions * trap_cost_ns();
	if (stats->awake_open_ns < SHORT_REGION_RATIO * cost)
		warn(list, "short-regions",
		     "the regions are so short (%.1f us on average) that much of what clocks and hardware counters measure is the %s. Bracket more work at once%s, or sample with perfgate record",
		     1000 * milliseconds(stats->awake_open_ns / stats->regions),
		     probed ? "probes" : "calls", probed ? ", as by naming the caller" : "");
}

static void warn_ungated(struct warning **list, const char *id, unsigned long long count,
			 const char *cause_and_fix)
{
	if (count)
		warn(list, id, "%llu event%s ignored the gate: %s", count, plural(count),
		     cause_and_fix);
}

static void check_events(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;

	warn_ungated(list, "ungated-cpu-wide", stats->ungated_cpu_wide,
		     "CPU-wide counters and traces can be gated only as a whole. Use --scope=all");
	warn_ungated(list, "ungated-bpf", stats->ungated_bpf,
		     "an attached BPF program runs whatever the gate says. Use events without one");
	warn_ungated(list, "ungated-foreign", stats->ungated_foreign,
		     "the profiler changed its user. Put sudo first: sudo perfgate ...");
	warn_ungated(list, "ungated-limit", stats->ungated_limit,
		     "a limit was reached. Use fewer events, or raise the module's max_events");
	warn_ungated(list, "ungated-group", stats->ungated_group,
		     "a group can only join whole, and one could not. Open its events ungrouped");
	if (profile->off_cpu && stats_gated(stats))
		warn(list, "ungated-off-cpu",
		     "--off-cpu measures in BPF, outside the gate, so offcpu-time covers the whole run. To weigh the region's waits by their length, record with -g -e context-switches -c 1 --switch-events, and follow 'Where a region waits' in recipes.md");
	/* A gate that was open throughout leaves nothing out. */
	if (profile->counts_run_time && !profile->wait_status &&
	    (stats->start == PERFGATE_START_CLOSED || stats->calls || !stats_gated(stats)))
		warn(list, "ungated-time",
		     "perf measures duration_time, user_time and system_time by itself, so they and the metrics made from them cover the whole run. For the regions, count task-clock, or cycles:u and cycles:k; their wall time is then in the closing line, and is open_ns in --gate-report");
	if (stats->sideband_events)
		warn(list, "lost-sideband",
		     "mmap and comm records were lost while the gate was closed, so symbols may not resolve. Give perf record '-e dummy' before its other events");
}

static void check_sampling(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;

	if (stats->multiplexed_samples && !(stats->sampling_flags & PERFGATE_SAMPLING_EXTRAPOLATE))
		warn(list, "multiplexed",
		     "there were more events than hardware counters, so each was sampled for part of the time and its total is too low. Use perfgate record --extrapolate, or fewer events");
	if (stats->unscaled_samples)
		warn(list, "unscaled",
		     "%llu sample%s could not be extrapolated. Leave out --no-period, and sample at most 64 hardware events",
		     (unsigned long long)stats->unscaled_samples, plural(stats->unscaled_samples));
	if (stats->unfiltered_events)
		warn(list, "unfiltered",
		     "--context, --split-contexts and --extrapolate had no effect on events that are gated by disabling them. Leave out :S, BPF filters and -c 1, and with precise events -b and --no-timestamp");
	if (stats->unsplit_events)
		warn(list, "unsplit",
		     "some events were not split, and keep the samples of all contexts. Name each event with -e");
	if (profile->mixes_threads && stats_gated(stats))
		warn(list, "timings-across-threads",
		     "this perf works out periods from the recorded counts without telling threads apart, so its totals are wrong if the program had several. Use a newer perf (upstream's 6.13 or later), -a, --no-inherit or --extrapolate");
}

static void check_triggers(struct warning **list, const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;

	/* On stderr it has been said already. */
	if (profile->hazard && profile->options.report_path)
		warn(list, "return-probe", "%s", profile->hazard);
	if (stats->lost_regions)
		warn(list, "lost-regions",
		     "the counts are too low: counters are switched only when a task leaves the kernel, and %llu region%s had ended by then. Use perfgate record, which is exact there",
		     (unsigned long long)stats->lost_regions, plural(stats->lost_regions));
	else if (stats->late_moves && profile->late_trigger)
		warn(list, "late-moves",
		     "counts of kernel work are not exact: after a trigger such as %s, counters are switched only when the task leaves the kernel. Use perfgate record, or trigger on a syscalls:sys_exit event",
		     profile->late_trigger);
	if (stats->unheard_hits)
		warn(list, "unheard-hits",
		     "%llu trigger hit%s came on an idle CPU or, for counters, in a kernel thread, and moved nothing. Trigger on events that the target's own tasks hit",
		     (unsigned long long)stats->unheard_hits, plural(stats->unheard_hits));
}

static void check_probes(struct warning **list, const struct perfgate_stats *stats)
{
	if (stats->old_tasks)
		warn(list, "old-tasks",
		     "the target is older than the module, so its earlier calls are unknown and its gate started %s. Restart it, or load the module at boot",
		     start_name(stats->start));
	if (stats->untimed_cgroup_events)
		warn(list, "untimed-cgroup",
		     "the kernel kept no time for a cgroup whose counters the gate enabled, so perf may show them as not counted, or scale them wrongly. Use perfgate stat, or keep another event on a cgroup enabled on each CPU: perf stat -a -e dummy -G /");
	if (stats->missed)
		warn(list, "missed",
		     "the module missed %llu change%s (a call, a new task or a counter's move to another CPU), so the result may be wrong. Run again, with more free memory and without other kprobe tools or CPU hotplug",
		     (unsigned long long)stats->missed, plural(stats->missed));
	if (stats->state & PERFGATE_STATE_DISARMED)
		warn(list, "disarmed",
		     "the kernel's probes were disarmed during the run, so calls may have gone unseen. " FIX_DISARMED);
}

struct warning *warnings_find(const struct profile *profile)
{
	struct warning *list = profile->foreseen;

	check_adoption(&list, profile);
	check_opened(&list, profile);
	check_start(&list, &profile->stats);
	check_scope(&list, profile);
	check_pairing(&list, profile);
	check_region_length(&list, profile);
	check_events(&list, profile);
	check_sampling(&list, profile);
	check_triggers(&list, profile);
	check_probes(&list, &profile->stats);
	return list;
}

void warnings_print(const struct warning *list)
{
	for (; list; list = list->next)
		say("warning: %s", list->message);
}

void warnings_free(struct warning *list)
{
	while (list) {
		struct warning *next = list->next;

		free(list->message);
		free(list);
		list = next;
	}
}
