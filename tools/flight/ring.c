// SPDX-License-Identifier: MIT
/* The latest records of a run, in memory. The thread that sifts adds to it, and never waits for a disk. */
#include <pthread.h>
#include <sys/param.h>

#include "flight/call.h"
#include "flight/ring.h"
#include "sift/history.h"
#include "util/containers.h"

#define USUAL_BYTES (32 << 20)
#define CHUNK_BYTES (sizeof(uint64_t) + (64 << 10))
#define MOST_SLOW_BYTES (1 << 20)
#define LEAST_HISTORY_BYTES (64 << 10)
/* The record of a fork may come so much later than that of its parent's exit. */
#define DISORDER_NS SECOND

/* Records, each after its time. */
struct chunk {
	struct bytes entries;
	uint64_t newest_ns;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sift_options options;
static struct perf_header header;
static struct ring_state state;
static struct chunk *chunks;
static size_t most_chunks, pruned_size = LEAST_HISTORY_BYTES;
static struct bytes history, slow;
static uint64_t least_slow_ns;

void ring_watch(uint64_t slow_ns)
{
	least_slow_ns = slow_ns;
}

static struct bytes copy_of(const struct bytes *bytes)
{
	struct bytes copy = { 0 };

	if (bytes->data)
		bytes_add(&copy, bytes->data, bytes->size);
	return copy;
}

void ring_copy_header(struct perf_header *copy, const struct perf_header *from)
{
	*copy = (struct perf_header){ .end_mark = from->end_mark };
	for_each(each, from->events) {
		struct recorded_event event = { each->attr, each->written_type,
						copy_of(&each->whole_attr), copy_of(&each->ids),
						formatted("%s", each->name) };

		event.attr.sample_type = event.written_type;
		arrput(copy->events, event);
	}
	for_each(id, from->ids)
		arrput(copy->ids, *id);
	for (size_t i = 0; i < NR_FEATURES; i++) {
		if (i != FEATURE_EVENT_DESC)
			copy->features[i] = copy_of(&from->features[i]);
	}
}

static void begin(const struct sift_options *given, const struct perf_header *from)
{
	pthread_mutex_lock(&lock);
	options = *given;
	ring_copy_header(&header, from);
	most_chunks = MAX((options.max_bytes ?: USUAL_BYTES) / CHUNK_BYTES, 2);
	state.options = &options;
	state.header = &header;
	pthread_mutex_unlock(&lock);
}

static bool next_entry(struct cursor *entries, uint64_t *time_ns, struct cursor *record)
{
	*time_ns = cursor_u64(entries);
	return record_next(entries, record);
}

/* What names tasks and maps is kept for as long as they last. */
static void drop_oldest(void)
{
	struct cursor rest = cursor_of(chunks->entries.data, chunks->entries.size), record;
	uint64_t time_ns;

	while (next_entry(&rest, &time_ns, &record))
		history_note(&history, record);
	state.from_ns = MAX(state.from_ns, chunks->newest_ns + 1);
	bytes_free(&chunks->entries);
	arrdel(chunks, 0);
	if (history.size <= 2 * pruned_size)
		return;
	history_prune(&history, &header, minus(state.from_ns, DISORDER_NS));
	history_drop_replaced(&history, &header, state.from_ns);
	pruned_size = MAX(history.size, LEAST_HISTORY_BYTES);
}

static void keep(struct cursor record, uint64_t time_ns)
{
	size_t size = record.end - record.at;
	struct chunk *last;

	if (!arrlen(chunks) ||
	    arrlast(chunks).entries.size + sizeof(time_ns) + size >= CHUNK_BYTES) {
		if (arrlenu(chunks) >= most_chunks)
			drop_oldest();
		arrput(chunks,
		       ((struct chunk){ { allocated(malloc(CHUNK_BYTES)), 0, CHUNK_BYTES }, 0 }));
		state.turns += 1 / (double)most_chunks;
	}
	last = &arrlast(chunks);
	bytes_add_u64(&last->entries, time_ns);
	bytes_add(&last->entries, record.at, size);
	last->newest_ns = MAX(last->newest_ns, time_ns);
}

static void add_record(struct cursor record)
{
	bool is_timed = record_head(record).type < FIRST_PERF_RECORD;

	pthread_mutex_lock(&lock);
	keep(record, is_timed ? layout_time(&header, record_body(record)) : 0);
	pthread_mutex_unlock(&lock);
}

/* The period of a call's record is its length. */
static void add_sample(struct cursor record, const struct parsed_sample *sample)
{
	pthread_mutex_lock(&lock);
	keep(record, sample->facts.time_ns);
	if (sample->facts.period >= least_slow_ns && equal(sample->event->name, CALLS_EVENT) &&
	    slow.size < MOST_SLOW_BYTES)
		bytes_add(&slow, record.at, record.end - record.at);
	pthread_mutex_unlock(&lock);
}

static void pass(uint64_t time_ns)
{
	pthread_mutex_lock(&lock);
	state.to_ns = time_ns;
	pthread_mutex_unlock(&lock);
}

const struct sift_sink ring_sink = { begin, add_record, add_sample, pass };

struct ring_state ring_look(struct bytes *slow_calls)
{
	struct ring_state now;

	pthread_mutex_lock(&lock);
	now = state;
	*slow_calls = slow;
	slow = (struct bytes){ 0 };
	pthread_mutex_unlock(&lock);
	return now;
}

void ring_forget(uint64_t time_ns)
{
	pthread_mutex_lock(&lock);
	while (arrlen(chunks) > 1 && chunks->newest_ns < time_ns)
		drop_oldest();
	pthread_mutex_unlock(&lock);
}

void ring_copy(uint64_t from_ns, uint64_t to_ns, struct bytes *records)
{
	pthread_mutex_lock(&lock);
	bytes_add(records, history.data, history.size);
	for_each(chunk, chunks) {
		struct cursor rest = cursor_of(chunk->entries.data, chunk->entries.size), record;

		for (uint64_t time_ns; next_entry(&rest, &time_ns, &record);) {
			if (time_ns < from_ns)
				history_note(records, record);
			else if (time_ns <= to_ns)
				bytes_add(records, record.at, record.end - record.at);
		}
	}
	pthread_mutex_unlock(&lock);
}
