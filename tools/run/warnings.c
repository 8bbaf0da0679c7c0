// SPDX-License-Identifier: MIT
/* Judges a finished run. The rules are at the end, and their messages in warning/table.c. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "launch/filter.h"
#include "perf/ask.h"
#include "perf/scheduler.h"
#include "run/backend.h"
#include "run/stats.h"
#include "run/targets.h"
#include "run/warnings.h"
#include "symbol/inlined.h"
#include "symbol/target_files.h"
#include "trigger/bridge_notes.h"
#include "trigger/families.h"
#include "trigger/preload.h"
#include "trigger/trap_cost.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/util.h"

#define MILLISECOND 1000000ULL

/* Less than these is ordinary start-up, a housekeeping thread, or one slow call. */
#define MUCH_BEFORE_FIRST_CALL (100 * MILLISECOND)
#define MUCH_ASTRAY (MILLISECOND / 2)
#define MUCH_OTHERS (50 * MILLISECOND)
#define MANY_SAMPLES 20
#define MANY_REGIONS 100

/* One part in so many of the measured time. A task that never marks may just be keeping house. */
#define BYSTANDERS_SHARE 4
#define WORKERS_SHARE 10
#define OTHERS_SHARE 50
#define UNREADABLE_SHARE 100

/* Even an empty region is open for up to three times as long as its switching takes. */
#define SHORT_REGION_RATIO 4

/* A run that is being judged. */
struct inquiry {
	const struct plan *plan;
	const struct gate_options *options;
	const struct result *result;
	const struct perfgate_stats *stats;
	const char *id; /* of the rule in hand */
	struct warning *list;
	bool left_tasks_out; /* unfollowed-threads has been raised */
};

#define warn(run, count, ...) warning_raise(&(run)->list, (run)->id, count, __VA_ARGS__)

/* A detail that lasts to the end of its block. */
#define DETAIL(...) detail(&(struct detail){ "" }, __VA_ARGS__)

struct detail {
	char text[1024];
};

static const char *PRINTF(2, 3) detail(struct detail *room, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(room->text, sizeof(room->text), format, args);
	va_end(args);
	return room->text;
}

static void inlined_copies(struct inquiry *run)
{
	const struct trigger_notes *notes = &run->result->triggers;

	for (size_t i = 0; i < arrlenu(notes->inlined); i++)
		warn(run, notes->inlined[i].places, notes->inlined[i].name, FIX_INLINED);
}

static void no_events(struct inquiry *run)
{
	const struct plan *plan = run->plan;

	/* A profiler that failed has said why. */
	if (stats_gated(run->stats) || stats_ungated(run->stats) || run->result->wait_status ||
	    plan->opens_no_events || plan->needs_no_events || plan->in_userspace)
		return;
	/* So has a perf that found none of its events on this machine, or for its cgroups. */
	if (plan->in_cgroups ||
	    (plan->selection.count && ask_perf_to_count(&plan->selection).unsupported))
		return;
	if (run->options->descendants)
		warn(run, 1, "the command and its descendants",
		     "Use a profiler that is built on perf events");
	else
		warn(run, 1, DETAIL("'%.900s'", plan->command.list[0]),
		     "If it starts the real profiler, add --descendants");
}

static const char *how_to_open(const struct inquiry *run)
{
	const struct gate_options *options = run->options;

	if (options->regions.count &&
	    (run->stats->calls || (run->stats->config_flags & PERFGATE_CONFIG_IGNORE_NAMES)))
		return "The named region ran, but prctls, triggers or --gate-by kept the events disabled there: use --gate-by=names";
	if (options->triggers.functions.count)
		return "Name a function that is called during the run, and is not inlined";
	if (options->triggers.usdt.count)
		return "Give --usdt a pair that is hit during the run. With -p, name each process that is running already";
	if (options->triggers.open_on.count)
		return "Give --open-on an event that the target hits";
	if (options->from_main)
		return "For a static or setuid program use --function main, with the module";
	if (options->families & ~CONTROL_FAMILY)
		return "See which markers the program has, with perfgate list PROGRAM";
	if (options->markers)
		return "Call __itt_resume() or MPI_Pcontrol(1) where the region begins";
	if (options->by_region)
		return "Name a region with PERFGATE_REGION() from <perfgate/region.h>, or with --function; perfgate list PROGRAM shows those that it has for other tools";
	return "Mark one with PERFGATE_REGION() from <perfgate/region.h>, perfgate.region in Python, or prctl(PR_TASK_PERF_EVENTS_ENABLE)";
}

