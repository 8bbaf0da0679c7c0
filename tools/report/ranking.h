/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_RANKING_H
#define TOOLS_REPORT_RANKING_H

#include "report/study.h"

/* A call that is known by itself, and not only as a count in the histogram. */
struct ranked_call {
	struct perfgate_call call;
	uint64_t record; /* what its owner knows it by; 0 for a worst call that has no record */
	uint64_t rank, last_rank; /* from 1; they differ if unknown calls share its bucket */
};

/* Where the known calls of a study stand among all of its calls, the slowest first. */
struct ranking {
	size_t kept; /* of each bucket, the slowest so many */
	uint64_t calls;
	struct ranked_call worst[PERFGATE_WORST_CALLS];
	struct ranked_bucket {
		uint64_t calls, known;
		uint64_t slower; /* the calls in all higher buckets */
		struct ranked_call *slowest;
	} buckets[PERFGATE_BUCKETS];
};

struct ranking *ranking_new(const struct study *study, size_t kept);
void ranking_add(struct ranking *ranking, const struct perfgate_call *call, uint64_t record);

/* For one that the histogram lacks. */
void ranking_add_open(struct ranking *ranking, const struct perfgate_call *call, uint64_t record);

/* The rest need this to have been called, after the last call. */
void ranking_finish(struct ranking *ranking);

/* The call that has or may have that rank, or NULL. The rank is from 1 to the number of calls. */
const struct ranked_call *ranking_find(const struct ranking *ranking, uint64_t rank);
size_t ranking_bucket(const struct ranking *ranking, uint64_t rank);

/* The nearest rank to that one, slower or quicker, whose call has a record. 0 if there is none. */
uint64_t ranking_nearest(const struct ranking *ranking, uint64_t rank, bool slower);

void ranking_free(struct ranking *ranking);

#endif
