// SPDX-License-Identifier: MIT
/* Judges a finished run. Each warning is an entry in the table at the end, and names its fix. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "launch/filter.h"
#include "perf/ask.h"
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
#include "util/escape.h"
#include "util/util.h"

#define MILLISECOND 1000000ULL

/* Less than these is ordinary start-up, a housekeeping thread, or one slow call. */
#define MUCH_BEFORE_FIRST_CALL (100 * MILLISECOND)
#define MUCH_ASTRAY (MILLISECOND / 2)
#define MANY_REGIONS 100

/* One part in so many of the measured time. A task that never marks may just be keeping house. */
#define BYSTANDERS_SHARE 4
#define WORKERS_SHARE 10
#define UNREADABLE_SHARE 100

/* Even an empty region is open for up to three times as long as its switching takes. */
#define SHORT_REGION_RATIO 4

#define FIX_UNPOPPED \
	"so all the later work counts for it. Look in it, and in the regions inside, for a return, an exception or an exit that skips a pop"

/* A run that is being judged. */
struct inquiry {
	const struct plan *plan;
	const struct gate_options *options;
	const struct result *result;
	const struct perfgate_stats *stats;
	const char *id; /* of the rule in hand */
	struct warning **end; /* of the list so far */
	bool left_tasks_out; /* unfollowed-threads has been raised */
};

static void PRINTF(2, 3) warn(struct inquiry *run, const char *format, ...)
{
	struct warning *warning = allocated(calloc(1, sizeof(*warning)));
	va_list args;

	warning->id = run->id;
	va_start(args, format);
	if (vasprintf(&warning->message, format, args) < 0)
		die("out of memory");
	va_end(args);
	*run->end = warning;
	run->end = &warning->next;
}

static void inlined_copies(struct inquiry *run)
{
	const struct trigger_notes *notes = &run->result->triggers;

	for (size_t i = 0; i < notes->inlined_count; i++)
		warn(run,
		     "'%s' is also inlined in %zu place%s, where it runs without opening the gate. " FIX_INLINED,
		     notes->inlined[i].name, notes->inlined[i].places,
		     plural(notes->inlined[i].places));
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
		warn(run,
		     "no perf event was opened on another process, so nothing was gated. Use a profiler that is built on perf events");
	else
		warn(run,
		     "'%s' opened no perf event on another process, so nothing was gated. If it starts the real profiler, add --descendants",
		     plan->command.list[0]);
}

static const char *how_to_open(const struct inquiry *run)
{
	const struct gate_options *options = run->options;

	if (options->regions.count &&
	    (run->stats->calls || (run->stats->config_flags & PERFGATE_CONFIG_IGNORE_NAMES)))
		return "The region ran, but calls, triggers or --gate-by kept the gate closed there: use --gate-by=names";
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
	return "Call prctl(PR_TASK_PERF_EVENTS_ENABLE) where the region begins";
}

static void never_opened(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;

	/* With a region that was never seen, unknown-region says more. */
	if (!stats_gated(stats) || (stats->state & PERFGATE_STATE_OPENED) ||
	    (run->result->findings.listener_error && !(stats->state & PERFGATE_STATE_MET_NAMES)) ||
	    (stats->selected && !stats->selected_seen))
		return;
	warn(run, "the gate never opened, so nothing was measured%s. %s%s%s",
	     stats->switched_events ?
		     " (any advice from perf about the NMI watchdog does not apply)" :
		     "",
	     how_to_open(run), stats->start == PERFGATE_START_CLOSED ? ", or use --start=open" : "",
	     stats->scope == PERFGATE_SCOPE_ALL && !run->options->any_process ?
		     ". If a program that perfgate did not start makes the calls, add --any-process" :
		     "");
}

