// SPDX-License-Identifier: MIT
/* (other threads): the work of threads that never mark and are in no call, while their process is in one. */
#include <sys/param.h>

#include "recording/others.h"

/* A look at the process takes one at each of its threads, so one serves for this much running time. */
#define LOOK_NS 250000UL

bool others_are_shown(void)
{
	return rules.labels || rules.keeps_rows;
}

bool others_may_include(struct task *task, const struct path *path, uint64_t time_ns)
{
	return has_strict_paths() && !path->levels && task->process->holders > 1 &&
	       !task_has_marked(task, time_ns);
}

bool others_include(struct task *task, const struct path *path, uint64_t time_ns)
{
	return others_may_include(task, path, time_ns) && task_shares_a_path(task, time_ns);
}

bool others_matter(const struct task *task, uint64_t time_ns)
{
	enum gate state = task_state(task, time_ns);

	if (state || rules.start == PERFGATE_START_OPEN)
		return state != GATE_CLOSED && (others_are_shown() || rules.selected.count);
	return !(rules.flags & PERFGATE_CONFIG_IGNORE_NAMES);
}

uint64_t others_note_running(struct task *task, uint64_t since_ns)
{
	struct running_time *time = &task->running_time;
	uint64_t among_ns = 0, step_ns;

	if (!has_strict_paths() || !rules.counts || task_has_marked(task, since_ns))
		return 0;
	for (; since_ns < tasks_now_ns; since_ns += step_ns) {
		step_ns = MIN(tasks_now_ns - since_ns, LOOK_NS - time->all_ns % LOOK_NS);
		if (!(time->all_ns % LOOK_NS)) {
			uint64_t at_ns = since_ns + step_ns / 2;

			time->is_among_others = others_include(task, task_path(task, at_ns), at_ns);
		}
		time->all_ns += step_ns;
		among_ns += time->is_among_others ? step_ns : 0;
	}
	time->among_others_ns += among_ns;
	return others_matter(task, LATEST) ? among_ns : 0;
}
