/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
/*
 * The interface of /dev/perfgate. Each open file is one session.
 *
 * Every ioctl takes a pointer to a struct that begins with its own size, so that structs can grow
 * at the end. The layout is the same for 32-bit and 64-bit callers. These errors are common:
 *
 *   ENOTTY  unknown command
 *   EFAULT  bad pointer
 *   EINVAL  size below that of the struct's first version; unknown flag or value; padding not zero
 *   E2BIG   size above one page; or an input struct sets a field that this module does not know
 *
 * In a struct that the module fills, size comes back as the number of bytes that it knows, and the
 * rest is zeroed. A failed ioctl changes nothing. open() fails with EDQUOT past max_sessions.
 */
#ifndef _UAPI_LINUX_PERFGATE_H
#define _UAPI_LINUX_PERFGATE_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define PERFGATE_DEVICE "/dev/perfgate"

/* Moves only if old programs would break. An addition gets a feature bit instead. */
#define PERFGATE_ABI_VERSION 1

#define PERFGATE_FEATURE_FILTER (1ULL << 0)
#define PERFGATE_FEATURE_SWITCH (1ULL << 1)
#define PERFGATE_FEATURE_ADOPT (1ULL << 2)
#define PERFGATE_FEATURE_TRIGGERS (1ULL << 3)
#define PERFGATE_FEATURE_SAMPLING (1ULL << 4) /* PERFGATE_IOC_SET_SAMPLING and its helper events */
#define PERFGATE_FEATURE_LOCK_ACQUIRE (1ULL << 5) /* absent if the kernel inlines its spinlocks */
#define PERFGATE_FEATURE_SOURCES (1ULL << 6) /* config flags 1 to 3, PERFGATE_ROLE_JUMP */
#define PERFGATE_FEATURE_NAMES (1ULL << 7) /* markers, labels, and ioctls 9 and 10 */
#define PERFGATE_FEATURE_TALLIES (1ULL << 8) /* ioctls 11 to 14, and their helper events */
#define PERFGATE_FEATURE_PAIRS (1ULL << 9) /* ioctl 15 */
#define PERFGATE_FEATURE_EXITS (1ULL << 10) /* PERFGATE_ROLE_EXIT and PERFGATE_ROLE_REENTER */
#define PERFGATE_FEATURE_SPANS (1ULL << 11) /* marker operations 4 to 7, and notes */
#define PERFGATE_FEATURE_WAKERS (1ULL << 12) /* PERFGATE_TALLIES_WAKERS and its helper event */
#define PERFGATE_FEATURE_OPEN_CALLS (1ULL << 13) /* ioctl 16 */
#define PERFGATE_FEATURE_STRICT_PATHS (1ULL << 15) /* config flag 5 */

struct perfgate_info {
	__u32 size;
	__u32 abi_version;
	__aligned_u64 features;
	__u32 max_sessions; /* for each user */
	__u32 max_events; /* for each user */
	char version[32]; /* the module's release */
	__aligned_u64 tasks; /* tasks that the module follows now */
	__aligned_u64 task_bytes; /* the memory that it keeps for them */
};

/* The most sessions of one user that can watch the same task. */
#define PERFGATE_MAX_WATCHERS 64

/* Whom a call affects. */
#define PERFGATE_SCOPE_TEAM 0 /* the caller and its followers */
#define PERFGATE_SCOPE_THREAD 1 /* the caller alone */
#define PERFGATE_SCOPE_PROCESS 2 /* every thread of the caller's process */
#define PERFGATE_SCOPE_ALL 3 /* every event of the session */

/* How a gate reads until a call has set it. */
#define PERFGATE_START_OPEN 0
#define PERFGATE_START_CLOSED 1

/* In scope all, hear the calls of the whole machine. Needs CAP_PERFMON. */
#define PERFGATE_CONFIG_ANY_PROCESS (1U << 0)
/* What may not move this session's gates. */
#define PERFGATE_CONFIG_IGNORE_CALLS (1U << 1)
#define PERFGATE_CONFIG_IGNORE_TRIGGERS (1U << 2)
/*
 * Take a call whose second argument is PERFGATE_PROXY_CALL for a trigger's hit. A library that the
 * profiler has put into the program marks its calls so, to tell them from the program's own.
 * It cannot be given with PERFGATE_CONFIG_IGNORE_TRIGGERS.
 */
#define PERFGATE_CONFIG_PROXY_CALLS (1U << 3)
#define PERFGATE_PROXY_CALL 0x70726f78
/* Otherwise an unset gate with a closed start is open while there is a path. */
#define PERFGATE_CONFIG_IGNORE_NAMES (1U << 4)
/*
 * For scope team alone. A task has its parent's regions only while that stays in the calls in which it
 * made the task; but an OpenMP worker has the whole path of its master. In labels and tallies, a thread
 * with no path that has never marked has the one below, while its process has any.
 */
#define PERFGATE_CONFIG_STRICT_PATHS (1U << 5)
#define PERFGATE_OTHER_THREADS "(other threads)"

