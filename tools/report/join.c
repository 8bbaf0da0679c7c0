// SPDX-License-Identifier: MIT
/*
 * A profile that was recorded without the module has the samples of the whole run, and a journal. This
 * goes through both by time, and gives the samples and the records of calls that the module would have.
 */
#include <stdlib.h>
#include <string.h>

#include "model/stored.h"
#include "report/join.h"
#include "util/util.h"

#define MOST_PATHS (1 << 20)

struct ended_call {
	struct perfgate_call call;
	const struct path *path;
	uint32_t pid;
	char comm[16];
};

static struct join {
	const char *path;
	FILE *journal;
	bool timed, has_begun, at_end;
	struct model model;
	struct journal_entry next;
	const struct sample *held;
	struct ended_call ended;
	struct join_losses losses;
} join;

static struct sample labelled;

/* An entry finishes one call at most. */
static void note_call(const struct task *task, const struct level *level, bool finished)
{
	if (!finished || !level->hit)
		return;
	join.ended = (struct ended_call){ { level->start_ns, join.model.now_ns - level->start_ns,
					    task->tid, PERFGATE_CALL_END },
					  level->path,
					  .pid = task->pid };
	memcpy(join.ended.comm, task->comm, sizeof(task->comm));
}

bool join_begin(const char *path)
{
	join = (struct join){ path, .model.call_ended = note_call };
	join.journal = journal_open(path, &join.model.rules, &join.timed);
	if (!join.journal)
		return false;
	model_begin(&join.model, MOST_PATHS);
	journal_read(join.journal, path, &join.next);
	return true;
}

static void set_path(const struct path *path)
{
	static char *names[PERFGATE_MAX_LEVELS + 1];

	labelled.path = (struct words){ names, path->levels };
	labelled.labelled = true;
	labelled.flags = join.timed ? PERFGATE_LABEL_TIMED : 0;
	for (; path->levels; path = path->outer) {
		names[path->levels - 1] = (char *)path->name;
		labelled.flags |= path->is_cut ? PERFGATE_LABEL_CUT : 0;
	}
}

static const struct sample *record_of_call(void)
{
	struct ended_call *ended = &join.ended;

	set_path(ended->path);
	labelled.event = "gate-calls";
	labelled.call = ended->call;
	labelled.pid = (int)ended->pid;
	labelled.tid = (int)ended->call.tid;
	labelled.time_ns = ended->call.start_ns + ended->call.duration_ns;
	labelled.comm = ended->comm;
	ended->path = NULL;
	return &labelled;
}

static void mark_as_hit(struct task *leader, const struct task *task)
{
	labelled.call = (struct perfgate_call){ leader->boundary_ns, 0, leader->tid,
						leader == task ? PERFGATE_CALL_SAMPLE :
								 PERFGATE_CALL_FOLLOWERS_SAMPLE };
	leader->unnamed.hit |= !leader->depth;
	for (size_t slot = 0; slot < leader->depth; slot++)
		leader->levels[slot].hit = true;
}

static bool is_unfollowed(const struct task *task)
{
	if (join.model.rules.scope != PERFGATE_SCOPE_TEAM || task->leads || task->call)
		return false;
	return task->process->vote == GATE_OPEN && model_state(&join.model, task) != GATE_OPEN;
}

/* Returns false if it lay outside the gate. One that perf gives late cannot be placed any more. */
static bool label(const struct sample *sample)
{
	static const struct path top,
		unknown = { (struct path *)&top, .levels = 1, .name = UNKNOWN_REGION };
	struct task *task = model_find(&join.model, sample->tid);
	struct task *leader = task ? model_leader(&join.model, task) : NULL;
	bool is_known = task && !leader->is_lost && sample->time_ns >= join.model.now_ns;

	if (!join.has_begun)
		return false;
	if (is_known && !model_is_open(&join.model, task)) {
		join.losses.unfollowed += is_unfollowed(task);
		return false;
	}
	memcpy(&labelled, sample, offsetof(struct sample, frames[sample->nr_frames]));
	labelled.nr_frames = sample->nr_frames;
	set_path(is_known ? model_path(&join.model, task) : &unknown);
	join.losses.unknown += !is_known;
	if (is_known && join.timed)
		mark_as_hit(leader, task);
	return true;
}

const struct sample *join_next(void)
{
	for (;;) {
		const struct sample *sample;

		if (!join.held && !join.at_end) {
			join.held = samples_next();
			join.at_end = !join.held;
		}
		while (join.next.kind != ENTRY_END &&
		       (join.at_end || join.next.time_ns <= join.held->time_ns)) {
			model_apply(&join.model, &join.next);
			join.has_begun |= join.next.kind == ENTRY_EXEC;
			journal_read(join.journal, join.path, &join.next);
			if (join.ended.path)
				return record_of_call();
		}
		sample = join.held;
		join.held = NULL;
		if (!sample || label(sample))
			return sample ? &labelled : NULL;
	}
}

struct join_losses join_end(void)
{
	model_free(&join.model);
	fclose(join.journal);
	return join.losses;
}
