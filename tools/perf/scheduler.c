// SPDX-License-Identifier: MIT
/* Finds the tracepoints that tell who woke whom, and whether they may be read. */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "perf/scheduler.h"
#include "util/util.h"

#define TRACEFS "/sys/kernel/tracing/"

static const char *const names[NR_SCHEDULER_TRACEPOINTS] = {
	[TRACE_WAKING] = "sched/sched_waking",
	[TRACE_WAKEUP] = "sched/sched_wakeup",
	[TRACE_SWITCH] = "sched/sched_switch",
	[TRACE_HRTIMER_BEGINS] = "timer/hrtimer_expire_entry",
	[TRACE_HRTIMER_ENDS] = "timer/hrtimer_expire_exit",
	[TRACE_TIMER_BEGINS] = "timer/timer_expire_entry",
	[TRACE_TIMER_ENDS] = "timer/timer_expire_exit",
};

static const struct {
	enum scheduler_tracepoint of;
	const char *name;
} fields[NR_SCHEDULER_FIELDS] = {
	[FIELD_WAKING_TASK] = { TRACE_WAKING, " pid;" },
	[FIELD_WOKEN_TASK] = { TRACE_WAKEUP, " pid;" },
	[FIELD_WOKEN_CPU] = { TRACE_WAKEUP, " target_cpu;" },
	[FIELD_PREV_TASK] = { TRACE_SWITCH, " prev_pid;" },
	[FIELD_PREV_COMM] = { TRACE_SWITCH, " prev_comm[" },
	[FIELD_NEXT_TASK] = { TRACE_SWITCH, " next_pid;" },
	[FIELD_NEXT_COMM] = { TRACE_SWITCH, " next_comm[" },
};

static unsigned int number_after(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	return found ? strtoul(found + strlen(key), NULL, 10) : 0;
}

static void read_format(struct scheduler_trace *trace, enum scheduler_tracepoint which)
{
	char *path = formatted(TRACEFS "events/%s/format", names[which]), line[256];
	FILE *file = fopen(path, "re");

	while (file && fgets(line, sizeof(line), file) && !starts_with(line, "print fmt:")) {
		if (starts_with(line, "ID:"))
			trace->ids[which] = number_after(line, "ID:");
		for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
			if (fields[i].of == which && strstr(line, fields[i].name))
				trace->fields[i] =
					(struct trace_field){ number_after(line, "offset:"),
							      number_after(line, "size:") };
		}
	}
	if (file)
		fclose(file);
	free(path);
}

static bool may_open(uint64_t id)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = id,
					.sample_type = PERF_SAMPLE_RAW,
					.disabled = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, sched_getcpu(), -1,
			      PERF_FLAG_FD_CLOEXEC);

	return fd >= 0 && !close(fd);
}

/* perf record fails unless it can copy the first three into its header. */
static bool find(struct scheduler_trace *trace)
{
	if (eaccess(TRACEFS "events/header_page", R_OK) ||
	    eaccess(TRACEFS "printk_formats", R_OK) || eaccess(TRACEFS "saved_cmdlines", R_OK))
		return false;
	for (int i = 0; i < NR_SCHEDULER_TRACEPOINTS; i++) {
		read_format(trace, i);
		if (!trace->ids[i])
			return false;
	}
	for (int i = 0; i < NR_SCHEDULER_FIELDS; i++) {
		if (!trace->fields[i].size)
			return false;
	}
	return may_open(trace->ids[TRACE_WAKING]);
}

const struct scheduler_trace *scheduler_trace(void)
{
	static struct scheduler_trace trace;
	static bool has_looked, is_found;

	is_found |= !has_looked && find(&trace);
	has_looked = true;
	return is_found ? &trace : NULL;
}
