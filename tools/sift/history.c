// SPDX-License-Identifier: MIT
/* The records that give tasks their names and maps, with which each file of --switch-output begins. */
#include <stdlib.h>
#include <string.h>

#include "sift/history.h"
#include "sift/layout.h"
#include "util/containers.h"

struct task_life {
	uint32_t key;
	uint64_t seen_ns, exit_ns;
	bool needed;
	const char *name; /* in a record, or NULL */
};

/* A record about a task, other than a map. */
struct event {
	struct cursor record;
	uint64_t time_ns;
};

/* The name that a task got at its fork. */
struct birth_name {
	const char *key; /* the record */
	const char *value;
};

struct fork_record {
	struct perf_event_header head;
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time_ns;
};

struct comm_record {
	struct perf_event_header head;
	uint32_t pid, tid;
	char name[16];
};

/* Whom a record is about. */
struct subject {
	uint32_t pid, tid, parent_pid, parent_tid;
};

bool history_note(struct bytes *history, struct cursor record)
{
	uint32_t type = record_head(record).type;
	bool lasts = type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
		     type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
		     type == PERF_RECORD_EXIT || type >= FIRST_PERF_RECORD ||
		     (type >= PERF_RECORD_NAMESPACES && type <= RECORD_TEXT_POKE);

	if (lasts)
		bytes_add(history, record.at, record.end - record.at);
	return lasts;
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

static int compare_events(const void *a, const void *b)
{
	const struct event *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return (left->record.at > right->record.at) - (left->record.at < right->record.at);
}

/* perf writes one CPU's records after another's. */
static struct event *events_in_order(struct cursor all, const struct perf_header *header)
{
	struct event *events = NULL;
	struct subject subject;

	for (struct cursor record; record_next(&all, &record);) {
		uint32_t type = record_head(record).type;

		if (find_subject(record, &subject) && type != PERF_RECORD_MMAP &&
		    type != PERF_RECORD_MMAP2)
			arrput(events, ((struct event){
					       record, layout_time(header, record_body(record)) }));
	}
	if (events)
		qsort(events, arrlenu(events), sizeof(*events), compare_events);
	return events;
}

static void note_life(struct task_life **lives, struct birth_name **names,
		      const struct event *event)
{
	uint32_t type = record_head(event->record).type;
	struct cursor body = record_body(event->record);
	struct subject subject;
	struct task_life *life;
	const char *inherited;

	find_subject(event->record, &subject);
	inherited = type == PERF_RECORD_FORK ? life_of(lives, subject.parent_tid)->name : NULL;
	life = life_of(lives, subject.tid);
	*(type == PERF_RECORD_EXIT ? &life->exit_ns : &life->seen_ns) = event->time_ns;
	cursor_u64(&body);
	if (type == PERF_RECORD_COMM && memchr(body.at, '\0', body.end - body.at))
		life->name = body.at;
	if (type == PERF_RECORD_FORK) {
		life->name = inherited;
		hmput(*names, event->record.at, inherited);
	}
}

static bool is_needed(struct task_life **lives, uint32_t tid, uint64_t time_ns)
{
	const struct task_life *life = life_of(lives, tid);

	return life->needed || life->exit_ns <= life->seen_ns || life->exit_ns >= time_ns;
}

/* Maps come from a task's process and from that one's ancestors. Going back in time finds them all. */
static void need_processes(struct task_life **lives, const struct event *events, uint64_t time_ns)
{
	struct subject subject;

	for (size_t i = arrlenu(events); i--;) {
		find_subject(events[i].record, &subject);
		if (!is_needed(lives, subject.tid, time_ns))
			continue;
		life_of(lives, subject.pid)->needed = true;
		if (record_head(events[i].record).type == PERF_RECORD_FORK)
			life_of(lives, subject.parent_pid)->needed = true;
	}
}

/* The thread that forked is forgotten, so its process stands in for it, and the name gets a record. */
static void add_orphan(struct bytes *kept, struct cursor record, const char *name)
{
	struct comm_record comm = { .head.type = PERF_RECORD_COMM };
	struct cursor sample_id = record;
	struct fork_record fork;

	if (!cursor_take(&sample_id, 1, sizeof(fork)))
		return;
	memcpy(&fork, record.at, sizeof(fork));
	fork.parent_tid = fork.parent_pid;
	memcpy(bytes_add(kept, record.at, fork.head.size), &fork, sizeof(fork));
	if (!name)
		return;
	_Static_assert(sizeof(comm) == sizeof(fork), "the one is written over the other");
	comm.head.size = fork.head.size;
	comm.pid = fork.pid;
	comm.tid = fork.tid;
	memcpy(comm.name, name, strnlen(name, sizeof(comm.name) - 1));
	memcpy(bytes_add(kept, record.at, fork.head.size), &comm, sizeof(comm));
}

void history_prune(struct bytes *history, const struct perf_header *header, uint64_t time_ns)
{
	struct cursor all = cursor_of(history->data, history->size);
	struct event *events = events_in_order(all, header);
	struct birth_name *names = NULL;
	struct task_life *lives = NULL;
	struct bytes kept = { 0 };
	struct subject subject;

	for_each(event, events)
		note_life(&lives, &names, event);
	need_processes(&lives, events, time_ns);
	for (struct cursor record; record_next(&all, &record);) {
		if (find_subject(record, &subject) && !is_needed(&lives, subject.tid, time_ns))
			continue;
		if (record_head(record).type == PERF_RECORD_FORK &&
		    !is_needed(&lives, subject.parent_tid, time_ns))
			add_orphan(&kept, record, hmget(names, record.at));
		else
			bytes_add(&kept, record.at, record.end - record.at);
	}
	arrfree(events);
	hmfree(names);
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
