// SPDX-License-Identifier: MIT
/* Keeps the long stays of threads in calls, to tell a span that awaited from one whose thread was taken. */
#include <math.h>

#include "report/stays.h"
#include "util/containers.h"
#include "util/escape.h"

#define SHORTEST_STAY_NS 1e6
/* Past so many, the shorter ones go. */
#define MOST_STAYS 262144
/* A loop that is free again first serves its backlog, for up to this share of the suspension. */
#define BACKLOG_SHARE 0.1
/* A call with less than the first share of a suspension is named with its share, and below the second not at all. */
#define NEARLY_ALL 0.9
#define WORTH_NAMING 0.1

/* The thread was in the path from start to end, but for suspended_ns at unknown times. */
struct stay {
	const struct piece_path *path;
	double start_ns, end_ns, suspended_ns;
	uint32_t tid;
};

static struct stay *stays;
static double least_ns = SHORTEST_STAY_NS;
static bool is_sorted;
/* The thread that was last seen in each open span. */
static TABLE_OF(uint64_t, uint32_t) workers;

static bool is_long(const struct stay *stay)
{
	return stay->end_ns - stay->start_ns - stay->suspended_ns >= least_ns;
}

static void drop_shorter(void)
{
	size_t kept = 0;

	least_ns *= 2;
	for_each(stay, stays) {
		if (is_long(stay))
			stays[kept++] = *stay;
	}
	arrsetlen(stays, kept);
}

static void keep(struct stay stay, const struct words *path)
{
	if (!stay.tid || !path->count || !is_long(&stay))
		return;
	stay.path = pieces_path((const char *const *)path->list, path->count);
	if (stay.path)
		arrput(stays, stay);
	is_sorted = false;
	while (arrlen(stays) > MOST_STAYS)
		drop_shorter();
}

/* A loop can begin and end a span whose work a pool does. Returns 0 if the thread is not known. */
static uint32_t worker_of_ended(const struct sample *record)
{
	uint64_t id = record->span.id, outer_id = record->span.outer_id;
	uint32_t seen = hmget(workers, id);

	if (!seen)
		return record->span.origin_tid == record->call.tid ? record->call.tid : 0;
	(void)hmdel(workers, id);
	if (outer_id && hmlen(workers) < MOST_STAYS)
		hmput(workers, outer_id, seen);
	return seen;
}

void stays_take(const struct sample *sample)
{
	const struct perfgate_call *call = &sample->call;
	uint64_t id = sample->span.id;

	if (sample_is_call(sample)) {
		keep((struct stay){ NULL, (double)call->start_ns,
				    (double)(call->start_ns + call->duration_ns),
				    (double)sample->span.suspended_ns,
				    sample->span.has_ended ? worker_of_ended(sample) : call->tid },
		     &sample->path);
		return;
	}
	/* A wait in no span can be the loop's own, for the very answer that a span awaits. */
	if (!id || call->kind == PERFGATE_CALL_FOLLOWERS_SAMPLE)
		return;
	if (hmlen(workers) < MOST_STAYS)
		hmput(workers, id, sample->tid);
	if (sample_is_wait(sample))
		keep((struct stay){ NULL, (double)sample->time_ns - (double)sample->period,
				    (double)sample->time_ns, 0, sample->tid },
		     &sample->path);
}

static int compare_ends(const void *a, const void *b)
{
	const struct stay *left = a, *right = b;

	if (left->tid != right->tid)
		return left->tid < right->tid ? -1 : 1;
	return (left->end_ns > right->end_ns) - (left->end_ns < right->end_ns);
}

static size_t first_ending_from(uint32_t tid, double end_ns)
{
	struct stay wanted = { .end_ns = end_ns, .tid = tid };
	size_t low = 0, high = arrlenu(stays);

	if (stays && !is_sorted)
		qsort(stays, high, sizeof(*stays), compare_ends);
	is_sorted = true;
	while (low < high) {
		size_t middle = (low + high) / 2;

		if (compare_ends(&stays[middle], &wanted) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Records have only sums of suspended time, so this counts the overlap that is there wherever those lay. */
struct hindrance hindrance_of(const struct piece *record, double part_ns)
{
	double start_ns = (double)record->call.start_ns, end_ns = (double)piece_end_ns(record);
	double suspended_ns = (double)record->span.suspended_ns;
	double entered_ns = end_ns - start_ns - suspended_ns;
	uint32_t tid = record->call.tid;
	struct hindrance found = { 0 };

	if (suspended_ns < least_ns || suspended_ns < entered_ns / 2)
		return found;
	for (size_t i = first_ending_from(tid, end_ns - entered_ns - BACKLOG_SHARE * suspended_ns);
	     i < arrlenu(stays) && stays[i].tid == tid &&
	     stays[i].end_ns < end_ns + suspended_ns / 2;
	     i++) {
		const struct stay *stay = &stays[i];
		double ns = fmin(stay->end_ns, end_ns) - fmax(stay->start_ns, start_ns) -
			    stay->suspended_ns - entered_ns;

		/* One that went on past the span's end lay around it, as a region around the loop does. */
		if (ns <= suspended_ns / 2 || stay->end_ns - stay->suspended_ns > end_ns)
			continue;
		if (!found.path || stay->path->levels > found.path->levels ||
		    (stay->path->levels == found.path->levels && ns > found.ns))
			found = (struct hindrance){ stay->path, ns };
	}
	found.ns *= part_ns / suspended_ns;
	return found;
}

static double share_of(const struct hindrance *hindrance, double suspended_ns)
{
	return hindrance->path && suspended_ns > 0 ? fmin(hindrance->ns / suspended_ns, 1) : 0;
}

char *hindrance_text(const struct hindrance *hindrance, double suspended_ns)
{
	double share = share_of(hindrance, suspended_ns);
	char *text;
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t level = 0; share >= WORTH_NAMING && level < hindrance->path->levels; level++) {
		fputs(level ? " > " : ", while its thread was in ", out);
		print_escaped(out, hindrance->path->names[level], "");
	}
	if (share >= WORTH_NAMING && share < NEARLY_ALL)
		fprintf(out, " for %.0f%% of that", 100 * share);
	if (fclose(out))
		die("out of memory");
	return text;
}

void hindrance_add_json(json_t *cause, const struct hindrance *hindrance, double suspended_ns)
{
	double share = share_of(hindrance, suspended_ns);
	json_t *object, *path;

	if (share < WORTH_NAMING)
		return;
	object = put_member(cause, "thread_in", json_object());
	path = put_member(object, "path", json_array());
	for (size_t level = 0; level < hindrance->path->levels; level++)
		put_element(path, text_json(hindrance->path->names[level]));
	put_member(object, "share", number_json(rint(100 * share) / 100));
}

void stays_free(void)
{
	arrfree(stays);
	hmfree(workers);
	least_ns = SHORTEST_STAY_NS;
}
