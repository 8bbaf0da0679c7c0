// SPDX-License-Identifier: MIT
/* Notes how the program uses the two prctls, and who runs on which side of a gate, for the warnings. */
#include <string.h>
#include <unistd.h>

#include "recording/census.h"
#include "recording/others.h"
#include "util/capture.h"
#include "util/containers.h"

#define FIELDS_BEFORE_USER_TIME 12

struct census census;

static struct task **running;
static uint64_t closed_at_ns;
/* For opens and for closes, a bit for the program's own and one for those of triggers. */
static unsigned int sources[2];

static bool has_made_opener(const struct task *task)
{
	const struct task *opener = tasks_find_live(task->process->opener);

	while (opener && opener != task)
		opener = opener->maker;
	return opener;
}

static bool has_open_maker(const struct task *task)
{
	return task->maker && task_state(task->maker, LATEST) == GATE_OPEN;
}

/* A task that calls during its maker's region has its own idea of what to measure there. */
static void end_sitting_out(struct task *task)
{
	if (!has_open_maker(task))
		census.totals.detached_ns += task->sat_out_ns;
	task->sat_out_ns = 0;
}

static void charge(struct task *task, uint64_t length_ns)
{
	struct perfgate_stats *totals = &census.totals;
	enum gate state = task_state(task, LATEST);

	if (state == GATE_OPEN || (!state && rules.start == PERFGATE_START_OPEN)) {
		totals->followed_ns += length_ns;
		return;
	}
	if (rules.scope == PERFGATE_SCOPE_PROCESS && has_open_maker(task))
		totals->unfollowed_ns += length_ns;
	if (rules.scope != PERFGATE_SCOPE_TEAM)
		return;
	if (task->call && has_open_maker(task))
		task->sat_out_ns += length_ns;
	if (!task->process->open_threads)
		return;
	totals->beside_ns += length_ns;
	if (!task->call && !has_made_opener(task))
		totals->unfollowed_ns += length_ns;
}

void census_pass_time(uint64_t until_ns)
{
	uint64_t length_ns = until_ns > tasks_now_ns ? until_ns - tasks_now_ns : 0;

	tasks_now_ns += length_ns;
	for_each(task, running) {
		(*task)->ran_ns += length_ns;
		census.totals.other_threads_ns +=
			others_note_running(*task, tasks_now_ns - length_ns);
		if (tasks_have_called)
			charge(*task, length_ns);
	}
}

void census_note_running(struct task *task, bool is_running)
{
	for (ptrdiff_t i = 0; task->is_running && i < arrlen(running); i++) {
		if (running[i] == task)
			arrdelswap(running, i);
	}
	task->is_running = is_running;
	if (is_running)
		arrput(running, task);
	if (task->sat_out_ns && !has_open_maker(task))
		end_sitting_out(task);
}

static uint64_t user_time_ns(uint32_t pid)
{
	char *path = formatted("/proc/%u/stat", pid), *text = capture_file(path, NULL);
	const char *field = text ? strrchr(text, ')') : NULL;
	uint64_t ticks;

	for (int i = 0; field && i < FIELDS_BEFORE_USER_TIME; i++)
		field = strchr(field + 1, ' ');
	ticks = field ? strtoull(field, NULL, 10) : 0;
	free(text);
	free(path);
	return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

/* A close that changes nothing is the end of an outer region, or of one that another thread began. */
static void note_idle_close(struct task *task)
{
	if (task->reopened && task->call == GATE_CLOSED)
		census.totals.nested_regions++;
	else if (task->call == GATE_OPEN && rules.scope == PERFGATE_SCOPE_PROCESS)
		census.totals.cut_off_ns += tasks_now_ns - closed_at_ns;
	task->reopened = false;
}

/* A stray close alone may be a worker's way to stay out. With an open that has no close it is not. */
static void note_missed_close(const struct task *task)
{
	census.totals.split_processes += task->call == GATE_OPEN && task->process->strayed;
}

static void note_pairing(struct task *task, bool opens)
{
	if (threads_share_gate())
		return;
	if (opens)
		note_missed_close(task);
	else if (task->call != GATE_OPEN)
		task->process->strayed |= task->process->open_threads;
}

void census_note_call(struct task *task, bool opens, bool is_hit)
{
	struct perfgate_stats *totals = &census.totals;
	enum gate state = task_state(task, LATEST);

	if (!totals->calls++ && !is_hit) {
		totals->before_first_call_ns = user_time_ns(task->pid);
		if (opens == (rules.start == PERFGATE_START_OPEN))
			totals->state |= PERFGATE_STATE_IDLE_FIRST_CALL;
	}
	sources[opens] |= 1U << is_hit;
	totals->state |= sources[opens] == 3 ? PERFGATE_STATE_TWO_SOURCES : 0;
	end_sitting_out(task);
	note_pairing(task, opens);
	task->reopened |= opens && task->call == GATE_OPEN && state == GATE_OPEN;
	task->process->opened_by_hit = opens ? is_hit : task->process->opened_by_hit;
	if (opens)
		task->process->opener = task->tid;
	else if (state == GATE_OPEN)
		closed_at_ns = tasks_now_ns;
	else
		note_idle_close(task);
}

static bool leaves_region_open(const struct task *task)
{
	if (threads_share_gate())
		return task->process->alive == 1 && task->process->vote == GATE_OPEN;
	return task->call == GATE_OPEN;
}

void census_note_exit(struct task *task)
{
	struct spot spot = task_own_spot(task, LATEST);

	census_note_running(task, false);
	census.totals.detached_ns += task->sat_out_ns;
	note_missed_close(task);
	if (leaves_region_open(task)) {
		census.totals.open_regions++;
		if (!task->process->opened_by_hit && !census.open_prctls++)
			memcpy(census.open_comm, task->comm, sizeof(task->comm));
	}
	if (spot.path->levels > task->sealed->levels && !(spot.flags & PLACE_INHERITED) &&
	    !census.open_names++)
		census.open_name = spot.path;
}

void census_note_region(const struct task *task)
{
	struct perfgate_openers *openers = &census.openers;
	struct perfgate_opener *opener = openers->opener;

	census.totals.regions++;
	census.totals.state |= PERFGATE_STATE_OPENED;
	while (opener < openers->opener + openers->count && opener->pid != task->pid)
		opener++;
	openers->more |= opener == openers->opener + PERFGATE_MAX_OPENERS;
	if (opener < openers->opener + openers->count || openers->more)
		return;
	opener->pid = task->pid;
	memcpy(opener->comm, task->comm, sizeof(opener->comm));
	openers->count++;
}