/*
 * Optional: without it a session has the values that are zero.
 *
 *   EBUSY   the session was configured before, has had an event, or adopts
 *   EPERM   PERFGATE_CONFIG_ANY_PROCESS without CAP_PERFMON
 *   EDQUOT  in scope all, past PERFGATE_MAX_WATCHERS
 */
struct perfgate_config {
	__u32 size;
	__u32 flags;
	__u32 scope;
	__u32 start;
};

/*
 * What an event does in a session. Every role but the first makes it a trigger: it writes no
 * samples, and each hit moves the gate of the task that hit it, for this session only. A hit counts
 * in a task that carries a weak event of the session, and in any task if the session has CPU-wide
 * weak events (in scope all: in any task whose calls count). A trigger is a tracepoint or probe
 * with sample_period 1, in no group.
 */
#define PERFGATE_ROLE_WEAK 0 /* obeys the gate */
#define PERFGATE_ROLE_OPEN 1
#define PERFGATE_ROLE_CLOSE 2
#define PERFGATE_ROLE_ENTER 3 /* a uprobe on a function: open until the outermost call returns */
#define PERFGATE_ROLE_LEAVE 4 /* its return probe, which kills a program that unwinds through it */
#define PERFGATE_ROLE_JUMP 5 /* a uprobe on longjmp; it serves abandoned_functions and pairs */
/* The two uprobes of a pair, for PERFGATE_IOC_ADD_PROBE alone. */
#define PERFGATE_ROLE_BEGIN 6
#define PERFGATE_ROLE_END 7
/*
 * In place of PERFGATE_ROLE_LEAVE: a plain uprobe on a return instruction, or on the jump with which an
 * unwinder resumes. It ends each call that was entered with the stack pointer no higher than it is now.
 */
#define PERFGATE_ROLE_EXIT 8
/*
 * With that, PERFGATE_ROLE_ENTER for an entry that a loop or a tail call can reach from inside a call.
 * A second hit at the same depth then does not count among abandoned_functions.
 */
#define PERFGATE_ROLE_REENTER 9

/*
 * Names the whole group of a perf descriptor. Siblings that are opened later join too.
 *
 *   EBADF       fd is not open
 *   EBADFD      fd is no perf event
 *
 * PERFGATE_IOC_ADD_EVENT:
 *   EEXIST      the group is in this session already
 *   EBUSY       the group is in another session
 *   ELOOP       the event watches the process that opened it, which the prctl serves natively
 *   ENXIO       the caller has no descriptor for some member of the group
 *   EOPNOTSUPP  the event cannot be gated (a CPU-wide counter outside scope all, a BPF program on
 *               a tracepoint), or is unfit for its role
 *   EDQUOT      past max_events or PERFGATE_MAX_WATCHERS
 *
 * PERFGATE_IOC_REMOVE_EVENT, for which role is zero:
 *   ENOENT      the group is not in this session
 */
struct perfgate_event {
	__u32 size;
	__u32 flags;
	__s32 fd;
	__u32 role;
};

/* Also adopt the events of processes that the caller starts from now on. */
#define PERFGATE_ADOPT_DESCENDANTS (1U << 0)

/*
 * Every event that the calling process opens from now on, from any thread and across exec, joins
 * the session. The caller's gate becomes unset, and the session lives at least until it exits.
 */
struct perfgate_adopt {
	__u32 size;
	__u32 flags;
};

/* What a sample interrupted. */
#define PERFGATE_CONTEXT_PROCESS 0
#define PERFGATE_CONTEXT_SOFTIRQ 1
#define PERFGATE_CONTEXT_HARDIRQ 2
#define PERFGATE_CONTEXT_NMI 3
#define PERFGATE_NR_CONTEXTS 4

/*
 * attr.config of the events of the PMU "perfgate", whose attr.type is in sysfs.
 *
 * LOCK_ACQUIRE counts spinlock acquisitions; attr.config1 is a mask of contexts, or 0 for all. It
 * needs no session. The open fails with EACCES without CAP_PERFMON, EINVAL for exclude_kernel,
 * EOPNOTSUPP without the feature, and EBUSY while kprobes are disarmed.
 *
 * The others are helpers. One does nothing until it is added to a session, where it serves filtered
 * events that were opened on the same task, CPU and cgroup.
 */
#define PERFGATE_PMU_LOCK_ACQUIRE 1
/* Serves up to attr.config1 events (0 means 64; at most 1024). Enable it together with them. */
#define PERFGATE_PMU_SCALE 2
/*
 * Plus a context. Takes the samples in that context of the last event to join before it, unless
 * that one has a sink for the context already.
 */
#define PERFGATE_PMU_SINK 3
/*
 * With PERFGATE_TALLIES_RECORDS, these write samples with a timed label, on a task. The first writes
 * one at the end of each call that a sample has hit. Plus a PERFGATE_WAIT_*, the second writes one at
 * the end of each such wait, whose period is its length in nanoseconds. The open fails with EINVAL for
 * PERF_SAMPLE_READ and PERF_SAMPLE_AUX.
 */