/* With --region, the module learns that a gate was open from a sample, and calls that only wait have none. */
static bool has_calls(const struct rows *rows)
{
	for (size_t i = 0; rows && i < rows->nr_shown; i++) {
		if (rows->shown[i]->now.sums.calls)
			return true;
	}
	return false;
}

static void never_opened(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;

	/* With a region that was never seen, unknown-region says more. */
	if (!stats_gated(stats) || (stats->state & PERFGATE_STATE_OPENED) ||
	    (run->result->findings.listener_error && !(stats->state & PERFGATE_STATE_MET_NAMES)) ||
	    (stats->selected && (!stats->selected_seen || has_calls(run->result->rows))))
		return;
	warn(run, 1,
	     stats->switched_events ?
		     " (any advice from perf about the NMI watchdog does not apply)" :
		     "",
	     how_to_open(run),
	     DETAIL("%s%s", stats->start == PERFGATE_START_CLOSED ? ", or use --start=open" : "",
		    stats->scope == PERFGATE_SCOPE_ALL && !run->options->any_process ?
			    ". If the regions are in a program that perfgate did not start, add --any-process" :
			    ""));
}

static void idle_first_call(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;

	if (!(stats->state & PERFGATE_STATE_IDLE_FIRST_CALL) ||
	    stats->before_first_call_ns < MUCH_BEFORE_FIRST_CALL)
		return;
	warn(run, (stats->before_first_call_ns + MILLISECOND / 2) / MILLISECOND,
	     stats->start == PERFGATE_START_CLOSED ?
		     "disabled events that were disabled already. To measure that part, use --start=open" :
		     "enabled events that were enabled already. To leave out that part, use --start=closed");
}

/* Whether so much CPU time on the wrong side of the gate would change what a user concludes. */
static bool is_much(unsigned long long astray_ns, unsigned int share,
		    const struct perfgate_stats *stats)
{
	return astray_ns >= MUCH_ASTRAY && astray_ns >= stats->followed_ns / share;
}

static void unfollowed_threads(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;
	unsigned long long apart = stats->unfollowed_ns + stats->detached_ns;
	bool team = stats->scope == PERFGATE_SCOPE_TEAM;

	if (team && options_have_probes(run->options) && !run->options->scope_given &&
	    is_much(stats->unfollowed_ns, BYSTANDERS_SHARE, stats))
		warn(run, 1,
		     DETAIL("threads or processes with %.1f ms of CPU time",
			    milliseconds(stats->unfollowed_ns)),
		     "they had not been started in that call",
		     "To include those of the same thread use --scope=team, and for all, --scope=process or --scope=all; if that is intended, --scope=thread");
	else if (team && is_much(stats->unfollowed_ns, BYSTANDERS_SHARE, stats))
		warn(run, 1,
		     DETAIL("threads or processes with %.1f ms of CPU time",
			    milliseconds(stats->unfollowed_ns)),
		     "the thread that enabled the events had not created them",
		     "To include them use --scope=process, or for processes --scope=all; if that is intended, --scope=thread");
	/* Go hands work to any thread, so that even a little of it outside the team is a loss. */
	else if (team && stats->beside_ns && !stats->split_processes &&
		 target_is_go(&run->plan->target))
		warn(run, 1, "other threads", "Go runs goroutines on any thread",
		     "Use --scope=process; for a goroutine that is locked to its thread, --scope=thread");
	else if (stats->scope == PERFGATE_SCOPE_PROCESS && !run->options->scope_given &&
		 is_much(apart, BYSTANDERS_SHARE, stats))
		warn(run, 1,
		     DETAIL("other processes of the program, with %.1f ms of CPU time,",
			    milliseconds(apart)),
		     "a marker enables the events of its own process alone",
		     "To include them use --scope=team or --scope=all; if that is intended, --scope=process");
	else
		return;
	run->left_tasks_out = true;
}

