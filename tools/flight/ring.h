/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_RING_H
#define TOOLS_FLIGHT_RING_H

#include "sift/output.h"

/* Takes the place of sift's files. The functions below are for one other thread. */
extern const struct sift_sink ring_sink;

/* Before the first record: calls from this length on are to be told of. */
void ring_watch(uint64_t slow_ns);

struct ring_state {
	const struct sift_options *options; /* NULL until perf has begun, as is the header */
	const struct perf_header *header; /* it describes the records as they are kept */
	uint64_t from_ns, to_ns; /* it has all the records between these */
	double turns; /* how many times it could have been filled by now */
};

/* Moves the records of the slow calls that have come since last time to the buffer. */
struct ring_state ring_look(struct bytes *slow_calls);

/* No earlier record will be asked for. */
void ring_forget(uint64_t time_ns);

/* Adds the records that name tasks and maps, and then all others between those times. */
void ring_copy(uint64_t from_ns, uint64_t to_ns, struct bytes *records);

/* Makes a header of its own, which takes more events until perf_header_complete(). */
void ring_copy_header(struct perf_header *copy, const struct perf_header *from);

#endif