#define PERFGATE_PMU_CALLS 7
#define PERFGATE_PMU_WAITS 8
/*
 * With PERFGATE_TALLIES_WAKERS, this writes one as its task ends such a wait of another's, if that has
 * lasted PERFGATE_LONG_WAIT_NS. So it has the waker's stack. Its period is the wait's length so far.
 */
#define PERFGATE_PMU_WAKEUPS 10
#define PERFGATE_LONG_WAIT_NS 100000

/* Hand samples to sinks. Those in a context without a sink stay with their event. */
#define PERFGATE_SAMPLING_SPLIT (1U << 0)
/* Weigh PERF_SAMPLE_PERIOD by time enabled over time running. Needs a scale event. */
#define PERFGATE_SAMPLING_EXTRAPOLATE (1U << 1)
/* End the PERF_SAMPLE_RAW data of each sample with its path: see struct perfgate_label. */
#define PERFGATE_SAMPLING_LABEL (1U << 2)

/*
 * What becomes of the samples that the gate lets through. It applies to filtered events only.
 *
 *   EBUSY  the session holds events
 */
struct perfgate_sampling {
	__u32 size;
	__u32 flags;
	__u32 contexts; /* keep only these: a mask of 1 << PERFGATE_CONTEXT_*, or 0 for all */
	__u32 pad;
};

/* A path has at most so many names, and a name so many bytes before its NUL. */
#define PERFGATE_MAX_LEVELS 32
#define PERFGATE_MAX_NAME 127

#define PERFGATE_MAX_SELECTED 32
#define PERFGATE_MAX_FUNCTIONS 255

/*
 * PERFGATE_IOC_SELECT_REGION, for which fd is zero. From then on an event runs only while its
 * task's path has one of the selected names; a CPU-wide counter, while any task's path has.
 *
 *   EBUSY   the session was configured, has had an event, or adopts
 *   ENOSPC  past PERFGATE_MAX_SELECTED
 *
 * PERFGATE_IOC_ADD_FUNCTION adds a trigger with PERFGATE_ROLE_ENTER, with the errors of
 * PERFGATE_IOC_ADD_EVENT. In labels and tallies, its function is a region. With an open start it then
 * moves no gate.
 *
 *   ENOSPC  past PERFGATE_MAX_FUNCTIONS different names
 */
struct perfgate_name {
	__u32 size;
	__s32 fd;
	char name[PERFGATE_MAX_NAME + 1]; /* has a NUL */
};

/*
 * PERFGATE_IOC_ADD_PROBE adds a trigger that begins or ends the region of that name, which is then like a
 * function's. It has the errors of PERFGATE_IOC_ADD_FUNCTION, and shares its limit. With
 * PERFGATE_ROLE_REENTER it adds a function, as that ioctl does.
 *
 * A region ends unfinished when one around it ends, when its name begins again from no deeper in the
 * stack, or when a PERFGATE_ROLE_JUMP has a jmp_buf on the stack that is no deeper than its beginning.
 *
 * With PERFGATE_FEATURE_SPANS, a PERFGATE_ROLE_BEGIN that has PERF_SAMPLE_RAW can give its calls a note.
 * A thread keeps those of its outermost PERFGATE_MAX_PAIR_NOTES such calls.
 */
struct perfgate_probe {
	__u32 size;
	__s32 fd;
	__u32 role;
	__u32 pad;
	char name[PERFGATE_MAX_NAME + 1]; /* has a NUL */
	__u32 note_offset; /* of a __u64 in its raw data, which is the address of a string; or 0 */
};

#define PERFGATE_MAX_PAIR_NOTES 4

#define PERFGATE_LABEL_MAGIC 0x4c424750
#define PERFGATE_LABEL_VERSION 1

#define PERFGATE_LABEL_DEEP (1U << 0) /* levels past the last were left out */
#define PERFGATE_LABEL_CUT (1U << 1) /* a name was longer */
#define PERFGATE_LABEL_UNREADABLE (1U << 2) /* "(unreadable)" stands for a name */
#define PERFGATE_LABEL_TIMED (1U << 3) /* a struct perfgate_call comes before the names */
#define PERFGATE_LABEL_SPAN (1U << 4) /* a struct perfgate_span_call comes before that */
#define PERFGATE_LABEL_NOTE (1U << 5) /* a struct perfgate_note comes before those */
#define PERFGATE_LABEL_WAKERS (1U << 6) /* the raw data begins with a struct perfgate_waker */

#define PERFGATE_CALL_SAMPLE 0 /* by the thread whose path it is */
#define PERFGATE_CALL_FOLLOWERS_SAMPLE 1
#define PERFGATE_CALL_END 2
#define PERFGATE_CALL_WAIT 3 /* plus a PERFGATE_WAIT_* */
#define PERFGATE_CALL_WAKEUP 5 /* tid is woken, and start_ns is the time_ns of its first waker */

