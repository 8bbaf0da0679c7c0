// SPDX-License-Identifier: MIT
/* The records that give tasks their names and maps, with which each file of --switch-output begins. */
#include "sift/history.h"
#include "sift/layout.h"
#include "util/containers.h"

struct task_life {
	uint32_t key;
	uint64_t seen_ns, exit_ns;
	bool needed;
};

/* Whom a record is about. */
struct subject {
	uint32_t pid, tid, parent_pid, parent_tid;
};

void history_note(struct bytes *history, struct cursor record)
{
	uint32_t type = record_head(record).type;

	if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 || type == PERF_RECORD_COMM ||
	    type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT || type >= FIRST_PERF_RECORD ||
	    (type >= PERF_RECORD_NAMESPACES && type <= RECORD_TEXT_POKE))
		bytes_add(history, record.at, record.end - record.at);
}

/* A map outlives the thread that made it. False if the record is about no task. */
static bool find_subject(struct cursor record, struct subject *subject)
{
	uint32_t type = record_head(record).type;
	struct cursor body = record_body(record);

	*subject = (struct subject){ .pid = cursor_u32(&body) };
	if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
		subject->parent_pid = cursor_u32(&body);
		subject->tid = cursor_u32(&body);
		subject->parent_tid = cursor_u32(&body);
	} else if (type == PERF_RECORD_COMM || type == PERF_RECORD_NAMESPACES) {
		subject->tid = cursor_u32(&body);
	} else {
		subject->tid = subject->pid;
	}
	return type <= PERF_RECORD_NAMESPACES;
}

static struct task_life *life_of(struct task_life **lives, uint32_t tid)
{
	if (hmgeti(*lives, tid) < 0)
		hmputs(*lives, ((struct task_life){ .key = tid }));
	return hmgetp(*lives, tid);
}

static void note_lives(struct task_life **lives, struct cursor all,
		       const struct perf_header *header)
{
	struct subject subject;

	for (struct cursor record; record_next(&all, &record);) {
		uint32_t type = record_head(record).type;
		struct task_life *life;
		uint64_t time_ns, *latest;

		if (!find_subject(record, &subject) || type == PERF_RECORD_MMAP ||
		    type == PERF_RECORD_MMAP2)
			continue;
		life = life_of(lives, subject.tid);
		latest = type == PERF_RECORD_EXIT ? &life->exit_ns : &life->seen_ns;
		time_ns = layout_time(header, record_body(record));
		if (time_ns > *latest)
			*latest = time_ns;
	}
}

static bool is_needed(struct task_life **lives, uint32_t tid, uint64_t time_ns)
{
	const struct task_life *life = life_of(lives, tid);

	return life->needed || life->exit_ns <= life->seen_ns || life->exit_ns >= time_ns;
}

static bool need(struct task_life **lives, uint32_t tid)
{
	struct task_life *life = life_of(lives, tid);
	bool is_news = !life->needed;

	life->needed = true;
	return is_news;
}

/* Returns whether it found any more. */
static bool need_parents(struct task_life **lives, struct cursor all, uint64_t time_ns)
{
	struct subject subject;
	bool found = false;

	for (struct cursor record; record_next(&all, &record);) {
		if (!find_subject(record, &subject) || !is_needed(lives, subject.tid, time_ns))
			continue;
		found |= need(lives, subject.pid);
		if (record_head(record).type != PERF_RECORD_FORK)
			continue;
		found |= need(lives, subject.parent_pid);
		found |= need(lives, subject.parent_tid);
	}
	return found;
}

void history_prune(struct bytes *history, const struct perf_header *header, uint64_t time_ns)
{
	struct cursor all = cursor_of(history->data, history->size);
	struct task_life *lives = NULL;
	struct bytes kept = { 0 };
	struct subject subject;

	note_lives(&lives, all, header);
	while (need_parents(&lives, all, time_ns))
		;
	for (struct cursor record; record_next(&all, &record);) {
		if (!find_subject(record, &subject) || is_needed(&lives, subject.tid, time_ns))
			bytes_add(&kept, record.at, record.end - record.at);
	}
	hmfree(lives);
	bytes_free(history);
	*history = kept;
}

/* What a record sets. A later one with the same key replaces it. */
struct setting {
	struct setting_key {
		uint64_t task, forks, start, size;
	} key;
	const char *value; /* the latest record */
};

struct fork_count {
	uint32_t key;
	uint64_t value;
};

/* Takes all the records in their order. False for one that nothing replaces. */
static bool find_setting(struct cursor record, struct fork_count **forks, struct setting_key *key)
{
	struct perf_event_header head = record_head(record);
	struct cursor body = record_body(record);
	bool is_map = head.type == PERF_RECORD_MMAP || head.type == PERF_RECORD_MMAP2;
	struct subject subject;

	if (!find_subject(record, &subject))
		return false;
	if (head.type == PERF_RECORD_FORK) {
		uint64_t count = hmget(*forks, subject.parent_pid);

		hmput(*forks, subject.parent_pid, count + 1);
	}
	*key = (struct setting_key){ subject.tid, .forks = hmget(*forks, subject.pid) };
	cursor_u64(&body);
	key->start = is_map ? cursor_u64(&body) : 0;
	key->size = is_map ? cursor_u64(&body) : 0;
	return is_map ||
	       (head.type == PERF_RECORD_COMM && !(head.misc & PERF_RECORD_MISC_COMM_EXEC));
}

void history_drop_replaced(struct bytes *history, const struct perf_header *header,
			   uint64_t time_ns)
{
	struct cursor all = cursor_of(history->data, history->size), record;
	struct fork_count *forks = NULL;
	struct setting *latest = NULL;
	struct bytes kept = { 0 };
	struct setting_key key;

	for (struct cursor rest = all; record_next(&rest, &record);) {
		if (find_setting(record, &forks, &key) &&
		    layout_time(header, record_body(record)) < time_ns)
			hmput(latest, key, record.at);
	}
	hmfree(forks);
	for (struct cursor rest = all; record_next(&rest, &record);) {
		const struct setting *setting =
			find_setting(record, &forks, &key) ? hmfind(latest, key) : NULL;

		if (!setting || setting->value <= record.at)
			bytes_add(&kept, record.at, record.end - record.at);
	}
	hmfree(forks);
	hmfree(latest);
	bytes_free(history);
	*history = kept;
}
