// SPDX-License-Identifier: MIT
/* Every warning: what happened, what that does to the result, and the fix, in the words of perf's users. */
#include "util/util.h"
#include "warning/table.h"

/* clang-format off */
static const struct warning_kind kinds[] = {
	/* The program and the profiler */
	{ "killed", SPOILS,
	  "a signal killed the program, so the counts cover only part of its work, and perf stat's exit status does not show that. Remove the cause and run it again" },
	{ "dead-target", SPOILS,
	  "{1} {2}. {3}" },
	{ "no-events", SPOILS,
	  "{1} opened no perf event on another process, so there was nothing to enable or disable. {2}" },
	{ "old-tasks", SPOILS,
	  "the target is older than the module, so its earlier prctls are unknown, its events started {1}, and a thread that entered a region earlier has no region names. Restart it, or load the module at boot" },
	{ "missed", SPOILS,
	  "the module missed {n} change{s} (a prctl, a new task or a counter's move to another CPU), so the result may be wrong. Run again, with more free memory and without other kprobe tools or CPU hotplug" },
	{ "disarmed", SPOILS,
	  "the kernel's kprobes were disarmed during the run, so prctls may have gone unseen. {1}" },

	/* Without the module */
	{ "uncounted", SPOILS,
	  "the events are shown as not counted, since {1}; or use the module" },
	{ "unheard-calls", SPOILS,
	  "the prctls that enable and disable events had no effect, since seccomp refuses a listener to intercept them: {1}. {2}" },
	{ "lost-tasks", SPOILS,
	  "the kernel dropped some records of forks, exits and context switches, so threads and waits may be missing. Raise ulimit -l, leave perfgate a free CPU, or use the module" },
	{ "unreachable-markers", SPOILS,
	  "the named regions of a process were missed, since it does not record them itself, and perfgate may not read its memory. Build it for 64 bits with the current <perfgate/region.h>, and leave PERFGATE_RECORDER in its environment; or allow process_vm_readv, which takes kernel.yama.ptrace_scope of 1 or less, and in older containers --cap-add SYS_PTRACE" },
	{ "no-wait-stacks", HARMLESS,
	  "the waits have their regions and lengths, but no stacks and no wakers. Both come with the module, or as root. Stacks alone need CAP_PERFMON, or: sysctl kernel.perf_event_paranoid=1" },
	{ "no-wakers", HARMLESS,
	  "the waits do not say who ended them. That needs the module; or the right to read a mounted /sys/kernel/tracing, with CAP_PERFMON or: sysctl kernel.perf_event_paranoid=-1" },

	/* When events are enabled */
	{ "never-opened", SPOILS,
	  "the gate never opened: no region enabled the events, so nothing was measured{1}. {2}{3}" },
	{ "idle-first-call", SPOILS,
	  "the program ran for {n} ms before its first prctl, which {1}" },
	{ "nested-regions", SPOILS,
	  "{n} region{s} began inside another. Enabling and disabling do not nest, so the inner disable also ended the outer region, and the rest of that was not measured. Keep only the outer pair, or name the outer function with --function and --gate-by=triggers" },
	{ "unclosed-region", SPOILS,
	  "{n} thread{s} of '{1}' enabled the events and exited without disabling them, so all the later work was measured too. Disable them on the thread that enabled them; to let any thread do it, use --scope=process" },
	{ "two-sources", SPOILS,
	  "both the program's own prctls and triggers such as --function enabled or disabled the events, so the result is a mix of both. Choose one with --gate-by=triggers or --gate-by=calls; if that is intended, --gate-by=calls,triggers" },
	{ "names-and-calls", SPOILS,
	  "named regions enabled the events only until the first prctl or trigger, so the result has the earlier regions whole, and of the later ones only what lay between an enable and a disable. Choose with --gate-by=calls,triggers or --gate-by=names; if that is intended, --gate-by=calls,triggers,names" },
	{ "short-regions", SPOILS,
	  "the regions are so short ({1} us on average) that much of what clocks and hardware counters measure is the cost of the {2}. Put more work in each region{3}, or sample with perfgate record" },

	/* Threads */
	{ "split-region", SPOILS,
	  "one thread or process enabled its events and another disabled its own, so the first one's stayed enabled. If a region moves between threads, as goroutines and async tasks do, use --scope=process" },
	{ "handed-regions", SPOILS,
	  "one thread began a region and another ended it. A region is timed on one thread, so the calls and times of (unnamed) are wrong; counters and samples are right. The regions' number and time are in perfgate's summary line, and are regions and open_ns in --gate-report. For percentiles keep each region on its thread, as Go's runtime.LockOSThread() does" },
	{ "unfollowed-threads", SPOILS,
	  "{1} ran during a region and were not measured in it, since {2}. {3}" },
	{ "other-threads", HARMLESS,
	  "threads with no markers had {1} while a region was open. No region is known to have caused that work, so it {2}. To charge a pool's job to its request, call perfgate_span_enter() in the job, or perfgate_span_carry() for a plain region, which is perfgate.carry() in Python and Handle in Rust (docs/spans.md); to charge a pool to its creator, use --scope=team" },
	{ "detached-threads", SPOILS,
	  "threads or processes ran for {1} ms with their events enabled while their parent's were disabled, or the reverse, since a task stops following its parent once it has enabled or disabled them itself. Mark every region in the same way, or use --scope=process, or for processes --scope=all; if that is intended, --scope=thread" },
	{ "overlapping-regions", SPOILS,
	  "threads ran unmeasured for {1} ms of their own regions, after another thread had disabled the events for the whole process. To let each thread decide for itself, use --scope=team" },

	/* Named regions. A report gives the number of samples as the first detail */
	{ "unknown-region", SPOILS,
	  "nothing was measured in a region named '{1}'. {2}" },
	{ "stray-pop", SPOILS,
	  "a thread popped a region with nothing pushed, so an earlier pop may have ended the wrong one. Give each perfgate_region_pop() its push, or use PERFGATE_REGION()" },
	{ "unpopped-region", SPOILS,
	  "the region '{1}' was still open when its thread exited{2}, so all the later work counts for it. Look in it, and in the regions inside, for a return, an exception or an exit that skips a pop" },
	{ "misused-span", SPOILS,
	  "a span was ended twice, used after it was freed or before it began, or left out of order. Its own row may be wrong. Give each perfgate_span_enter() its leave on the same thread, with every region pushed since popped, and each begin one end" },
	{ "unentered-spans", HARMLESS,
	  "spans began and ended, but no thread entered any, so they have durations and no samples or counts. Put perfgate_span_enter() and perfgate_span_leave() around their work" },
	{ "out-of-order", SPOILS,
	  "the region '{1}' ended after the one around it, as happens under coroutines and fibers, so their costs are mixed up. Make each region that lasts across a switch a span: perfgate::async_region in C++20, or perfgate_span_begin()" },
	{ "deep-path", SPOILS,
	  "regions were nested more than 32 deep, or a span under more than 800 bytes of names{1}, and the deeper work counts for the last level that had room. Mark fewer levels" },
	{ "long-name", SPOILS,
	  "a region's name was cut to 127 bytes{1}, so names that begin alike are one region. Use shorter names" },
	{ "unreadable-name", SPOILS,
	  "a region's name could not be read{1}, so that work is under (unreadable), or was left out by --region. Keep each name readable until its pop. Other causes: wakeups from another process; a program that only root may profile; with --any-process, one that slept in a region at the start; a worker whose parent thread changes regions very fast" },
	{ "unlabelled", SPOILS,
	  "some samples do not say which region they were in{1}, and count for none. The region is stored in a sample's raw data: use perfgate record, or have the profiler ask for PERF_SAMPLE_RAW, as perf's -R does" },
	{ "many-paths", SPOILS,
	  "there were too many different region paths{1}, and those past the first {2} share the row (other). Leave ids and numbers out of names, or pick a part with --region" },

	/* Statistics by region */
	{ "many-threads", HARMLESS,
	  "the table had 131,072 rows, so later threads are added up as (other threads), with the id 0. Leave out --per-thread, or use fewer region names" },
	{ "untallied", SPOILS,
	  "memory for the statistics by region ran out, so some regions' figures are too low, and those of the regions around them too high. Use fewer region names or threads, leave out --per-thread, or with the module, raise its max_tally_bytes" },
	{ "untallied-events", SPOILS,
	  "some events are missing from the table by region, which has at most 64: count fewer at once. For another user's program, put sudo first: sudo perfgate ..." },
	{ "unnamed-counter", HARMLESS,
	  "perfgate could not learn perf's names for some events, so their columns show the kernel's type:config. Choose events with -e" },
	{ "overhead-unknown", HARMLESS,
	  "the calibration run that measures the cost of entering and leaving a region failed, so no figure is marked for overhead. Check that perf stat works on a program, and for --function that the kernel has the uprobe PMU" },
	{ "user-stacks-only", HARMLESS,
	  "the waits have their lengths and the program's own stacks, but not their part in the kernel. That needs CAP_PERFMON, or: sysctl kernel.perf_event_paranoid=1" },

	/* Other tools' markers */
	{ "replaced-tool", SPOILS,
	  "--markers took the place of the tool in {1}, which did not run. To keep that tool, give --markers a list without {2}; otherwise unset the variable" },
	{ "overlapping-ranges", SPOILS,
	  "ranges such as '{1}' do not nest with the regions around or inside them. One that outlasts the one around it goes on as a second call, outside that. End ranges in the reverse order, or choose one API with --markers=LIST" },
	{ "unpaired-range", SPOILS,
	  "a range was ended on a thread that had not begun it, and that end was ignored. If another thread had, its later work counts for that range. End each range on its own thread, or leave its API out of --markers=LIST" },
	{ "threadless-ranges", SPOILS,
	  "ranges that need not begin and end in order on one thread, such as those of {1}, were left out. Their work counts for the regions around it. To see them, mark them with the functions that push and pop" },
	{ "unnamed-benchmark", SPOILS,
	  "the names of benchmarks could not be read from this build of Google Benchmark, so they share the row (benchmark). Run one at a time with --benchmark_filter, or mark their loops with <perfgate/iterations.h>" },
	{ "uncounted-iterations", SPOILS,
	  "the calls of {1} are stretches of its timed loop, and not iterations{2}" },

	/* Triggers */
	{ "inlined", SPOILS,
	  "'{1}' is also inlined in {n} place{s}, where it is not measured. {2}" },
	{ "abandoned-function", SPOILS,
	  "a function named in --function was left {n} time{s} by a jump that perfgate cannot see, such as setcontext or __builtin_longjmp, so the events stayed enabled after it. Name a function that returns, such as the one that the jump leads to" },
	{ "unended-pair", SPOILS,
	  "{n} region{s} of --usdt ended without the closing probe, as when a statement fails or pairs do not nest. Each counts as unfinished, up to the jump or the probe that showed it to be over. If another probe ends it, add that: --usdt NAME=OPEN,CLOSE,OTHER" },
	{ "lost-regions", SPOILS,
	  "the counts are too low: counters are switched only when a task leaves the kernel, and {n} region{s} had ended by then. Use perfgate record, which is exact there" },
	{ "late-moves", SPOILS,
	  "counts of kernel work are not exact: after a trigger such as {1}, counters are switched only when the task leaves the kernel. Use perfgate record, or trigger on a syscalls:sys_exit event" },
	{ "unheard-hits", SPOILS,
	  "{n} trigger hit{s} came on an idle CPU or, for counters, in a kernel thread, and had no effect. Trigger on events that the target's own tasks hit" },

	/* Events that cover the whole run */
	{ "ungated-cpu-wide", SPOILS,
	  "{n} event{s} ran outside the regions too: CPU-wide counters and traces cannot be enabled for one task. Use --scope=all" },
	{ "ungated-bpf", SPOILS,
	  "{n} event{s} ran outside the regions too: perfgate cannot stop an attached BPF program. Use events without one" },
	{ "ungated-foreign", SPOILS,
	  "{n} event{s} ran outside the regions too: the profiler changed its user. Put sudo first: sudo perfgate ..." },
	{ "ungated-limit", SPOILS,
	  "{n} event{s} ran outside the regions too: a limit was reached. Use fewer events, or raise the module's max_events" },
	{ "ungated-group", SPOILS,
	  "{n} event{s} ran outside the regions too: perfgate controls a group only as a whole, and could not control one of its members. Open its events ungrouped" },
	{ "ungated-off-cpu", HARMLESS,
	  "--off-cpu measures in BPF, which perfgate cannot disable, so offcpu-time covers the whole run. For the waits of regions, weighed by their length, use perfgate record --waits" },
	{ "ungated-time", HARMLESS,
	  "perf measures duration_time, user_time and system_time by itself, so they and the metrics made from them cover the whole run. For the regions, count task-clock, or cycles:u and cycles:k; their wall time is then in perfgate's summary line, and is open_ns in --gate-report" },
	{ "untimed-cgroup", SPOILS,
	  "the kernel kept no time for a cgroup whose counters perfgate enabled, so perf may show them as not counted, or scale them wrongly. Use perfgate stat, or keep another event on a cgroup enabled on each CPU: perf stat -a -e dummy -G /" },

	/* Sampling */
	{ "lost-sideband", SPOILS,
	  "mmap and comm records were lost while the events were disabled, so symbols may not resolve. Give perf record '-e dummy' before its other events" },
	{ "multiplexed", SPOILS,
	  "there were more events than hardware counters, so each was sampled for part of the time and its total is too low. Use perfgate record --extrapolate, or fewer events" },
	{ "unscaled", SPOILS,
	  "{n} sample{s} could not be extrapolated. Leave out --no-period, and sample at most 64 hardware events" },
	{ "unfiltered", SPOILS,
	  "--by-region, --context, --split-contexts and --extrapolate had no effect on events whose samples perfgate cannot filter, and which it disables instead. Leave out :S, BPF filters and -c 1, and with precise events -b and --no-timestamp" },
	{ "unsplit", SPOILS,
	  "--split-contexts did not split some events, which keep the samples of all contexts. Name each event with -e" },
	{ "timings-across-threads", SPOILS,
	  "this perf works out periods from the recorded counts without telling threads apart, so its totals are wrong if the program had several. Use a newer perf (upstream's 6.13 or later), -a, --no-inherit or --extrapolate" },

	/* Reading a profile */
	{ "lost-samples", SPOILS,
	  "{n} sample{s} found perf's buffer full, so busy regions have too small a share. Record with a larger -m, or sample less often" },
	{ "lost-markers", SPOILS,
	  "the region of {n} sample{s} was lost during the recording. They are under (unknown), though some may have been in no region. Record again with this perfgate" },
	{ "changed-program", HARMLESS,
	  "{n} sample{s} lay in programs that have changed since the recording, such as '{1}', and are under [unknown]. Record again, with build IDs and perf's cache of them left on" },
	{ "lost-durations", SPOILS,
	  "{n} sample{s} belonged to calls whose durations are not at the end of the file. Name the file itself, as perfgate record left it; if perfgate was killed, record again" },
};
/* clang-format on */

const struct warning_kind *warning_kind(const char *id)
{
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (equal(kinds[i].id, id))
			return &kinds[i];
	}
	return NULL;
}
