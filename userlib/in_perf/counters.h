/* SPDX-License-Identifier: MIT */
/* What perf stat tells perfgate of its events, without the module. */
#ifndef USERLIB_IN_PERF_COUNTERS_H
#define USERLIB_IN_PERF_COUNTERS_H

#include <linux/perf_event.h>

/* The variable that has the socket's descriptor. */
#define COUNTERS_SOCKET "PERFGATE_COUNTERS"

enum counter_message_kind {
	COUNTER_OPENS,
	COUNTER_FILTERS,
	COUNTER_READS,
	COUNTER_CLOSES,
};

/* Each is answered with struct perfgate_reading: for a read, one for each member of the group. */
struct counter_message {
	enum counter_message_kind kind;
	int fd, leader;
	struct perf_event_attr attr;
	char filter[4096];
};

#endif
