/* SPDX-License-Identifier: MIT */
/*
 * A trial is a small profiler with a session and a child to watch. It has a process of its own, so
 * it can adopt and call without affecting the next one, and it can end anywhere with no tidying up.
 */
#ifndef TOOLS_DOCTOR_TRIAL_H
#define TOOLS_DOCTOR_TRIAL_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "doctor/check.h"

#define FAULTS_INSIDE 100
#define FAULTS_OUTSIDE 30 /* before the region, and again after it */
#define FAULTS_IN_ALL (FAULTS_INSIDE + 2 * FAULTS_OUTSIDE)

struct trial {
	struct doctor *doctor;
	struct perfgate_session *session;
	pid_t child; /* its gate starts closed */
	int channel;
	void *data;
};

/*
 * A body that returns has passed, and must have called doctor_finds(). Its changes are lost, but
 * for the doctor's message and fix, and the size bytes of data.
 */
enum verdict trial_run(struct doctor *doctor, void (*body)(struct trial *trial), void *data,
		       size_t size);

/* For a trial that counts page faults, to which memory pressure or NUMA balancing can add one. */
enum verdict trial_run_patiently(struct doctor *doctor, void (*body)(struct trial *trial));

_Noreturn void trial_ends(struct trial *trial, enum verdict verdict, const char *format, ...)
	PRINTF(3, 4);

/* Has the child call a function, and waits until that returns or the child execs. */
void trial_ask(struct trial *trial, void (*step)(void));

/* Steps for the child. */
void step_open(void);
void step_close(void);
void step_fault_around_region(void);

/* Page faults, which any user can count exactly. With a period they are filtered, else switched. */
struct perf_event_attr page_faults(unsigned int period);

/* Returns a descriptor, or -1 with errno set. */
int open_event(struct perf_event_attr attr, pid_t pid, int cpu);

/* These end the trial if they fail. An event is one of the child's. */
int trial_open(struct trial *trial, struct perf_event_attr attr);
int trial_add(struct trial *trial, int event);
unsigned long long trial_count(struct trial *trial, int event);
struct perfgate_stats trial_stats(struct trial *trial);

#endif
