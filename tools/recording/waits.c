// SPDX-License-Identifier: MIT
/* Gives the time that a thread spends on no CPU to the call that it is in. */
#include "recording/labels.h"
#include "recording/sums.h"
#include "recording/waits.h"

static uint64_t awaited_ns;

void waits_begin(struct task *task, unsigned int kind)
{
	task->waits_since_ns = tasks_now_ns;
	task->wait_kind = kind;
}

/* Only a thread's own calls have waits, and not those that it follows or was forked in. */
static void add_wait(struct task *task)
{
	uint64_t length_ns = tasks_now_ns - task->waits_since_ns;
	struct spot spot;

	if (!task->waits_since_ns || !length_ns || !rules.keeps_rows || sums_are_paused())
		return;
	spot = task_own_spot(task, tasks_now_ns - 1);
	if (spot.path == unknown_path ||
	    (spot.path->levels ? spot.flags & PLACE_INHERITED : !task->opened_ns) ||
	    !task_is_open(task, spot.path, tasks_now_ns - 1))
		return;
	sums_add_wait(task, spot.path, task->wait_kind, length_ns);
	awaited_ns += task->waits_for_us ? length_ns : 0;
	if (rules.records_waits)
		labels_add_wait(task, spot, task->wait_kind, length_ns);
}

void waits_end(struct task *task)
{
	add_wait(task);
	task->waits_since_ns = 0;
	task->waits_for_us = false;
}

void waits_divide(struct task *task)
{
	task->waits_for_us = true;
	add_wait(task);
	task->waits_since_ns = task->waits_since_ns ? tasks_now_ns : 0;
}

uint64_t waits_for_perfgate_ns(void)
{
	return awaited_ns;
}
