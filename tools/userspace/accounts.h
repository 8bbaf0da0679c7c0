/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_USERSPACE_ACCOUNTS_H
#define TOOLS_USERSPACE_ACCOUNTS_H

#include "userspace/watch.h"

/* What a run without the module has found out, beside the statistics that both backends have. */
struct findings {
	uint64_t astray_ns; /* CPU time of tasks whose own gate differed from the one for all */
	bool lost_markers, lost_tasks, unreachable, late_perf;
	const char *why_no_counters;
};

struct accounts {
	struct perfgate_stats stats;
	struct perfgate_openers openers;
	struct findings findings;
	bool switches; /* there is one gate, which perf's events obey */
	bool is_on;
	struct watch *running;
};

/* Moves the model's clock on, and charges the time to the tasks that run. */
void accounts_pass_time(struct accounts *accounts, struct model *model, uint64_t until_ns);

/* Each is given every entry of a known task: before the model, and unless the task is gone, after. */
void accounts_before(struct accounts *accounts, const struct model *model, struct watch *watch,
		     const struct journal_entry *entry);
void accounts_after(struct accounts *accounts, const struct model *model, struct watch *watch,
		    const struct journal_entry *entry);

#endif