/*
 * One call of a region. In a sample or a wait, start_ns is the time of the thread's latest boundary,
 * which lies within each call that the thread is in, and duration_ns is 0.
 */
struct perfgate_call {
	__aligned_u64 start_ns; /* CLOCK_MONOTONIC */
	__aligned_u64 duration_ns;
	__u32 tid; /* of the marking thread, in the namespace of the session's creator */
	__u32 kind; /* PERFGATE_CALL_* */
};

/*
 * The span that a thread is in, or that has ended.
 * Levels up to outer_levels are described by the record of outer_id. Those from there to the span's own
 * are the calls that origin_tid was in at origin_ns. Further ones are the thread's own calls.
 */
struct perfgate_span_call {
	__aligned_u64 id; /* 0 for a job, which carries a path and has no level of its own */
	__aligned_u64 outer_id; /* of the span in which it began, or 0 */
	__aligned_u64 origin_ns; /* CLOCK_MONOTONIC */
	__aligned_u64 suspended_ns; /* in the record of its own end; otherwise 0 */
	__u32 origin_tid;
	__u8 levels; /* of its path */
	__u8 outer_levels;
	__u8 has_ended; /* this is the record of its own end, and not of a call inside it */
	__u8 pad;
};

struct perfgate_note {
	char text[PERFGATE_MAX_NAME + 1]; /* any bytes, and then zeros */
};

#define PERFGATE_WAKER_THREAD 0
#define PERFGATE_WAKER_HIDDEN 1 /* a task that the session may not profile */
#define PERFGATE_WAKER_TIMER 2
#define PERFGATE_WAKER_INTERRUPT 3 /* hard or soft */
#define PERFGATE_WAKER_IDLE 4 /* with PERFGATE_WAKER_PREEMPTS: the CPU ran nothing */
#define PERFGATE_NR_WAKER_KINDS 5

#define PERFGATE_WAKER_PREEMPTS \
	(1U << 0) /* the wait was for a CPU, on which this had a long turn */
/* The path is that of a call which it had just ended, and had been in since mid-wait. */
#define PERFGATE_WAKER_HAS_LEFT (1U << 1)
/* It had itself waited for half of the recorded wait, and its own waker follows its names. */
#define PERFGATE_WAKER_HAS_NEXT (1U << 2)

#define PERFGATE_MAX_WAKERS 4

/* Who ended a wait. The names of its path follow, as in a label. Nothing is aligned. */
struct perfgate_waker {
	__aligned_u64 time_ns; /* CLOCK_MONOTONIC */
	__aligned_u64 waited_ns; /* until then */
	/* These are zero but for PERFGATE_WAKER_THREAD. The ids are as in struct perfgate_call. */
	__u32 pid;
	__u32 tid;
	char comm[16];
	__u16 names_size;
	__u8 kind;
	__u8 flags;
	__u32 pad;
};

/*
 * The last bytes of a labelled sample's raw data. Right before it are the path's names, outermost
 * first, each with its NUL. A tracepoint's own data still comes first.
 */
struct perfgate_label {
	__u16 names_size;
	__u8 flags;
	__u8 version;
	__u32 magic;
};

/* The gate has been open for something that the session watches. */
#define PERFGATE_STATE_OPENED (1U << 0)
/* The module's probes were found disarmed during the session, so calls may have gone unseen. */
#define PERFGATE_STATE_DISARMED (1U << 1)
/* The session's first call set an unset gate to the start setting, and so changed nothing. */
#define PERFGATE_STATE_IDLE_FIRST_CALL (1U << 2)
/* Some process has asked for adoption. */
#define PERFGATE_STATE_ADOPTING (1U << 3)
/* Both calls and triggers have opened a gate, or both have closed one. */
#define PERFGATE_STATE_TWO_SOURCES (1U << 4)
/* A thread that was watched or sampled has made markers. */
#define PERFGATE_STATE_MET_NAMES (1U << 5)
/* Something was measured because names had opened an unset gate. */
#define PERFGATE_STATE_OPENED_BY_NAMES (1U << 6)
/* Such a thread has popped with nothing pushed, at any time in its life. */
#define PERFGATE_STATE_STRAY_POP (1U << 7)
/* A signal other than SIGINT and SIGTERM has killed a child of a process that asked for adoption. */
#define PERFGATE_STATE_CHILD_KILLED (1U << 8)

#define PERFGATE_MAX_DEATHS 8

struct perfgate_death {
	__u32 pid; /* in the namespace of the session's creator; 0 in an unused entry */
	__u32 status; /* as from wait(2) */
};

/*
 * A session's settings and statistics. Totals cover its whole life, and leave out dummy events and
 * those that a profiler opens only to see whether it can.
 *
 * PERFGATE_IOC_GET_STATS describes this session.
 * PERFGATE_IOC_NEXT_SESSION describes the other session with the lowest id above the given one,
 * among those of the caller's user (all, with CAP_SYS_ADMIN) that are configured or have had an
 * event; it fails with ENOENT after the last. Start with id 0.
 */
