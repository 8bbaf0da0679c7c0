// SPDX-License-Identifier: MIT
/*
 * The wakeups and switches of whole CPUs, from the scheduler's tracepoints. Timers are only counted, and each
 * wakeup carries those counts: it came from a timer if more have begun than have ended.
 */
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <perfgate.h>

#include "perf/scheduler.h"
#include "recording/cpu_log.h"
#include "sift/bytes.h"
#include "util/containers.h"

#define GROUP_SIZE (1 + NR_SCHEDULER_TRACEPOINTS - TRACE_HRTIMER_BEGINS)
/* The kernel's TRACE_FLAG_HARDIRQ, _SOFTIRQ and _NMI. */
#define INTERRUPT_FLAGS 0x58

struct trace_head {
	uint16_t id;
	uint8_t flags, preempt_count;
};

struct cpu {
	int fds[NR_SCHEDULER_TRACEPOINTS];
	int64_t resting_timers; /* the count outside any; it is off if counting began inside one */
};

static TABLE_OF(unsigned int, struct cpu) cpus;

static int open_tracepoint(enum scheduler_tracepoint which, unsigned int cpu, int leader)
{
	bool is_sampled = which < TRACE_HRTIMER_BEGINS, leads = which == TRACE_WAKING;
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = scheduler_trace()->ids[which],
					.sample_period = is_sampled,
					.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
						       PERF_SAMPLE_RAW |
						       (leads ? PERF_SAMPLE_READ : 0),
					.read_format = leads ? PERF_FORMAT_GROUP : 0,
					.disabled = is_sampled,
					.use_clockid = 1,
					.clockid = CLOCK_MONOTONIC };

	return (int)syscall(SYS_perf_event_open, &attr, -1, cpu, is_sampled ? -1 : leader,
			    PERF_FLAG_FD_CLOEXEC);
}

int cpu_log_open(unsigned int cpu)
{
	struct cpu opened = { .fds = { -1 } };

	if (!scheduler_trace())
		return -1;
	for (int i = 0; i < NR_SCHEDULER_TRACEPOINTS; i++) {
		opened.fds[i] = open_tracepoint(i, cpu, opened.fds[TRACE_WAKING]);
		if (opened.fds[i] >= 0)
			continue;
		while (i--)
			close(opened.fds[i]);
		return -1;
	}
	hmput(cpus, cpu, opened);
	return opened.fds[TRACE_WAKING];
}

void cpu_log_start(void)
{
	for (size_t i = 0; i < hmlenu(cpus); i++) {
		const int *fds = cpus[i].value.fds;

		for (int which = TRACE_WAKING; which <= TRACE_SWITCH; which++) {
			if (which != TRACE_WAKING)
				ioctl(fds[which], PERF_EVENT_IOC_SET_OUTPUT, fds[TRACE_WAKING]);
			ioctl(fds[which], PERF_EVENT_IOC_ENABLE, 0);
		}
	}
}

void cpu_log_close(void)
{
	for (size_t i = 0; i < hmlenu(cpus); i++) {
		for (int which = TRACE_WAKING + 1; which < NR_SCHEDULER_TRACEPOINTS; which++)
			close(cpus[i].value.fds[which]);
	}
	hmfree(cpus);
}

static void copy_field(void *to, size_t size, struct cursor raw, enum scheduler_field which)
{
	struct trace_field field = scheduler_trace()->fields[which];
	const char *from;

	cursor_take(&raw, field.offset, 1);
	from = cursor_take(&raw, field.size, 1);
	if (from && field.size >= size)
		memcpy(to, from, size);
}

/* No raw data is as short as the group's size, so that tells the samples with counts from the others. */
static int64_t take_open_timers(struct cursor *body)
{
	struct cursor counts = *body;
	uint64_t open = 0;

	if (cursor_u64(&counts) != GROUP_SIZE)
		return 0;
	cursor_u64(&counts);
	for (int pair = 0; pair < GROUP_SIZE / 2; pair++) {
		open += cursor_u64(&counts);
		open -= cursor_u64(&counts);
	}
	*body = counts;
	return (int64_t)open;
}

static uint32_t context_of(struct cpu *cpu, uint8_t flags, int64_t open_timers)
{
	if (!(flags & INTERRUPT_FLAGS) || open_timers < cpu->resting_timers)
		cpu->resting_timers = open_timers;
	if (!(flags & INTERRUPT_FLAGS))
		return PERFGATE_WAKER_THREAD;
	return open_timers > cpu->resting_timers ? PERFGATE_WAKER_TIMER : PERFGATE_WAKER_INTERRUPT;
}

bool cpu_log_translate(unsigned int cpu, const char *body, size_t size, struct cpu_event *event,
		       uint64_t *time_ns)
{
	const uint64_t *ids = scheduler_trace()->ids;
	struct cursor raw = cursor_of(body, size);
	struct trace_head head;
	int64_t open_timers;

	*event = (struct cpu_event){ .cpu = cpu };
	event->pid = cursor_u32(&raw);
	event->tid = cursor_u32(&raw);
	if (event->tid == UINT32_MAX)
		event->pid = event->tid = 0;
	*time_ns = cursor_u64(&raw);
	open_timers = take_open_timers(&raw);
	if (cursor_u32(&raw) < sizeof(head) || (size_t)(raw.end - raw.at) < sizeof(head))
		return false;
	memcpy(&head, raw.at, sizeof(head));
	if (head.id == ids[TRACE_WAKING]) {
		event->kind = CPU_WAKES;
		event->context = context_of(&hmgetp(cpus, cpu)->value, head.flags, open_timers);
		copy_field(&event->global, sizeof(event->global), raw, FIELD_WAKING_TASK);
	} else if (head.id == ids[TRACE_WAKEUP]) {
		event->kind = CPU_ENQUEUES;
		copy_field(&event->global, sizeof(event->global), raw, FIELD_WOKEN_TASK);
		copy_field(&event->cpu, sizeof(event->cpu), raw, FIELD_WOKEN_CPU);
	} else {
		event->kind = CPU_SWITCHES;
		copy_field(&event->global, sizeof(event->global), raw, FIELD_PREV_TASK);
		copy_field(&event->next_global, sizeof(event->global), raw, FIELD_NEXT_TASK);
		copy_field(event->comm, sizeof(event->comm) - 1, raw, FIELD_PREV_COMM);
		copy_field(event->next_comm, sizeof(event->comm) - 1, raw, FIELD_NEXT_COMM);
	}
	return true;
}
