/* SPDX-License-Identifier: MIT */
/* What perf adds to the kernel's records: see its Documentation/perf.data-file-format.txt. */
#ifndef TOOLS_SIFT_FORMAT_H
#define TOOLS_SIFT_FORMAT_H

#include <linux/perf_event.h>
#include <stdint.h>

#define PERF_MAGIC 0x32454c4946524550 /* PERFILE2 */
#define LARGEST_RECORD 65528

/* Older headers of the kernel lack these. */
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)
#define FORMAT_LOST (1U << 4)
#define RECORD_TEXT_POKE 20

enum {
	FIRST_PERF_RECORD = 64,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_FINISHED_ROUND = 68,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_PADDED_COMPRESSED = 83,
};

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_OSRELEASE = 4,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_AUXTRACE = 18,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	NR_FEATURES = 256,
};

struct section {
	uint64_t offset, size;
};

struct stream_header {
	uint64_t magic, size;
};

/* Each attr is followed by the section of its ids, and the data by a section for each feature. */
struct file_header {
	uint64_t magic, size, attr_size;
	struct section attrs, data, unused;
	uint64_t features[NR_FEATURES / 64];
};

#endif
