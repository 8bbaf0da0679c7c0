/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_HISTORY_H
#define TOOLS_SIFT_HISTORY_H

#include "sift/header.h"

/* Adds the record if a later file needs it too, and returns whether it does. */
bool history_note(struct bytes *history, struct cursor record);

/* Forgets the tasks that had exited before that time, but for processes whose maps another has. */
void history_prune(struct bytes *history, const struct perf_header *header, uint64_t time_ns);

/* Forgets the maps and names that others had replaced by that time, before any task could inherit them. */
void history_drop_replaced(struct bytes *history, const struct perf_header *header,
			   uint64_t time_ns);

#endif
