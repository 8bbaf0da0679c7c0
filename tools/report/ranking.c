// SPDX-License-Identifier: MIT
/*
 * Only some calls have a record, so a call's place among the records is not its rank. The histogram has
 * all of them to within a bucket, and the rows have the very slowest exactly.
 */
#include <sys/param.h>

#include "report/ranking.h"
#include "util/containers.h"

static struct ranked_bucket *bucket_for(struct ranking *ranking, const struct perfgate_call *call)
{
	return &ranking->buckets[bucket_of_duration((double)call->duration_ns)];
}

struct ranking *ranking_new(const struct study *study, size_t kept)
{
	struct ranking *ranking = allocated(calloc(1, sizeof(*ranking)));

	ranking->kept = MAX(kept, PERFGATE_WORST_CALLS);
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
		ranking->buckets[i].calls = study->buckets[i].calls;
	for (size_t i = 0; i < PERFGATE_WORST_CALLS; i++)
		ranking->worst[i].call = study->worst[i];
	return ranking;
}

static int compare_calls(const void *a, const void *b)
{
	const struct ranked_call *left = a, *right = b;

	if (left->call.duration_ns != right->call.duration_ns)
		return left->call.duration_ns > right->call.duration_ns ? -1 : 1;
	/* The worst calls keep the order that their list has. */
	if (left->rank != right->rank)
		return left->rank - 1 < right->rank - 1 ? -1 : 1;
	return (left->record > right->record) - (left->record < right->record);
}

static void keep_slowest(struct ranked_bucket *bucket, size_t kept)
{
	if (!bucket->slowest)
		return;
	qsort(bucket->slowest, arrlenu(bucket->slowest), sizeof(*bucket->slowest), compare_calls);
	if (arrlenu(bucket->slowest) > kept)
		arrsetlen(bucket->slowest, kept);
}

static void add_known(struct ranking *ranking, struct ranked_call known)
{
	struct ranked_bucket *bucket = bucket_for(ranking, &known.call);

	bucket->known++;
	arrput(bucket->slowest, known);
	if (arrlenu(bucket->slowest) / 2 > ranking->kept)
		keep_slowest(bucket, ranking->kept);
}

static uint64_t starts_apart(const struct perfgate_call *a, const struct perfgate_call *b)
{
	return MAX(a->start_ns, b->start_ns) - MIN(a->start_ns, b->start_ns);
}

/* A row's start and a record's can come from two readings of the clock's offset, and spans can tie. */
void ranking_add(struct ranking *ranking, const struct perfgate_call *call, uint64_t record)
{
	uint64_t nearest_ns = call->duration_ns;
	struct ranked_call *same = NULL;

	for (size_t i = 0; i < PERFGATE_WORST_CALLS; i++) {
		struct ranked_call *worst = &ranking->worst[i];

		if (!worst->record && worst->call.tid == call->tid &&
		    worst->call.duration_ns == call->duration_ns &&
		    starts_apart(&worst->call, call) < nearest_ns) {
			nearest_ns = starts_apart(&worst->call, call);
			same = worst;
		}
	}
	if (same)
		same->record = record;
	else
		add_known(ranking, (struct ranked_call){ .call = *call, .record = record });
}

void ranking_add_open(struct ranking *ranking, const struct perfgate_call *call, uint64_t record)
{
	bucket_for(ranking, call)->calls++;
	ranking_add(ranking, call, record);
}

void ranking_finish(struct ranking *ranking)
{
	uint64_t least_worst_ns = UINT64_MAX;

	for (size_t i = 0; i < PERFGATE_WORST_CALLS && ranking->worst[i].call.duration_ns; i++) {
		least_worst_ns = ranking->worst[i].call.duration_ns;
		ranking->worst[i].rank = i + 1;
		add_known(ranking, ranking->worst[i]);
	}
	for (size_t i = PERFGATE_BUCKETS; i--;) {
		struct ranked_bucket *bucket = &ranking->buckets[i];
		uint64_t rank = ranking->calls;

		keep_slowest(bucket, ranking->kept);
		bucket->calls = MAX(bucket->calls, bucket->known);
		bucket->slower = ranking->calls;
		ranking->calls += bucket->calls;
		for_each(known, bucket->slowest) {
			known->last_rank = known->rank = ++rank;
			if (known->call.duration_ns < least_worst_ns)
				known->last_rank += bucket->calls - bucket->known;
		}
	}
}

size_t ranking_bucket(const struct ranking *ranking, uint64_t rank)
{
	size_t index = 0;

	while (ranking->buckets[index].slower >= rank)
		index++;
	return index;
}

const struct ranked_call *ranking_find(const struct ranking *ranking, uint64_t rank)
{
	const struct ranked_call *found = NULL;

	for_each(known, ranking->buckets[ranking_bucket(ranking, rank)].slowest) {
		if (known->rank <= rank && rank <= known->last_rank)
			found = known;
	}
	return found;
}

uint64_t ranking_nearest(const struct ranking *ranking, uint64_t rank, bool slower)
{
	uint64_t nearest = 0;

	for (size_t i = PERFGATE_BUCKETS; i--;) {
		for_each(known, ranking->buckets[i].slowest) {
			if (known->record && slower && known->rank < rank)
				nearest = known->rank;
			if (known->record && !slower && known->rank > rank)
				return known->rank;
		}
	}
	return nearest;
}

void ranking_free(struct ranking *ranking)
{
	for (size_t i = 0; i < PERFGATE_BUCKETS; i++)
		arrfree(ranking->buckets[i].slowest);
	free(ranking);
}
