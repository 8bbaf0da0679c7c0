/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_CPU_LOG_H
#define TOOLS_RECORDING_CPU_LOG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum cpu_event_kind {
	CPU_WAKES,
	CPU_ENQUEUES,
	CPU_SWITCHES,
	CPU_LOSES_RECORDS,
};

/* Tracepoints name a task by its id in the first PID namespace, which is called global here. */
struct cpu_event {
	enum cpu_event_kind kind;
	uint32_t cpu; /* for CPU_ENQUEUES, that of the run queue */
	uint32_t pid,
		tid; /* of the running task; 0 if it is in no namespace of ours, or has gone */
	uint32_t global; /* of the task that is woken, or that leaves the CPU */
	uint32_t context; /* of CPU_WAKES: PERFGATE_WAKER_THREAD, _TIMER or _INTERRUPT */
	uint32_t next_global;
	char comm[16], next_comm[16];
};

/* Returns the descriptor to map for a CPU's records, or -1. */
int cpu_log_open(unsigned int cpu);

/* Once all of those have been mapped. */
void cpu_log_start(void);

/* Takes what follows the header of a sample from that CPU. Its time is on CLOCK_MONOTONIC. */
bool cpu_log_translate(unsigned int cpu, const char *body, size_t size, struct cpu_event *event,
		       uint64_t *time_ns);

/* Closes all but the descriptors that were handed out. */
void cpu_log_close(void);

#endif
