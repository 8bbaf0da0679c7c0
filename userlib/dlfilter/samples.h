/* SPDX-License-Identifier: MIT */
/*
 * What samples.so has perf script write before each sample, for perfgate report: the mark at the start
 * of a line, a struct sample_head, and the texts whose sizes that gives.
 */
#ifndef PERFGATE_DLFILTER_SAMPLES_H
#define PERFGATE_DLFILTER_SAMPLES_H

#include <stdint.h>

#include <perfgate.h>

#define SAMPLES_LIBRARY "samples.so"
#define SAMPLE_MARK '\036'

enum sample_text {
	SAMPLE_NAMES, /* of its label, each ended by a NUL */
	SAMPLE_COMM,
	SAMPLE_EVENT,
	SAMPLE_NOTE,
	SAMPLE_WAKERS, /* the raw data before the names, with PERFGATE_LABEL_WAKERS */
	NR_SAMPLE_TEXTS,
};

struct sample_head {
	uint64_t period, time_ns;
	struct perfgate_call call; /* these two are zero if it has none */
	struct perfgate_span_call span;
	int32_t pid, tid;
	uint16_t label_version; /* 0 for no label */
	uint16_t label_flags;
	uint32_t sizes[NR_SAMPLE_TEXTS];
};

#endif