static void other_threads(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;
	unsigned long long samples = stats->other_threads_samples;
	bool is_shown = run->options->by_region && !run->options->regions.count &&
			!run->plan->needs_no_events;

	if (samples ? samples < MANY_SAMPLES || samples < stats->samples_kept / OTHERS_SHARE :
		      stats->other_threads_ns < MUCH_OTHERS ||
			      stats->other_threads_ns < stats->awake_open_ns / OTHERS_SHARE)
		return;
	warn(run, samples ?: 1,
	     samples ? DETAIL("%llu samples", samples) :
		       DETAIL("%.1f ms of CPU time", milliseconds(stats->other_threads_ns)),
	     is_shown ? "is under " PERFGATE_OTHER_THREADS : "is left out");
}

static void detached_threads(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;

	if (stats->scope == PERFGATE_SCOPE_TEAM && !run->left_tasks_out &&
	    !stats->split_processes && is_much(stats->detached_ns, WORKERS_SHARE, stats))
		warn(run, 1, DETAIL("%.1f", milliseconds(stats->detached_ns)));
}

static void overlapping_regions(struct inquiry *run)
{
	if (is_much(run->stats->cut_off_ns, WORKERS_SHARE, run->stats))
		warn(run, 1, DETAIL("%.1f", milliseconds(run->stats->cut_off_ns)));
}

static bool sources_fight(const struct inquiry *run)
{
	return (run->stats->state & PERFGATE_STATE_TWO_SOURCES) && !run->options->gate_by;
}

static void short_regions(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;
	bool probed = stats->trigger_events;
	unsigned long long cost = stats->switch_ns;

	/* Rows have marks of their own. */
	if (stats->regions < MANY_REGIONS || !cost || run->result->rows)
		return;
	/* The step over a probed instruction, and the trap that ends the region, both lie inside it. */
	if (probed)
		cost += stats->regions * trap_cost_ns();
	if (stats->awake_open_ns < SHORT_REGION_RATIO * cost)
		warn(run, stats->regions,
		     DETAIL("%.1f", 1000 * milliseconds(stats->awake_open_ns / stats->regions)),
		     probed ? "probes" : "prctls or markers",
		     probed ? ", as by naming the caller" : "");
}

static void late_moves(struct inquiry *run)
{
	if (run->stats->late_moves && !run->stats->lost_regions &&
	    run->result->triggers.late_trigger)
		warn(run, run->stats->late_moves, run->result->triggers.late_trigger);
}

static void old_tasks(struct inquiry *run)
{
	if (run->stats->old_tasks)
		warn(run, run->stats->old_tasks,
		     run->stats->start == PERFGATE_START_OPEN ? "enabled" : "disabled");
}

static const char *how_to_find_region(const struct inquiry *run, const char *name)
{
	const struct gate_options *options = run->options;

	if (strstr(name, " > "))
		return "--region takes one name, and not a path";
	if (options->triggers.functions.count && !options->by_region)
		return "A --function is a region only under --by-region; elsewhere it needs no --region";
	if (run->stats->calls && !options->gate_by)
		return "If prctls or triggers kept the events disabled there, use --gate-by=names. Otherwise check its spelling";
	if (run->stats->scope == PERFGATE_SCOPE_ALL && !options->any_process)
		return "If it is in a program that perfgate did not start, add --any-process. Otherwise check its spelling";
	return "Check its spelling; perfgate record --by-region and perfgate report list the names that have samples";
}

