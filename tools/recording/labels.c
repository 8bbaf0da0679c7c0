// SPDX-License-Identifier: MIT
/* Says of each sample whether its gate was open, and what its path was. Adds calls and waits. */
#include <string.h>

#include "recorder/boundary.h"
#include "recording/calls.h"
#include "recording/census.h"
#include "recording/clock.h"
#include "recording/labels.h"
#include "recording/others.h"
#include "recording/sums.h"
#include "util/containers.h"

static struct sift *sift;
static uint64_t started_ns = NEVER, passed_ns;

static struct sift_label label_of(struct spot spot)
{
	static char names[PERFGATE_MAX_LEVELS * NAME_BYTES];
	struct sift_label label = { names,
				    .flags = spot.flags & PLACE_DEEP ? PERFGATE_LABEL_DEEP : 0 };
	struct path *levels[PERFGATE_MAX_LEVELS];

	path_unfold(spot.path, levels);
	for (size_t i = 0; i < spot.path->levels; i++) {
		label.names_size = stpcpy(names + label.names_size, levels[i]->name) + 1 - names;
		label.flags |= levels[i]->is_cut ? PERFGATE_LABEL_CUT : 0;
		label.flags |=
			equal(levels[i]->name, UNREADABLE_NAME) ? PERFGATE_LABEL_UNREADABLE : 0;
	}
	return label;
}

static void add_span(struct sift_label *label, struct perfgate_span_call span)
{
	if (!span.origin_tid)
		return;
	label->flags |= PERFGATE_LABEL_SPAN;
	label->span = span;
	label->span.origin_ns = clock_to_monotonic(span.origin_ns);
}

static bool is_in_recorder(const struct task *task, uint64_t address)
{
	return task->process->recorder_address &&
	       address - task->process->recorder_address < RECORDER_CODE_BYTES;
}

/* A follower's sample does not make its leader's stretch long, so from now on that logs them all. */
static void note_unknown(const struct task *leader)
{
	if (leader && leader->trail && leader->died_ns == NEVER)
		leader->trail->thread->least_stretch_ns = 0;
}

/* A thread that was started in another's calls has its samples in those. */
static void add_calls(struct sift_label *label, struct task *leader, struct spot spot,
		      uint64_t time_ns)
{
	struct task *parent = spot.path->levels && task_is_tied_thread(leader, time_ns) ?
				      tasks_find(leader->ties.parents_tid, time_ns) :
				      NULL;
	struct perfgate_span_call span = calls_note_hit(parent ?: leader, spot, time_ns);

	if (parent) {
		label->call.tid = parent->tid;
		label->call.kind = PERFGATE_CALL_FOLLOWERS_SAMPLE;
	}
	add_span(label, parent && rules.records_calls ? ties_span(&leader->ties, time_ns) : span);
}

static bool judge(const struct sift_sample *sample, struct sift_label *label)
{
	uint64_t time_ns = clock_from_monotonic(sample->time_ns);
	struct task *task = time_ns < passed_ns ? NULL : tasks_find(sample->tid, time_ns);
	struct task *leader = task ? task_leader(task, time_ns) : NULL;
	struct spot spot = task ? task_own_spot(leader, time_ns) : (struct spot){ unknown_path, 0 };

	label->is_ours = time_ns < started_ns;
	if (label->is_ours || (task && is_in_recorder(task, sample->user_ip)))
		return false;
	if (task && others_include(task, spot.path, time_ns)) {
		census.totals.other_threads_samples += others_matter(task, time_ns);
		spot.path = others_are_shown() ? other_threads_path : empty_path;
		leader = task;
	}
	if (task && !task_is_open(task, spot.path, time_ns))
		return false;
	/* Where only the gate is written, a sample that may lie outside it would pass for one inside. */
	if (spot.path == unknown_path) {
		note_unknown(leader);
		if (!rules.labels && (!task || !task_is_open(task, empty_path, time_ns)))
			return false;
	}
	census.totals.state |= PERFGATE_STATE_OPENED;
	census.totals.selected_seen |= spot.path->selected;
	if (task && spot.path->levels && rules.start == PERFGATE_START_CLOSED &&
	    !task_state(task, time_ns))
		census.totals.state |= PERFGATE_STATE_OPENED_BY_NAMES;
	if (!rules.labels)
		return true;
	*label = label_of(spot);
	label->call =
		(struct perfgate_call){ sample->time_ns, 0, leader ? leader->tid : sample->tid,
					leader == task ? PERFGATE_CALL_SAMPLE :
							 PERFGATE_CALL_FOLLOWERS_SAMPLE };
	if (leader && spot.path != unknown_path && spot.path != other_threads_path)
		add_calls(label, leader, spot, time_ns);
	return true;
}

struct sift *labels_open(const struct sift_options *options)
{
	return sift = sift_open(options, judge);
}

void labels_note_start(void)
{
	started_ns = started_ns == NEVER ? tasks_now_ns : started_ns;
}

void labels_add_wait(struct task *task, const struct wait *wait, unsigned int kind,
		     const struct waker_chain *wakers)
{
	struct sift_label label = label_of(wait->spot);
	uint64_t within_ns = wait->end_ns - wait->length_ns / 2 - 1;

	label.call = (struct perfgate_call){ clock_to_monotonic(within_ns), wait->length_ns,
					     task->tid, PERFGATE_CALL_WAIT + kind };
	add_span(&label, calls_note_hit(task, wait->spot, wait->end_ns - 1));
	if (wakers)
		wakers_label(&label, wakers);
	sift_add(sift, task->pid, task->tid, clock_to_monotonic(wait->end_ns - 1), &label);
}

void labels_add_unnamed_call(struct task *task, const struct log_entry *call)
{
	if (rules.records_calls)
		arrput(task->unnamed_calls, *call);
}

static void write_call(const struct ended_call *call, const char *note, uint64_t time_ns)
{
	struct sift_label label = label_of((struct spot){ call->path, 0 });

	label.call = (struct perfgate_call){ clock_to_monotonic(call->start_ns),
					     call->end_ns - call->start_ns, call->tid,
					     PERFGATE_CALL_END };
	add_span(&label, call->span);
	if (note) {
		label.flags |= PERFGATE_LABEL_NOTE;
		snprintf(label.note.text, sizeof(label.note.text), "%s", note);
	}
	sift_add(sift, call->pid, call->tid, clock_to_monotonic(time_ns), &label);
}

void labels_pass(uint64_t time_ns)
{
	if (time_ns <= passed_ns)
		return;
	calls_pass(time_ns, write_call);
	passed_ns = time_ns;
	if (sift)
		sift_pass(sift, clock_to_monotonic(time_ns));
}