struct perfgate_stats {
	__u32 size;
	__u32 state; /* PERFGATE_STATE_* */
	__aligned_u64 id;
	__u32 pid; /* of its creator; 0 if outside the caller's namespace */
	__u32 uid;
	char comm[16];
	__u32 config_flags;
	__u32 scope;
	__u32 start;
	__u32 events; /* held now, of every kind */

	__aligned_u64 filtered_events; /* total gated by dropping samples */
	__aligned_u64 switched_events; /* total gated by disabling them */
	__aligned_u64 trigger_events;
	/* Switched events that carry mmap, comm or task records, which stop while it is closed. */
	__aligned_u64 sideband_events;

	/* Events that ran without obeying the gate, by cause. */
	__aligned_u64 ungated_cpu_wide; /* CPU-wide and in need of a switch, outside scope all */
	__aligned_u64 ungated_bpf; /* has a BPF program that the gate cannot stop */
	__aligned_u64 ungated_foreign; /* opened after a change of user */
	__aligned_u64 ungated_limit; /* past max_events, or out of memory */
	__aligned_u64 ungated_group; /* its group could not join */

	__aligned_u64 calls; /* calls and trigger hits */
	__aligned_u64 regions; /* those that opened a gate */
	__aligned_u64 samples_kept;
	__aligned_u64 samples_dropped;
	/* Wall time with the gate open for some task; runs only while there are switched events. */
	__aligned_u64 open_ns;
	/*
	 * The same, summed over tasks, where a follower that slept through the open counts from its
	 * waking; and the time spent switching clocks and hardware counters.
	 */
	__aligned_u64 task_open_ns;
	__aligned_u64 switch_ns;

	/* Probe hits, tasks and moved counters that were missed. Not zero: results may be wrong. */
	__aligned_u64 missed;
	/* Watched tasks whose calls or markers from before the module was loaded are unknown. */
	__aligned_u64 old_tasks;
	/* The user time of the calling process at the session's first call. */
	__aligned_u64 before_first_call_ns;
	/* Tasks that were left open, after another of their program had closed in their place. */
	__aligned_u64 split_processes;
	/*
	 * CPU time behind an open gate; and that of tasks which never moved a gate, and ran on the
	 * other side of it during a region of their program or maker. These two, and the three like
	 * them below, cover only some of the regions when those come thousands to the second.
	 */
	__aligned_u64 followed_ns;
	__aligned_u64 unfollowed_ns;

	/* Moves by a trigger in the kernel, which switched events obey only when the task leaves it. */
	__aligned_u64 late_moves;
	/* Regions that were over by then, and that switched events missed whole. */
	__aligned_u64 lost_regions;
	/* Hits that had no effect: on an idle CPU or, for switched events, in a kernel thread. */
	__aligned_u64 unheard_hits;

	__u32 sampling_flags;
	__u32 sampling_contexts;
	/* If either of those is set: samples that the gate let through, kept or not. */
	__aligned_u64 context_samples[PERFGATE_NR_CONTEXTS];
	/* Sampling events that the settings above did not apply to, since they are not filtered. */
	__aligned_u64 unfiltered_events;
	__aligned_u64 unsplit_events; /* had no sink */
	/* Samples that were kept while events were waiting for a hardware counter. */
	__aligned_u64 multiplexed_samples;
	/* Samples that could not be weighed: no PERF_SAMPLE_PERIOD, or no room in a scale event. */
	__aligned_u64 unscaled_samples;
	/* Machine-wide: acquisitions and samples that lock-acquire missed. Some always are. */
	__aligned_u64 missed_locks;

	/* CPU time of tasks that had left their team by a call, and then sat out its regions. */
	__aligned_u64 detached_ns;
	/* Of tasks inside a region of their own, after another had closed the gate that they share. */
	__aligned_u64 cut_off_ns;
	/* Of all tasks that ran behind a closed gate during a region of their program. */
	__aligned_u64 beside_ns;
	/* Closes of a closed gate that pair with an open of an open one: an inner region came first. */
	__aligned_u64 nested_regions;
	/* Regions that were open when their task exited, or are open now. */
	__aligned_u64 open_regions;
	/* Functions with triggers that were left without returning, as by longjmp. */
	__aligned_u64 abandoned_functions;
	/* As task_open_ns, without the time in which a task slept. */
	__aligned_u64 awake_open_ns;
	/* Times that a cgroup's event was enabled while the kernel was keeping no time for it. */
	__aligned_u64 untimed_cgroup_events;

	/* Paths that were read with each of the PERFGATE_LABEL_* flags. */
	__aligned_u64 deep_paths;
	__aligned_u64 cut_names;
	__aligned_u64 unreadable_names;
	__aligned_u64 unlabelled_events; /* lacked PERF_SAMPLE_RAW */
	/* How many names are selected, and a bit for each, in their order, that a path has had. */
	__u32 selected;
	__u32 selected_seen;