static void unknown_region(struct inquiry *run)
{
	for (size_t i = 0; i < run->options->regions.count && stats_gated(run->stats); i++) {
		char *name = escaped(run->options->regions.list[i], "");

		if (!(run->stats->selected_seen & 1U << i))
			warn(run, 1, name, how_to_find_region(run, name));
		free(name);
	}
}

static bool names_mix(const struct inquiry *run)
{
	const struct gate_options *options = run->options;
	const struct trigger_options *triggers = &options->triggers;

	/* Functions that are regions are among the names. */
	if (options->by_region && triggers->functions.count &&
	    run->stats->scope != PERFGATE_SCOPE_ALL && !options->from_main && !options->markers &&
	    !triggers->open_on.count && !triggers->close_on.count)
		return false;
	/* So are pairs. */
	return (run->stats->state & PERFGATE_STATE_OPENED_BY_NAMES) &&
	       run->stats->calls >
		       (run->stats->scope == PERFGATE_SCOPE_ALL ? 0 : run->stats->pair_moves) &&
	       !options->gate_by;
}

static void replaced_tool(struct inquiry *run)
{
	for (int family = 0; family < FAMILY_COUNT; family++) {
		/* Two families share ITT's variable. */
		if (!(run->options->families & 1U << family) ||
		    (family == FAMILY_CONTROL && (run->options->families & 1U << FAMILY_ITT)))
			continue;
		for (const char *const *each = families[family].variables; *each; each++) {
			if (preload_replaces(*each))
				warn(run, 1, *each,
				     family == FAMILY_ITT ? "itt and control" :
							    family_names[family]);
		}
	}
}

/* The name in the first note of that kind, or NULL. The caller frees it. */
static char *noted(enum note_kind kind)
{
	const struct note *notes;
	size_t count = bridge_notes_read(&notes);

	for (size_t i = 0; i < count; i++) {
		if (notes[i].kind == kind)
			return escaped(notes[i].name, "");
	}
	return NULL;
}

static bool has_note(enum note_kind kind)
{
	char *name = noted(kind);
	bool found = name;

	free(name);
	return found;
}

static void overlapping_ranges(struct inquiry *run)
{
	char *name = noted(NOTE_OVERLAP);

	if (name)
		warn(run, 1, name);
	free(name);
}

static void threadless_ranges(struct inquiry *run)
{
	char *name = noted(NOTE_LEFT_OUT);

	if (name)
		warn(run, 1, name);
	free(name);
}

static bool has_unpaired_range(const struct inquiry *run)
{
	(void)run;
	return has_note(NOTE_UNPAIRED);
}

static bool has_unnamed_benchmark(const struct inquiry *run)
{
	(void)run;
	return has_note(NOTE_UNNAMED_BENCHMARK);
}

static void uncounted_iterations(struct inquiry *run)
{
	char *name = escaped(run->result->uncounted_benchmark ?: "", "");

	if (run->result->uncounted_benchmark)
		warn(run, 1, DETAIL("the benchmark '%s'", name),
		     ": it was skipped or cut short, was measured only in part, is also marked by hand, or ran inside several different regions. Let it run to its end, with no other region of its name or around it, and with no prctl or trigger");
	else if (run->plan->rows.intervals && has_note(NOTE_ITERATIONS))
		warn(run, 1, "a benchmark in an interval",
		     ". For those, leave out -I or add --summary");
	free(name);
}

/* perf record dies of the same signal. */
static bool hides_killing(const struct inquiry *run)
{
	return run->plan->is_stat && (run->stats->state & PERFGATE_STATE_CHILD_KILLED);
}

