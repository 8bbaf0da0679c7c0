/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_JOIN_H
#define TOOLS_REPORT_JOIN_H

#include "report/samples.h"

/* What became of the samples that got no label. */
struct join_losses {
	uint64_t unknown;
	uint64_t unfollowed; /* left out while another task had the gate open by a call */
};

/* Returns false if the file has no journal. Otherwise join_next() takes the place of samples_next(). */
bool join_begin(const char *path);
const struct sample *join_next(void);
struct join_losses join_end(void);

#endif