	__aligned_u64 tally_bytes; /* the memory that tallies take */
	/* Boundaries that found no memory, and calls that found their bucket of a histogram full. */
	__aligned_u64 untallied_calls;
	/* Counters past the number that was asked for, and adopted events that it may not read. */
	__aligned_u64 untallied_events;
	__aligned_u64 crowded_paths; /* paths under which further ones share a row */

	__aligned_u64 pair_moves; /* the part of calls that pairs of probes made */
	__aligned_u64 unended_pairs; /* their regions that ended without the second probe */

	/*
	 * Threads that exited, or whose process did, with no signal and in a region of their own: one that
	 * a call had opened, or a named one. Of the first of each, its name and its innermost region's.
	 */
	__aligned_u64 left_open_calls;
	__aligned_u64 left_open_names;
	char left_open_comm[16];
	char left_open_name[PERFGATE_MAX_NAME + 1]; /* empty if it could not be read */

	/* The first processes older than the session that had its events, and ended other than with 0. */
	struct perfgate_death deaths[PERFGATE_MAX_DEATHS];

	/* PERFGATE_MARKER_MISUSED and PERFGATE_MARKER_OVERTAKEN, and the name of the first of the latter. */
	__aligned_u64 misused_spans;
	__aligned_u64 overtaken_regions;
	char overtaken_name[PERFGATE_MAX_NAME + 1];

	/* The work of PERFGATE_OTHER_THREADS, kept or not: samples, and CPU time with switched events. */
	__aligned_u64 other_threads_samples;
	__aligned_u64 other_threads_ns;
};

/* Keep the rows of each thread apart, and not only until it exits. */
#define PERFGATE_TALLIES_PER_THREAD (1U << 0)
/* Time the labels of samples, and serve PERFGATE_PMU_CALLS and PERFGATE_PMU_WAITS. */
#define PERFGATE_TALLIES_RECORDS (1U << 1)
/*
 * Add its counter's index plus 1, shifted left, to each event's count. This is for a trial run of a
 * profiler that does not say which of its names goes with which event.
 */
#define PERFGATE_TALLIES_NUMBERED (1U << 2)
#define PERFGATE_NUMBERED_SHIFT 48
/* With PERFGATE_TALLIES_RECORDS: give waits PERFGATE_LABEL_WAKERS, and serve PERFGATE_PMU_WAKEUPS. */
#define PERFGATE_TALLIES_WAKERS (1U << 3)

#define PERFGATE_MAX_COUNTERS 64
#define PERFGATE_MAX_PATHS 8192

/*
 * Keep sums for each path, in the tasks that carry the session's weak events. A call is counted if
 * the gate was open at some time in it, and a counter or a PERFGATE_PMU_CALLS helper was enabled.
 *
 *   EBUSY   the session holds events, or has tallies already
 *   ENOMEM  also past max_tally_bytes
 */
struct perfgate_tallies {
	__u32 size;
	__u32 flags;
	__u32 counters; /* how many to keep room for */
	__u32 pad;
};

/*
 * PERFGATE_IOC_GET_COUNTER describes the counter with the given index, or fails with ENOENT. The
 * events that have the same attributes are one counter, but for those on the same task.
 */
struct perfgate_counter {
	__u32 size;
	__u32 index;
	__u32 type;
	__u32 excluded; /* from bit 0: user, kernel, hv, idle, host, guest */
	__aligned_u64 config[3];
	__u32 pmu; /* the type of the PMU that serves it, which the kernel may have taken out of config */
	__u32 pad;
};

#define PERFGATE_PATH_OTHER (1U << 0) /* stands for all under its parent that found no room */

/*
 * PERFGATE_IOC_GET_PATH describes the path with the given id, or fails with ENOENT. Ids have no gaps,
 * and a parent's is the lower. 0 is the empty path, whose calls last from a thread's open to its close.
 */
struct perfgate_path {
	__u32 size;
	__u32 id;
	__u32 parent;
	__u32 flags;
	char name[PERFGATE_MAX_NAME + 1];
};

#define PERFGATE_WAIT_BLOCKED 0
#define PERFGATE_WAIT_PREEMPTED 1
#define PERFGATE_NR_WAITS 2

#define PERFGATE_WORST_CALLS 5

struct perfgate_sums {
	__aligned_u64 calls;
	/* Those of them that began before the session, or have not ended. They have no duration. */
	__aligned_u64 unfinished;
	__aligned_u64 total_ns;
	__aligned_u64 self_ns;
	__aligned_u64 min_ns;
	__aligned_u64 wait_ns[PERFGATE_NR_WAITS]; /* within self_ns */
	struct perfgate_call worst[PERFGATE_WORST_CALLS]; /* the longest first */
};

/*
 * The part of a row's calls that were spans. Each is in the row of the thread that ended it, where it adds
 * nothing to self_ns: that has the time for which threads were in them, without the calls inside.
 */
struct perfgate_span_sums {
	__aligned_u64 calls;
	__aligned_u64 total_ns; /* without those that began before the events were enabled */
	__aligned_u64 suspended_ns; /* of that, with no thread in them */
	/*
	 * Spans that began here less those that ended here, and the same for their ages, modulo 2^64. Over all
	 * the rows of a path these add up to the spans that are open, which no other field has.
	 */
	__aligned_u64 open;
	__aligned_u64 open_ns;
	__aligned_u64 early_ns; /* what total_ns is without */
};