/* perf's status says nothing of a process that it only attached to. */
static void dead_target(struct inquiry *run)
{
	const struct target *target = &run->plan->target;
	const char *ids = run->plan->opens_no_events ? NULL : target->ids;

	for (pid_t id; ids && (id = target_next_id(&ids));) {
		char *fate = NULL;

		for (size_t i = 0; !fate && i < PERFGATE_MAX_DEATHS; i++) {
			if ((pid_t)run->stats->deaths[i].pid == id)
				fate = target_fate((int)run->stats->deaths[i].status);
		}
		if (fate)
			warn(run, 1, DETAIL("process %d %s", id, fate),
			     "during the run, so the result ends there",
			     "Look for the cause in its own log");
		else if (run->result->wait_status && !stats_gated(run->stats) &&
			 target_has_ended(target, id))
			warn(run, 1,
			     DETAIL("%s %d ended",
				    target->kind == TARGET_THREADS ? "thread" : "process", id),
			     "before perf could attach to it, so nothing was measured",
			     "Attach to one that runs for longer, or have perfgate start it");
		free(fate);
	}
}

/* A program that is told to end may well do so in a region. */
static bool ended_by_itself(const struct inquiry *run)
{
	return stats_gated(run->stats) && !run->result->interrupted &&
	       !WIFSIGNALED(run->result->wait_status) &&
	       !(run->stats->state & PERFGATE_STATE_CHILD_KILLED);
}

static void out_of_order(struct inquiry *run)
{
	char *name;

	if (!run->stats->overtaken_regions)
		return;
	name = escaped(run->stats->overtaken_name[0] ? run->stats->overtaken_name : "(unreadable)",
		       "");
	warn(run, run->stats->overtaken_regions, name);
	free(name);
}

static void unpopped_region(struct inquiry *run)
{
	const struct left_open *left = &run->result->left_open;
	char *name;

	if (!left->names || !ended_by_itself(run) ||
	    !(run->options->by_region || run->options->regions.count ||
	      (run->stats->state & PERFGATE_STATE_OPENED_BY_NAMES)))
		return;
	name = escaped(left->name[0] ? left->name : "(unreadable)", "");
	warn(run, left->names, name,
	     left->names > 1 ?
		     DETAIL(" (%llu threads exited in a region)", (unsigned long long)left->names) :
		     "");
	free(name);
}

/* With an open start, a program's last call is meant to be an open. split-region has the cause of others. */
static void unclosed_region(struct inquiry *run)
{
	const struct left_open *left = &run->result->left_open;
	char *comm;

	if (!left->calls || !ended_by_itself(run) || run->stats->start == PERFGATE_START_OPEN ||
	    run->stats->split_processes)
		return;
	comm = escaped(left->comm, "");
	warn(run, left->calls, comm);
	free(comm);
}

/* Once a region has changed threads, some thread is left with a call that it never closes. */
static bool hands_regions_over(const struct inquiry *run)
{
	const struct rows *rows = run->result->rows;
	uint64_t unfinished = 0;

	/* A call is unfinished too if the run begins or ends in it. */
	if (!rows || !run->plan->target.workload || run->plan->target.ids ||
	    run->result->wait_status || run->stats->open_regions ||
	    (run->stats->scope != PERFGATE_SCOPE_PROCESS &&
	     run->stats->scope != PERFGATE_SCOPE_ALL))
		return false;
	for (size_t i = 0; i < rows->nr_shown; i++)
		unfinished += rows->shown[i]->path ? 0 : rows->shown[i]->part.sums.unfinished;
	return unfinished;
}

static bool has_only_unentered_spans(const struct inquiry *run)
{
	const struct rows *rows = run->result->rows;
	bool has_spans = false;

	for (size_t i = 0; rows && i < rows->nr_shown; i++) {
		if (rows->shown[i]->now.sums.self_ns)
			return false;
		has_spans |= rows->shown[i]->now.spans.calls;
	}
	return has_spans;
}

static bool has_stray_pop(const struct inquiry *run)
{
	return run->stats->state & PERFGATE_STATE_STRAY_POP;
}

/* Otherwise another warning has the cause. */
static bool nests_by_itself(const struct inquiry *run)
{
	return !sources_fight(run) && !run->stats->split_processes;
}

static bool has_off_cpu(const struct inquiry *run)
{
	return run->plan->off_cpu && stats_gated(run->stats);
}

/* A gate that was open throughout leaves nothing out. */
static bool has_ungated_time(const struct inquiry *run)
{
	return run->plan->counts_run_time && !run->result->wait_status &&
	       (run->stats->start == PERFGATE_START_CLOSED || run->stats->calls ||
		!stats_gated(run->stats));
}

