/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FEATURES_H
#define TOOLS_REPORT_FEATURES_H

#include <stdint.h>
#include <sys/stat.h>

#include "util/words.h"

/* How call stacks were recorded. If not by either of the last two, then from frame pointers. */
struct call_graph {
	bool for_samples; /* waits can have stacks though samples have none */
	bool from_branches;
	uint32_t dump_size; /* of the stack, for DWARF */
};

/* What must be known of a perf.data before its samples. What it does not say is zero. */
struct features {
	struct words events;
	struct words identified, ids; /* the files that have a build ID; those, in hexadecimal */
	struct call_graph call_graph;
	bool kernel_identified;
	char *release; /* of the kernel */
	struct statx_timestamp begun, ended; /* by the times of the file */
};

/* Damage is left for perf to report. */
struct features features_read(const char *path);
void features_free(struct features *features);

/* As much of an ID as perf keeps, in hexadecimal. The caller frees it. */
char *build_id_text(const uint8_t *id, size_t size);

#endif