/* The times are 0 for an event that needs no hardware counter. */
struct perfgate_reading {
	__aligned_u64 count;
	__aligned_u64 enabled_ns;
	__aligned_u64 running_ns;
};

/* A histogram has 32 buckets for each doubling. The last also has all that is longer. */
#define PERFGATE_BUCKETS 1312
#define PERFGATE_BUCKET_START_NS(index) \
	((index) < 32 ? (__u64)(index) : (__u64)(32 + (index) % 32) << ((index) / 32 - 1))

/*
 * PERFGATE_IOC_NEXT_ROW gives the row at or after the cursor, and moves that past it; it fails with
 * ENOENT after the last. Start with 0. A path has many rows, which are to be added up. All but
 * unfinished and min_ns only grow.
 */
struct perfgate_row {
	__u32 size;
	__u32 path;
	__aligned_u64 cursor;
	__aligned_u64 histogram; /* the address of PERFGATE_BUCKETS __u32 to fill, or 0 */
	__u32 tid; /* 0 if the row is not one thread's */
	__u32 pad;
	char comm[16];
	struct perfgate_sums sums;
	struct perfgate_reading counters[PERFGATE_MAX_COUNTERS]; /* without the paths inside */
	struct perfgate_span_sums spans;
};

struct perfgate_open_call {
	__aligned_u64 start_ns; /* CLOCK_MONOTONIC */
	__u32 path;
	__u32 is_span; /* 1 for the thread's visit to an open span, which began at start_ns */
	struct perfgate_span_call span; /* as in a label; zeros outside any */
};

/*
 * PERFGATE_IOC_NEXT_OPEN_CALLS describes the next thread that has been in a call for over age_ns, and moves
 * the cursor past it; it fails with ENOENT after the last. Start with 0.
 */
struct perfgate_open_calls {
	__u32 size;
	__u32 cursor;
	__aligned_u64 age_ns;
	__u32 pid; /* both in the namespace of the session's creator */
	__u32 tid;
	__aligned_u64 wait_ns; /* when its present wait began, or 0 */
	__u32 wait_kind;
	__u32 wait_path;
	__u32 count; /* of those calls, the outermost first */
	__u32 pad;
	struct perfgate_open_call call[PERFGATE_MAX_LEVELS + 1];
};

#define PERFGATE_MAX_OPENERS 64

struct perfgate_opener {
	__u32 pid; /* in the namespace of the session's creator; 0 if outside it */
	__u32 pad;
	char comm[16];
};

/* The first processes that opened a gate in this session. */
struct perfgate_openers {
	__u32 size;
	__u32 count;
	__u32 more; /* 1 if there were others */
	__u32 pad;
	struct perfgate_opener opener[PERFGATE_MAX_OPENERS];
};

/* The numbers hold no size, so they stay the same when a struct grows. */
#define PERFGATE_IOC_TYPE 0xE9
#define PERFGATE_IOC_GET_INFO _IO(PERFGATE_IOC_TYPE, 0) /* struct perfgate_info */
#define PERFGATE_IOC_CONFIGURE _IO(PERFGATE_IOC_TYPE, 1) /* struct perfgate_config */
#define PERFGATE_IOC_ADD_EVENT _IO(PERFGATE_IOC_TYPE, 2) /* struct perfgate_event */
#define PERFGATE_IOC_REMOVE_EVENT _IO(PERFGATE_IOC_TYPE, 3) /* struct perfgate_event */
#define PERFGATE_IOC_ADOPT _IO(PERFGATE_IOC_TYPE, 4) /* struct perfgate_adopt */
#define PERFGATE_IOC_GET_STATS _IO(PERFGATE_IOC_TYPE, 5) /* struct perfgate_stats */
#define PERFGATE_IOC_NEXT_SESSION _IO(PERFGATE_IOC_TYPE, 6) /* struct perfgate_stats */
#define PERFGATE_IOC_GET_OPENERS _IO(PERFGATE_IOC_TYPE, 7) /* struct perfgate_openers */
#define PERFGATE_IOC_SET_SAMPLING _IO(PERFGATE_IOC_TYPE, 8) /* struct perfgate_sampling */
#define PERFGATE_IOC_SELECT_REGION _IO(PERFGATE_IOC_TYPE, 9) /* struct perfgate_name */
#define PERFGATE_IOC_ADD_FUNCTION _IO(PERFGATE_IOC_TYPE, 10) /* struct perfgate_name */
#define PERFGATE_IOC_SET_TALLIES _IO(PERFGATE_IOC_TYPE, 11) /* struct perfgate_tallies */
#define PERFGATE_IOC_GET_COUNTER _IO(PERFGATE_IOC_TYPE, 12) /* struct perfgate_counter */
#define PERFGATE_IOC_GET_PATH _IO(PERFGATE_IOC_TYPE, 13) /* struct perfgate_path */
#define PERFGATE_IOC_NEXT_ROW _IO(PERFGATE_IOC_TYPE, 14) /* struct perfgate_row */
#define PERFGATE_IOC_ADD_PROBE _IO(PERFGATE_IOC_TYPE, 15) /* struct perfgate_probe */
#define PERFGATE_IOC_NEXT_OPEN_CALLS _IO(PERFGATE_IOC_TYPE, 16) /* struct perfgate_open_calls */

