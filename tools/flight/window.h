/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_FLIGHT_WINDOW_H
#define TOOLS_FLIGHT_WINDOW_H

#include "flight/call.h"
#include "flight/ring.h"

/* The records of one saved file. */
struct window {
	struct ring_state ring;
	uint64_t from_ns, to_ns;
	struct bytes records;
	struct call *calls; /* those with a record, the longest first */
};

/* Fills in the rest. Each open call gets a record as if it had ended when it was seen, as does its wait. */
void window_gather(struct window *window, const struct call *open);

/* Writes a perf.data, and adds the programs that it needs to the list. False with errno. */
bool window_write(const struct window *window, int fd, struct words *programs);

void window_free(struct window *window);

/* False unless the record is that of a call's end. */
bool call_of_record(const struct perf_header *header, struct cursor record, struct call *call);

#endif