static void idle_first_call(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;

	if (!(stats->state & PERFGATE_STATE_IDLE_FIRST_CALL) ||
	    stats->before_first_call_ns < MUCH_BEFORE_FIRST_CALL)
		return;
	warn(run, "the program ran for %.0f ms before its first call, which %s",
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

static void unfollowed_threads(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;
	unsigned long long apart = stats->unfollowed_ns + stats->detached_ns;
	bool team = stats->scope == PERFGATE_SCOPE_TEAM;

	if (team && is_much(stats->unfollowed_ns, BYSTANDERS_SHARE, stats))
		warn(run,
		     "threads or processes that ran for %.1f ms during a region were left out, since the thread that opened the gate had not made them. To include them use --scope=process, or for processes --scope=all; if that is intended, --scope=thread",
		     milliseconds(stats->unfollowed_ns));
	/* Go hands work to any thread, so that even a little of it outside the team is a loss. */
	else if (team && stats->beside_ns && !stats->split_processes &&
		 target_is_go(&run->plan->target))
		warn(run,
		     "Go runs goroutines on any thread, and threads outside the team ran during a region. Use --scope=process; for a goroutine that is locked to its thread, --scope=thread");
	else if (stats->scope == PERFGATE_SCOPE_PROCESS && !run->options->scope_given &&
		 is_much(apart, BYSTANDERS_SHARE, stats))
		warn(run,
		     "other processes of the program ran for %.1f ms on the other side of the gate, since a marker moves it for its own process alone. To take them along use --scope=team or --scope=all; if that is intended, --scope=process",
		     milliseconds(apart));
	else
		return;
	run->left_tasks_out = true;
}

static void detached_threads(struct inquiry *run)
{
	const struct perfgate_stats *stats = run->stats;

	if (stats->scope == PERFGATE_SCOPE_TEAM && !run->left_tasks_out &&
	    !stats->split_processes && is_much(stats->detached_ns, WORKERS_SHARE, stats))
		warn(run,
		     "threads or processes ran for %.1f ms on the other side of the gate during another's region, since a task stops following its maker once it has moved the gate itself. Mark every region in the same way, or use --scope=process, or for processes --scope=all; if that is intended, --scope=thread",
		     milliseconds(stats->detached_ns));
}

static void overlapping_regions(struct inquiry *run)
{
	if (is_much(run->stats->cut_off_ns, WORKERS_SHARE, run->stats))
		warn(run,
		     "threads ran for %.1f ms of their own regions after another thread had closed the gate that they share. To give each its own, use --scope=team",
		     milliseconds(run->stats->cut_off_ns));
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
		warn(run,
		     "the regions are so short (%.1f us on average) that much of what clocks and hardware counters measure is the %s. Bracket more work at once%s, or sample with perfgate record",
		     1000 * milliseconds(stats->awake_open_ns / stats->regions),
		     probed ? "probes" : "calls", probed ? ", as by naming the caller" : "");
}

static void late_moves(struct inquiry *run)
{
	if (run->stats->late_moves && !run->stats->lost_regions &&
	    run->result->triggers.late_trigger)
		warn(run,
		     "counts of kernel work are not exact: after a trigger such as %s, counters are switched only when the task leaves the kernel. Use perfgate record, or trigger on a syscalls:sys_exit event",
		     run->result->triggers.late_trigger);
}

static void old_tasks(struct inquiry *run)
{
	if (run->stats->old_tasks)
		warn(run,
		     "the target is older than the module, so its earlier calls are unknown, its gate started %s, and a thread that marked earlier has no names. Restart it, or load the module at boot",
		     start_name(run->stats->start));
}

static const char *how_to_find_region(const struct inquiry *run, const char *name)
{
	const struct gate_options *options = run->options;

	if (strstr(name, " > "))
		return "--region takes one name, and not a path";
	if (options->triggers.functions.count && !options->by_region)
		return "A --function is a region only under --by-region; elsewhere it needs no --region";
	if (run->stats->calls && !options->gate_by)
		return "If calls or triggers kept the gate closed there, use --gate-by=names. Otherwise check its spelling";
	if (run->stats->scope == PERFGATE_SCOPE_ALL && !options->any_process)
		return "If it is in a program that perfgate did not start, add --any-process. Otherwise check its spelling";
	return "Check its spelling; perfgate record --by-region and perfgate report list the names that have samples";
}

static void unknown_region(struct inquiry *run)
{
	for (size_t i = 0; i < run->options->regions.count && stats_gated(run->stats); i++) {
		char *name = escaped(run->options->regions.list[i], "");

		if (!(run->stats->selected_seen & 1U << i))
			warn(run, "nothing was measured in a region named '%s'. %s", name,
			     how_to_find_region(run, name));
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
				warn(run,
				     "--markers took the place of the tool in %s, which did not run. To keep that tool, give --markers a list without %s; otherwise unset the variable",
				     *each,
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
		warn(run,
		     "ranges such as '%s' do not nest with the regions around or inside them. One that outlasts the one around it goes on as a second call, on a shorter path. End ranges in the reverse order, or choose one family with --markers=LIST",
		     name);
	free(name);
}

static void threadless_ranges(struct inquiry *run)
{
	char *name = noted(NOTE_LEFT_OUT);

	if (name)
		warn(run,
		     "ranges that need not begin and end in order on one thread, such as those of %s, were left out. Their work counts for the regions around it. To see them, mark them with the calls that push and pop",
		     name);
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
		warn(run,
		     "the calls of the benchmark '%s' are stretches of its timed loop, and not iterations: it was skipped or cut short, was measured only in part, is also marked by hand, or has rows on several paths. Let it run to its end, with no other region of its name or around it, and with the gate left to names",
		     name);
	else if (run->plan->rows.intervals && has_note(NOTE_ITERATIONS))
		warn(run,
		     "in an interval, the calls of a benchmark are stretches of its timed loop, and not iterations. For those, leave out -I or add --summary");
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
			warn(run,
			     "process %d %s during the run, so the result ends there. Look for the cause in its own log",
			     id, fate);
		else if (run->result->wait_status && !stats_gated(run->stats) &&
			 target_has_ended(target, id))
			warn(run,
			     "%s %d ended before perf could attach to it, so nothing was measured. Attach to one that runs for longer, or have perfgate start it",
			     target->kind == TARGET_THREADS ? "thread" : "process", id);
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

static void unpopped_region(struct inquiry *run)
{
	const struct left_open *left = &run->result->left_open;
	char *name;

	if (!left->names || !ended_by_itself(run) ||
	    !(run->options->by_region || run->options->regions.count ||
	      (run->stats->state & PERFGATE_STATE_OPENED_BY_NAMES)))
		return;
	name = escaped(left->name[0] ? left->name : "(unreadable)", "");
	if (left->names == 1)
		warn(run, "the region '%s' was still open when its thread exited, " FIX_UNPOPPED,
		     name);
	else
		warn(run,
		     "regions such as '%s' were still open when %llu threads exited, " FIX_UNPOPPED,
		     name, (unsigned long long)left->names);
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
	warn(run,
	     "%llu thread%s of '%s' opened the gate and exited without closing it, so all the later work was measured too. Have each thread that opens the gate close it; for one gate that any thread can close, use --scope=process",
	     (unsigned long long)left->calls, plural(left->calls), comm);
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
		unfinished += rows->shown[i]->path ? 0 : rows->shown[i]->span.sums.unfinished;
	return unfinished;
}

static bool has_stray_pop(const struct inquiry *run)
{
	return run->stats->state & PERFGATE_STATE_STRAY_POP;
}

/* A sample in the middle of a context switch cannot read memory, so a few are no fault. */
static bool is_often_unreadable(const struct inquiry *run)
{
	return run->stats->unreadable_names * UNREADABLE_SHARE >= run->stats->samples_kept;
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

static bool was_disarmed(const struct inquiry *run)
{
	return run->stats->state & PERFGATE_STATE_DISARMED;
}

static bool lacks_kernel_stacks(const struct inquiry *run)
{
	return run->plan->user_waits && !run->plan->in_userspace && stats_gated(run->stats);
}

static bool lacks_wait_stacks(const struct inquiry *run)
{
	return run->plan->user_waits && run->plan->in_userspace && stats_gated(run->stats);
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
		warn(run, "the events are shown as not counted, since %s; or use the module",
		     run->result->findings.why_no_counts);
}

/* With names alone nothing is missed. */
static void unheard_calls(struct inquiry *run)
{
	int error = run->result->findings.listener_error;

	if (error && stats_gated(run->stats) && run->options->gate_by != 1U << SOURCE_NAMES &&
	    (!(run->stats->state & PERFGATE_STATE_MET_NAMES) || run->options->from_main ||
	     run->stats->start == PERFGATE_START_OPEN))
		warn(run, "the two prctls were not heard, since seccomp refuses a listener: %s. %s",
		     strerror(error), filter_advice(error));
}

static bool has_lost_tasks(const struct inquiry *run)
{
	return run->result->findings.lost_tasks;
}

static bool is_unreachable(const struct inquiry *run)
{
	return run->result->findings.unreachable;
}

#define ANY(field) .total = offsetof(struct perfgate_stats, field)

/*
 * A rule has a judge that words its own warning, or else a message. That is raised if the rule's total
 * is not zero and its test holds, as far as it has either. {n} stands for the total, and {s} for its plural.
 */
struct rule {
	const char *id; /* never changes: scripts match on it */
	const char *message;
	size_t total;
	bool (*test)(const struct inquiry *run);
	void (*judge)(struct inquiry *run);
};

/* clang-format off */
static const struct rule rules[] = {
	{ "killed",
	  "a signal killed the program, so the counts cover only part of its work, and perf stat's exit status does not show that. Remove the cause and run it again",
	  .test = hides_killing },
	{ "dead-target", .judge = dead_target },
	{ "inlined", .judge = inlined_copies },
	{ "no-events", .judge = no_events },
	{ "uncounted", .judge = uncounted },
	{ "unheard-calls", .judge = unheard_calls },
	{ "lost-tasks",
	  "some records of forks, exits and context switches found no room, so threads may have been missed, and waits too. Raise ulimit -l, leave perfgate a free CPU, or use the module",
	  .test = has_lost_tasks },
	{ "unreachable-markers",
	  "the named regions of a process were not heard, since it has no recorder, and perfgate may not read its memory. Build it for 64 bits with today's <perfgate/region.h>, and leave PERFGATE_RECORDER in its environment; or allow process_vm_readv, which takes kernel.yama.ptrace_scope of 1 or less, and in older containers --cap-add SYS_PTRACE",
	  .test = is_unreachable },
	{ "never-opened", .judge = never_opened },
	{ "idle-first-call", .judge = idle_first_call },
	{ "split-region",
	  "one thread or process closed a region that another had opened, and that one's gate stayed open. If a region moves between threads, as goroutines and async tasks do, use --scope=process",
	  ANY(split_processes) },
	{ "handed-regions",
	  "one thread opened a region and another closed it. A call is timed on one thread, so the calls and times of (unnamed) are wrong; counters and samples are right. The regions' number and time are in the closing line, and are regions and open_ns in --gate-report. For percentiles keep each region on its thread, as Go's runtime.LockOSThread() does",
	  .test = hands_regions_over },
	{ "unfollowed-threads", .judge = unfollowed_threads },
	{ "detached-threads", .judge = detached_threads },
	{ "overlapping-regions", .judge = overlapping_regions },
	{ "two-sources",
	  "the program's own calls moved the gate as well as the triggers, so the result is a mix of both. Choose one with --gate-by=triggers or --gate-by=calls; if that is intended, --gate-by=calls,triggers",
	  .test = sources_fight },
	{ "nested-regions",
	  "{n} region{s} began inside another, and an inner close also ends the outer region, so the rest of that was not measured. Keep only the outer pair, or name the outer function with --function and --gate-by=triggers",
	  ANY(nested_regions), .test = nests_by_itself },
	{ "unknown-region", .judge = unknown_region },
	{ "names-and-calls",
	  "named regions opened the gate only until a call or a trigger set it, so the result has the earlier ones whole, and of the later ones just what those bracket. Choose with --gate-by=calls,triggers or --gate-by=names; if that is intended, --gate-by=calls,triggers,names",
	  .test = names_mix },
	{ "stray-pop",
	  "a thread popped a region with nothing pushed, so an earlier pop may have ended the wrong one. Give each perfgate_region_pop() its push, or use PERFGATE_REGION()",
	  .test = has_stray_pop },
	{ "unpopped-region", .judge = unpopped_region },
	{ "unclosed-region", .judge = unclosed_region },
	{ "replaced-tool", .judge = replaced_tool },
	{ "overlapping-ranges", .judge = overlapping_ranges },
	{ "unpaired-range",
	  "a range was ended on a thread that had not begun it, and that end was ignored. If another thread had, its later work counts for that range. End each range on its own thread, or leave its family out of --markers=LIST",
	  .test = has_unpaired_range },
	{ "threadless-ranges", .judge = threadless_ranges },
	{ "unnamed-benchmark",
	  "the names of benchmarks could not be read from this build of Google Benchmark, so they share the row (benchmark). Run one at a time with --benchmark_filter, or mark their loops with <perfgate/iterations.h>",
	  .test = has_unnamed_benchmark },
	{ "uncounted-iterations", .judge = uncounted_iterations },
	{ "deep-path",
	  "regions were nested more than 32 deep, and the deeper work counts for the 32nd level. Mark fewer levels",
	  ANY(deep_paths) },
	{ "long-name",
	  "a region's name was cut to 127 bytes, so names that begin alike are one region. Use shorter names",
	  ANY(cut_names) },
	{ "unreadable-name",
	  "a region's name could not be read {n} time{s}, so that work is under (unreadable), or was left out by --region. Keep each name readable until its pop. Other causes: wakeups from another process; a program that only root may profile; with --any-process, one that slept in a region at the start; a follower of a thread whose path changes too fast",
	  ANY(unreadable_names), .test = is_often_unreadable },
	{ "unlabelled",
	  "some samples had no room for a label. Use perfgate record, or have the profiler ask for PERF_SAMPLE_RAW, as perf's -R does",
	  ANY(unlabelled_events) },
	{ "many-paths",
	  "paths past the first 8,192 share the row (other). Leave ids and numbers out of names",
	  ANY(crowded_paths) },
	{ "untallied",
	  "some calls found no memory, so their rows are too low and those around them too high. Use fewer paths or threads, leave out --per-thread, or with the module, raise its max_tally_bytes",
	  ANY(untallied_calls) },
	{ "untallied-events",
	  "some events are in no row. Rows have at most 64 counters: count fewer at once. For another user's program, put sudo first: sudo perfgate ...",
	  ANY(untallied_events) },
	{ "unnamed-counter",
	  "perf did not name some events in a trial run, so their columns show the kernel's type:config. Choose events with -e",
	  .test = has_unnamed_counters },
	{ "overhead-unknown",
	  "the trial run that measures the cost of boundaries failed, so no row is marked for it. Check that perf stat works on a program, and for --function that the kernel has the uprobe PMU",
	  .test = lacks_costs },
	{ "no-wait-stacks",
	  "the waits have their regions and lengths, but no stacks. Those need the module, CAP_PERFMON, or: sysctl kernel.perf_event_paranoid=1",
	  .test = lacks_wait_stacks },
	{ "user-stacks-only",
	  "the waits have their lengths and the program's own stacks, but not their part in the kernel. That needs CAP_PERFMON, or: sysctl kernel.perf_event_paranoid=1",
	  .test = lacks_kernel_stacks },
	{ "abandoned-function",
	  "a function named in --function was left {n} time{s} by a jump that perfgate cannot see, such as setcontext or __builtin_longjmp, so the gate stayed open after it. Name a function that returns, such as the one that the jump leads to",
	  ANY(abandoned_functions) },
	{ "unended-pair",
	  "{n} region{s} of --usdt ended without the closing probe, as when a statement fails or pairs do not nest. Each counts as unfinished, up to the jump or the probe that showed it to be over. If another probe ends it, add that: --usdt NAME=OPEN,CLOSE,OTHER",
	  ANY(unended_pairs) },
	{ "short-regions", .judge = short_regions },
	{ "ungated-cpu-wide",
	  "{n} event{s} ignored the gate: CPU-wide counters and traces can be gated only as a whole. Use --scope=all",
	  ANY(ungated_cpu_wide) },
	{ "ungated-bpf",
	  "{n} event{s} ignored the gate: an attached BPF program runs whatever the gate says. Use events without one",
	  ANY(ungated_bpf) },
	{ "ungated-foreign",
	  "{n} event{s} ignored the gate: the profiler changed its user. Put sudo first: sudo perfgate ...",
	  ANY(ungated_foreign) },
	{ "ungated-limit",
	  "{n} event{s} ignored the gate: a limit was reached. Use fewer events, or raise the module's max_events",
	  ANY(ungated_limit) },
	{ "ungated-group",
	  "{n} event{s} ignored the gate: a group can only join whole, and one could not. Open its events ungrouped",
	  ANY(ungated_group) },
	{ "ungated-off-cpu",
	  "--off-cpu measures in BPF, outside the gate, so offcpu-time covers the whole run. For the waits of regions, weighed by their length, use perfgate record --waits",
	  .test = has_off_cpu },
	{ "ungated-time",
	  "perf measures duration_time, user_time and system_time by itself, so they and the metrics made from them cover the whole run. For the regions, count task-clock, or cycles:u and cycles:k; their wall time is then in the closing line, and is open_ns in --gate-report",
	  .test = has_ungated_time },
	{ "lost-sideband",
	  "mmap and comm records were lost while the gate was closed, so symbols may not resolve. Give perf record '-e dummy' before its other events",
	  ANY(sideband_events) },
	{ "multiplexed",
	  "there were more events than hardware counters, so each was sampled for part of the time and its total is too low. Use perfgate record --extrapolate, or fewer events",
	  ANY(multiplexed_samples), .test = is_not_extrapolated },
	{ "unscaled",
	  "{n} sample{s} could not be extrapolated. Leave out --no-period, and sample at most 64 hardware events",
	  ANY(unscaled_samples) },
	{ "unfiltered",
	  "--by-region, --context, --split-contexts and --extrapolate had no effect on events that are gated by disabling them. Leave out :S, BPF filters and -c 1, and with precise events -b and --no-timestamp",
	  ANY(unfiltered_events) },
	{ "unsplit",
	  "some events were not split, and keep the samples of all contexts. Name each event with -e",
	  ANY(unsplit_events) },
	{ "timings-across-threads", "this perf works out periods from the recorded counts without telling threads apart, so its totals are wrong if the program had several. Use a newer perf (upstream's 6.13 or later), -a, --no-inherit or --extrapolate",
	  .test = mixes_threads },
	{ "lost-regions",
	  "the counts are too low: counters are switched only when a task leaves the kernel, and {n} region{s} had ended by then. Use perfgate record, which is exact there",
	  ANY(lost_regions) },
	{ "late-moves", .judge = late_moves },
	{ "unheard-hits",
	  "{n} trigger hit{s} came on an idle CPU or, for counters, in a kernel thread, and moved nothing. Trigger on events that the target's own tasks hit",
	  ANY(unheard_hits) },
	{ "old-tasks", .judge = old_tasks },
	{ "untimed-cgroup",
	  "the kernel kept no time for a cgroup whose counters the gate enabled, so perf may show them as not counted, or scale them wrongly. Use perfgate stat, or keep another event on a cgroup enabled on each CPU: perf stat -a -e dummy -G /",
	  ANY(untimed_cgroup_events) },
	{ "missed",
	  "the module missed {n} change{s} (a call, a new task or a counter's move to another CPU), so the result may be wrong. Run again, with more free memory and without other kprobe tools or CPU hotplug",
	  ANY(missed) },
	{ "disarmed",
	  "the kernel's probes were disarmed during the run, so calls may have gone unseen. " FIX_DISARMED,
	  .test = was_disarmed },
};
/* clang-format on */

static char *filled_in(const char *message, unsigned long long total)
{
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	while (*message) {
		if (starts_with(message, "{n}"))
			fprintf(out, "%llu", total);
		else if (starts_with(message, "{s}"))
			fputs(plural(total), out);
		else
			fputc(*message, out);
		message += *message == '{' ? strlen("{n}") : 1;
	}
	if (fclose(out))
		die("out of memory");
	return text;
}

static void apply(const struct rule *rule, struct inquiry *run)
{
	unsigned long long total = rule->total ? stats_total_at(run->stats, rule->total) : 1;

	run->id = rule->id;
	if (rule->judge) {
		rule->judge(run);
	} else if (total && (!rule->test || rule->test(run))) {
		char *message = filled_in(rule->message, total);

		warn(run, "%s", message);
		free(message);
	}
}

struct warning *warnings_find(const struct plan *plan, const struct result *result)
{
	struct warning *list = NULL;
	struct inquiry run = { plan, &plan->options, result, &result->stats, .end = &list };

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		apply(&rules[i], &run);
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
