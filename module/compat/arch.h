/* SPDX-License-Identifier: GPL-2.0-only */
/* What differs between architectures, and what the module needs of a kernel's configuration. */
#ifndef PG_COMPAT_ARCH_H
#define PG_COMPAT_ARCH_H

#include <linux/perf_event.h>
#include <linux/ptrace.h>
#include <linux/uprobes.h>

#ifndef CONFIG_PERF_EVENTS
#error "perfgate needs a kernel with CONFIG_PERF_EVENTS"
#endif
#ifndef CONFIG_KPROBES
#error "perfgate needs a kernel with CONFIG_KPROBES"
#endif
#ifndef CONFIG_EVENT_TRACING
#error "perfgate needs a kernel with CONFIG_EVENT_TRACING"
#endif
#ifndef CONFIG_FILE_LOCKING
#error "perfgate needs a kernel with CONFIG_FILE_LOCKING"
#endif

#if defined(CONFIG_X86_64)

#define PG_SYSCALL(name) "__x64_sys_" name
#ifdef CONFIG_IA32_EMULATION
#define PG_COMPAT_SYSCALL(name) "__ia32_sys_" name
#endif

/* In a probe on one of those functions, whose own argument is the program's registers. */
static inline int pg_first_syscall_argument(struct pt_regs *regs, bool compat)
{
	const struct pt_regs *user = (void *)regs->di;

	return compat ? user->bx : user->di;
}

static inline u32 pg_second_syscall_argument(struct pt_regs *regs, bool compat)
{
	const struct pt_regs *user = (void *)regs->di;

	return compat ? user->cx : user->si;
}

static inline void pg_set_first_argument(struct pt_regs *regs, void *value)
{
	regs->di = (unsigned long)value;
}

/* At a return probe: a stack address in the frame that returns, whose return address is popped. */
static inline unsigned long pg_returning_frame(struct pt_regs *regs)
{
	return user_stack_pointer(regs) - 1;
}

/*
 * Intel's driver asks for a call at each context switch when it is going to batch precise samples,
 * which it has to flush then. AMD's IBS never batches. The first releases of 5.10 leave no such sign.
 * A branch stack leaves the same one, but no driver batches samples that need a clock of the kernel's.
 */
static inline bool pg_uses_large_pebs(struct perf_event *event)
{
	if (event->attr.use_clockid && (event->attr.sample_type & PERF_SAMPLE_TIME))
		return false;
#ifdef PERF_ATTACH_SCHED_CB
	return event->attr.precise_ip && (event->attach_state & PERF_ATTACH_SCHED_CB);
#else
	return event->attr.precise_ip;
#endif
}

/* Intel's driver turns a sample of every retired branch into a branch trace. */
static inline bool pg_uses_bts(struct perf_event *event)
{
	const u64 event_and_umask = 0xffff, retired_branches = 0x00c4;

	return event->attr.sample_period == 1 &&
	       (event->hw.config & event_and_umask) == retired_branches;
}

/* Large PEBS and BTS write batches of samples without calling the overflow handler. */
static inline bool pg_arch_needs_switch(struct perf_event *event)
{
	return !is_software_event(event) && !event->attr.freq &&
	       (pg_uses_large_pebs(event) || pg_uses_bts(event));
}

#elif defined(CONFIG_ARM64)

#define PG_SYSCALL(name) "__arm64_sys_" name

static inline int pg_first_syscall_argument(struct pt_regs *regs, bool compat)
{
	return ((const struct pt_regs *)regs->regs[0])->regs[0];
}

static inline u32 pg_second_syscall_argument(struct pt_regs *regs, bool compat)
{
	return ((const struct pt_regs *)regs->regs[0])->regs[1];
}

static inline void pg_set_first_argument(struct pt_regs *regs, void *value)
{
	regs->regs[0] = (unsigned long)value;
}

static inline unsigned long pg_returning_frame(struct pt_regs *regs)
{
	return user_stack_pointer(regs);
}

/* The kernel steps over a breakpoint only if its event has the default handler. */
static inline bool pg_arch_needs_switch(struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_BREAKPOINT;
}

#else
#error "perfgate supports x86-64 and arm64"
#endif

/* Whether the kernel has begun to skip the current task's return probes, for being nested too deep. */
static inline bool pg_skips_return_probes(void)
{
#ifdef CONFIG_UPROBES
	return current->utask && READ_ONCE(current->utask->depth) >= MAX_URETPROBE_DEPTH;
#else
	return false;
#endif
}

/* The CPU that is running a task at this moment, or -1. */
static inline int pg_running_cpu(struct task_struct *task)
{
#ifdef CONFIG_SMP
	if (READ_ONCE(task->on_cpu))
		return task_cpu(task);
#endif
	return -1;
}

/* How long a task has been on its CPU; 0 if it is on none, or the kernel does not keep that. */
static inline s64 pg_time_on_cpu(struct task_struct *task, u64 now)
{
#ifdef CONFIG_SCHED_INFO
	u64 arrival = READ_ONCE(task->sched_info.last_arrival);

	if (arrival && pg_running_cpu(task) >= 0)
		return now - arrival;
#endif
	return 0;
}

#endif