static bool is_not_extrapolated(const struct inquiry *run)
{
	return !(run->stats->sampling_flags & PERFGATE_SAMPLING_EXTRAPOLATE);
}

static bool mixes_threads(const struct inquiry *run)
{
	return run->plan->mixes_threads && stats_gated(run->stats);
}

static void disarmed(struct inquiry *run)
{
	if (run->stats->state & PERFGATE_STATE_DISARMED)
		warn(run, 1, FIX_DISARMED);
}

static bool lacks_kernel_stacks(const struct inquiry *run)
{
	return run->plan->user_waits && !run->plan->in_userspace && stats_gated(run->stats);
}

/* With fewer rights still, the warning about stacks says this too. */
static bool lacks_wakers(const struct inquiry *run)
{
	return run->plan->options.waits && run->plan->in_userspace && !run->plan->user_waits &&
	       !run->plan->options.light_waits && stats_gated(run->stats) && !scheduler_trace();
}

static bool lacks_wait_stacks(const struct inquiry *run)
{
	return run->plan->user_waits && run->plan->in_userspace &&
	       !run->plan->options.light_waits && stats_gated(run->stats);
}

static bool has_unnamed_counters(const struct inquiry *run)
{
	return run->result->unnamed_counters;
}

static bool lacks_costs(const struct inquiry *run)
{
	return run->result->rows && run->result->rows->nr_shown && !run->result->rows->has_costs;
}

static void uncounted(struct inquiry *run)
{
	if (run->result->findings.why_no_counts)
		warn(run, 1, run->result->findings.why_no_counts);
}

/* With names alone nothing is missed. */
static void unheard_calls(struct inquiry *run)
{
	int error = run->result->findings.listener_error;

	if (error && stats_gated(run->stats) && run->options->gate_by != 1U << SOURCE_NAMES &&
	    (!(run->stats->state & PERFGATE_STATE_MET_NAMES) || run->options->from_main ||
	     run->stats->start == PERFGATE_START_OPEN))
		warn(run, 1, strerror(error), filter_advice(error));
}

static bool has_lost_tasks(const struct inquiry *run)
{
	return run->result->findings.lost_tasks;
}

static bool is_unreachable(const struct inquiry *run)
{
	return run->result->findings.unreachable;
}

static void unreadable_name(struct inquiry *run)
{
	unsigned long long times = run->stats->unreadable_names;

	/* A sample in the middle of a context switch cannot read memory, so a few are no fault. */
	if (times && times * UNREADABLE_SHARE >= run->stats->samples_kept)
		warn(run, times, DETAIL(" %llu time%s", times, plural(times)));
}

static void many_paths(struct inquiry *run)
{
	if (run->stats->crowded_paths)
		warn(run, run->stats->crowded_paths, "", "8,192");
}

static bool has_many_threads(const struct inquiry *run)
{
	return run->result->rows && run->result->rows->is_crowded;
}

#define ANY(field) .total = offsetof(struct perfgate_stats, field)

/*
 * A rule's judge raises its warning, with the details. Without one, it is raised if the rule's total is not
 * zero and its test holds, as far as it has either.
 */
struct rule {
	const char *id;
	size_t total;
	bool (*test)(const struct inquiry *run);
	void (*judge)(struct inquiry *run);
};

