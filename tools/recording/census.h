/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RECORDING_CENSUS_H
#define TOOLS_RECORDING_CENSUS_H

#include "recording/findings.h"
#include "recording/tasks.h"

/* How the program used its gates. */
struct census {
	struct perfgate_stats totals; /* as the run's JSON has them */
	struct perfgate_openers openers;
	struct findings findings;
	uint64_t open_prctls,
		open_names; /* threads that ended by themselves inside such a region */
	const struct path *open_name; /* the first */
	char open_comm[16];
};

extern struct census census;

/* Moves the tasks' clock on, and charges the time to those that run. */
void census_pass_time(uint64_t until_ns);
void census_note_running(struct task *task, bool is_running);

/* These come before the change. A hit is a prctl that counts as a trigger's. */
void census_note_call(struct task *task, bool opens, bool is_hit);
void census_note_exit(struct task *task);

/* A gate has gone from closed to open for the task. */
void census_note_region(const struct task *task);

#endif