/*
 * What follows is for the profiled program, and needs no session. docs/marker-abi.md has the steps.
 *
 * prctl(PERFGATE_PRCTL, operation, ...) always fails with EINVAL, with or without the module.
 */
#define PERFGATE_PRCTL 0x50474154

/*
 * Takes the address of a __u64 that is zero, and that of memory for a block, or 0. The module stores
 * the address of the calling thread's block there, or PERFGATE_MARKER_NEEDS_MEMORY.
 */
#define PERFGATE_MARKER_REGISTER 1
#define PERFGATE_MARKER_NEEDS_MEMORY 1
/* The thread has just done that to a slot below notify. */
#define PERFGATE_MARKER_PUSHED 2
#define PERFGATE_MARKER_POPPED 3
#define PERFGATE_MARKER_LEFT 1 /* as the argument of that, a hint that the slot had a span */
/* These are made only while hears_spans is set. The first two take the address of a span. */
#define PERFGATE_MARKER_SPAN_BEGUN 4
#define PERFGATE_MARKER_SPAN_ENDED 5
#define PERFGATE_MARKER_MISUSED 6 /* a span was */
#define PERFGATE_MARKER_OVERTAKEN 7 /* takes the name of a region that ended after one around it */

#define PERFGATE_MARKER_ALIGNMENT 1024
#define PERFGATE_MARKER_SLOTS 72
#define PERFGATE_MARKER_PLAIN_SLOTS 32 /* the first; they have no repeats */
#define PERFGATE_MARKER_DEPTH 0xff /* in state */
#define PERFGATE_MARKER_CHANGE 0x100
/*
 * Added to the address of a span, in the slot that stands for being in it. The path begins anew there,
 * with the span's. The lowest bit is the thread's own, and is no part of the address.
 */
#define PERFGATE_MARKER_IN_SPAN 0x8080000000000000ULL

/* One thread's stack of names. */
struct perfgate_marker {
	__u32 state; /* the slots in use, plus PERFGATE_MARKER_CHANGE for each change */
	__u32 fast; /* by the module: slots below this need no attention to notify or hook */
	__u32 notify; /* by the module: tell it of changes to slots below this */
	__u32 stray_pops;
	__aligned_u64 self; /* by the module: the block's address */
	/* If not 0, a function (block, operation, argument) to call in place of the prctl. */
	__aligned_u64 hook;
	__u32 hears_spans; /* by the module: 0, or PERFGATE_MARKER_SLOTS */
	__u32 early_leaves;
	__aligned_u64 time_ns; /* by the module: that of the latest change that it was told of */
	__aligned_u64 reserved[2];
	__aligned_u64 name[PERFGATE_MARKER_SLOTS]; /* addresses; 0 in a slot that is changing */
	__u32 repeats[PERFGATE_MARKER_SLOTS]; /* further pushes that a slot stands for */
};

#define PERFGATE_SPAN_OPEN 0x4e45504f4e415053ULL
#define PERFGATE_SPAN_ENDED 0x454e4f444e415053ULL
#define PERFGATE_SPAN_THREAD_BITS 16
#define PERFGATE_SPAN_PATH_BYTES 804

/* In a span's flags, beside PERFGATE_LABEL_DEEP, _CUT and _UNREADABLE. */
#define PERFGATE_SPAN_IS_CALL (1U << 8) /* it has a name, which found room in its path */
#define PERFGATE_SPAN_COUNTED (1U << 9) /* it is among some row's open ones */

/* What is in a struct perfgate_span of <perfgate/region.h>. */
struct perfgate_span_data {
	__aligned_u64 check; /* PERFGATE_SPAN_OPEN or _ENDED; anything else is no span */
	/*
	 * How many threads are in it. Above that, modulo 2^48, the time with any, less the time_ns at which
	 * the first of the present ones came.
	 */
	__aligned_u64 inside;
	__aligned_u64 name; /* its address; 0 for a job */
	/* By the module, as is all below but state and note: a hash of path. With 0, none of that is valid. */
	__aligned_u64 key;
	__u32 state; /* the block's, as it began */
	__u32 pid; /* only the process that began it can end it */
	__aligned_u64 begun_ns;
	struct perfgate_span_call call;
	struct perfgate_note note; /* up to its first NUL */
	__u16 path_size;
	__u16 flags;
	char path[PERFGATE_SPAN_PATH_BYTES]; /* as in a label; its own name is the last */
};

#endif /* _UAPI_LINUX_PERFGATE_H */