/* clang-format off */
static const struct rule rules[] = {
	{ "killed", .test = hides_killing },
	{ "dead-target", .judge = dead_target },
	{ "inlined", .judge = inlined_copies },
	{ "no-events", .judge = no_events },
	{ "uncounted", .judge = uncounted },
	{ "unheard-calls", .judge = unheard_calls },
	{ "lost-tasks", .test = has_lost_tasks },
	{ "unreachable-markers", .test = is_unreachable },
	{ "never-opened", .judge = never_opened },
	{ "idle-first-call", .judge = idle_first_call },
	{ "split-region", ANY(split_processes) },
	{ "handed-regions", .test = hands_regions_over },
	{ "unfollowed-threads", .judge = unfollowed_threads },
	{ "other-threads", .judge = other_threads },
	{ "detached-threads", .judge = detached_threads },
	{ "overlapping-regions", .judge = overlapping_regions },
	{ "two-sources", .test = sources_fight },
	{ "nested-regions", ANY(nested_regions), .test = nests_by_itself },
	{ "unknown-region", .judge = unknown_region },
	{ "names-and-calls", .test = names_mix },
	{ "stray-pop", .test = has_stray_pop },
	{ "misused-span", ANY(misused_spans) },
	{ "unentered-spans", .test = has_only_unentered_spans },
	{ "out-of-order", .judge = out_of_order },
	{ "unpopped-region", .judge = unpopped_region },
	{ "unclosed-region", .judge = unclosed_region },
	{ "replaced-tool", .judge = replaced_tool },
	{ "overlapping-ranges", .judge = overlapping_ranges },
	{ "unpaired-range", .test = has_unpaired_range },
	{ "threadless-ranges", .judge = threadless_ranges },
	{ "unnamed-benchmark", .test = has_unnamed_benchmark },
	{ "uncounted-iterations", .judge = uncounted_iterations },
	{ "deep-path", ANY(deep_paths) },
	{ "long-name", ANY(cut_names) },
	{ "unreadable-name", .judge = unreadable_name },
	{ "unlabelled", ANY(unlabelled_events) },
	{ "many-paths", .judge = many_paths },
	{ "many-threads", .test = has_many_threads },
	{ "untallied", ANY(untallied_calls) },
	{ "untallied-events", ANY(untallied_events) },
	{ "unnamed-counter", .test = has_unnamed_counters },
	{ "overhead-unknown", .test = lacks_costs },
	{ "no-wait-stacks", .test = lacks_wait_stacks },
	{ "no-wakers", .test = lacks_wakers },
	{ "user-stacks-only", .test = lacks_kernel_stacks },
	{ "abandoned-function", ANY(abandoned_functions) },
	{ "unended-pair", ANY(unended_pairs) },
	{ "short-regions", .judge = short_regions },
	{ "ungated-cpu-wide", ANY(ungated_cpu_wide) },
	{ "ungated-bpf", ANY(ungated_bpf) },
	{ "ungated-foreign", ANY(ungated_foreign) },
	{ "ungated-limit", ANY(ungated_limit) },
	{ "ungated-group", ANY(ungated_group) },
	{ "ungated-off-cpu", .test = has_off_cpu },
	{ "ungated-time", .test = has_ungated_time },
	{ "lost-sideband", ANY(sideband_events) },
	{ "multiplexed", ANY(multiplexed_samples), .test = is_not_extrapolated },
	{ "unscaled", ANY(unscaled_samples) },
	{ "unfiltered", ANY(unfiltered_events) },
	{ "unsplit", ANY(unsplit_events) },
	{ "timings-across-threads", .test = mixes_threads },
	{ "lost-regions", ANY(lost_regions) },
	{ "late-moves", .judge = late_moves },
	{ "unheard-hits", ANY(unheard_hits) },
	{ "old-tasks", .judge = old_tasks },
	{ "untimed-cgroup", ANY(untimed_cgroup_events) },
	{ "missed", ANY(missed) },
	{ "disarmed", .judge = disarmed },
};
/* clang-format on */

static void apply(const struct rule *rule, struct inquiry *run)
{
	unsigned long long total = rule->total ? stats_total_at(run->stats, rule->total) : 1;

	run->id = rule->id;
	if (rule->judge)
		rule->judge(run);
	else if (total && (!rule->test || rule->test(run)))
		warning_raise(&run->list, rule->id, total);
}

struct warning *warnings_find(const struct plan *plan, const struct result *result)
{
	struct inquiry run = { plan, &plan->options, result, .stats = &result->stats };

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		apply(&rules[i], &run);
	return run.list;
}
