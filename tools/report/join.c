// SPDX-License-Identifier: MIT
/* Gives the samples of a profile with a journal, and the records of its calls, as any other has them. */
#include <string.h>

#include "report/join.h"
#include "sift/journal.h"

static struct join {
	struct journal *journal;
	const struct sample *held;
	bool at_end;
	struct replayed replayed;
	struct join_losses losses;
} join;

static struct sample labelled;

bool join_begin(const char *path)
{
	join = (struct join){ .journal = journal_load(path) };
	return join.journal;
}

static const struct sample *with_label(void)
{
	static char *names[PERFGATE_MAX_LEVELS + 1];
	const struct sift_label *label = &join.replayed.label;

	labelled.path = (struct words){ names, 0 };
	for (size_t at = 0; at < label->names_size; at += strlen(label->names + at) + 1)
		names[labelled.path.count++] = (char *)label->names + at;
	labelled.labelled = true;
	labelled.flags = label->flags | (join.replayed.timed ? PERFGATE_LABEL_TIMED : 0);
	labelled.call = label->call;
	labelled.note = "";
	return &labelled;
}

static const struct sample *record_of_call(void)
{
	const struct perfgate_call *call = &join.replayed.label.call;

	labelled.event = "gate-calls";
	labelled.pid = (int)join.replayed.pid;
	labelled.tid = (int)call->tid;
	labelled.time_ns = call->start_ns + call->duration_ns;
	labelled.comm = join.replayed.comm;
	return with_label();
}

const struct sample *join_next(void)
{
	for (;;) {
		const struct sample *sample = join.held || join.at_end ? join.held : samples_next();
		enum journal_verdict verdict;

		join.held = sample;
		join.at_end = !sample;
		if (journal_advance(join.journal, sample ? sample->time_ns : UINT64_MAX,
				    &join.replayed))
			return record_of_call();
		if (!sample)
			return NULL;
		join.held = NULL;
		verdict = journal_judge(join.journal, sample->tid, sample->time_ns, &join.replayed);
		join.losses.unknown += verdict == JOURNAL_UNKNOWN;
		join.losses.unfollowed += verdict == JOURNAL_UNFOLLOWED;
		if (verdict != JOURNAL_KEPT && verdict != JOURNAL_UNKNOWN)
			continue;
		memcpy(&labelled, sample, offsetof(struct sample, frames[sample->nr_frames]));
		labelled.nr_frames = sample->nr_frames;
		return with_label();
	}
}

struct join_losses join_end(void)
{
	journal_free(join.journal);
	return join.losses;
}
