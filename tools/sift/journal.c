// SPDX-License-Identifier: MIT
/* The journal as it follows perf's own data: the rules in JSON, and then the entries. */
#include <stdlib.h>
#include <string.h>

#include "sift/journal.h"
#include "sift/replay.h"
#include "util/escape.h"
#include "util/trailer.h"
#include "util/util.h"

#define FORMAT 1

struct journal {
	const char *path;
	FILE *file;
	int timed;
	bool has_begun;
	struct replay replay;
	struct stored_entry next;
	struct bytes names;
};

static void read_entry(struct journal *journal)
{
	struct stored_entry *entry = &journal->next;

	if (!fread_unlocked(entry, offsetof(struct stored_entry, data), 1, journal->file) ||
	    entry->kind >= NR_STORED_KINDS || entry->size > sizeof(entry->data) ||
	    (entry->kind == STORED_END) != (entry->time_ns == UINT64_MAX) ||
	    (entry->kind == STORED_FORK && entry->size != 2 * sizeof(uint32_t)) ||
	    fread_unlocked(entry->data, 1, entry->size, journal->file) != entry->size)
		trailer_die_of_damage(journal->path, TRAILER_JOURNAL);
}

struct journal *journal_load(const char *path)
{
	json_t *head, *names, *name;
	FILE *file = trailer_open(path, TRAILER_JOURNAL, FORMAT, &head);
	struct journal *journal;
	struct replay *rules;
	size_t i;

	if (!file)
		return NULL;
	journal = allocated(malloc(sizeof(*journal)));
	*journal = (struct journal){ .path = path, .file = file };
	rules = &journal->replay;
	if (json_unpack(head, "{s:i, s:i, s:i, s:b, s:o}", "scope", &rules->scope, "start",
			&rules->start, "flags", &rules->flags, "timed", &journal->timed, "selected",
			&names) ||
	    json_array_size(names) > PERFGATE_MAX_SELECTED)
		trailer_die_of_damage(path, TRAILER_JOURNAL);
	json_array_foreach(names, i, name) {
		words_add(&rules->selected, json_string_value(name) ?: "");
		from_hexadecimal(rules->selected.list[i]);
	}
	json_decref(head);
	read_entry(journal);
	return journal;
}

/* Returns the label's flags. */
static uint8_t spell(struct bytes *names, const struct past_path *path)
{
	uint8_t flags;

	if (!path)
		return 0;
	flags = spell(names, path->outer);
	bytes_add(names, path->name, strlen(path->name) + 1);
	return flags | (path->is_cut ? PERFGATE_LABEL_CUT : 0);
}

static void set_path(struct journal *journal, const struct past_path *path, struct replayed *out)
{
	journal->names.size = 0;
	*out = (struct replayed){ .label.flags = spell(&journal->names, path),
				  .timed = journal->timed };
	out->label.names = journal->names.data;
	out->label.names_size = journal->names.size;
}

bool journal_advance(struct journal *journal, uint64_t time_ns, struct replayed *call)
{
	struct replay *replay = &journal->replay;

	while (journal->next.kind != STORED_END && journal->next.time_ns <= time_ns) {
		replay_apply(replay, &journal->next);
		journal->has_begun |= journal->next.kind == STORED_EXEC;
		read_entry(journal);
		if (!replay->ended_task)
			continue;
		set_path(journal, replay->ended.path, call);
		call->label.call =
			(struct perfgate_call){ replay->ended.start_ns,
						replay->now_ns - replay->ended.start_ns,
						replay->ended_task->tid, PERFGATE_CALL_END };
		call->pid = replay->ended_task->pid;
		memcpy(call->comm, replay->ended_task->comm, sizeof(call->comm));
		return true;
	}
	return false;
}

static bool is_unfollowed(const struct replay *replay, const struct past_task *task)
{
	return replay->scope == PERFGATE_SCOPE_TEAM && !task->leads && !task->call &&
	       task->process->vote == STORED_OPEN && replay_gate(replay, task) != STORED_OPEN;
}

/* A sample that perf gives late cannot be placed any more. */
enum journal_verdict journal_judge(struct journal *journal, uint32_t tid, uint64_t time_ns,
				   struct replayed *sample)
{
	static const struct past_path unknown = { .levels = 1, .name = STORED_UNKNOWN };
	struct replay *replay = &journal->replay;
	struct past_task *task = replay_find(replay, tid);
	struct past_task *leader = task ? replay_leader(replay, task) : NULL;

	if (!journal->has_begun)
		return JOURNAL_DROPPED;
	if (!task || leader->is_lost || time_ns < replay->now_ns) {
		set_path(journal, &unknown, sample);
		return JOURNAL_UNKNOWN;
	}
	if (!replay_is_open(replay, task))
		return is_unfollowed(replay, task) ? JOURNAL_UNFOLLOWED : JOURNAL_DROPPED;
	set_path(journal, replay_path(replay, task), sample);
	if (!journal->timed)
		return JOURNAL_KEPT;
	sample->label.call =
		(struct perfgate_call){ leader->boundary_ns, 0, leader->tid,
					leader == task ? PERFGATE_CALL_SAMPLE :
							 PERFGATE_CALL_FOLLOWERS_SAMPLE };
	leader->unnamed.hit |= !leader->depth;
	for (size_t slot = 0; slot < leader->depth; slot++)
		leader->levels[slot].hit = true;
	return JOURNAL_KEPT;
}

void journal_free(struct journal *journal)
{
	replay_free(&journal->replay);
	bytes_free(&journal->names);
	fclose(journal->file);
	free(journal);
}
