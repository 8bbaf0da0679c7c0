/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_WHOLE_BLOCKS_H
#define TOOLS_REPORT_WHOLE_BLOCKS_H

#include "report/pieces.h"

/* Finds each block that has the wait for a CPU after it as a piece of its own. */
void whole_blocks_find(void);

/* Makes such a block as long as both. Returns false for the second, which is then to be left out. */
bool whole_blocks_join(struct piece *piece);

/* The part of a joined block that was thought to be that wait. */
uint64_t whole_block_queued_ns(const struct piece *piece);

void whole_blocks_free(void);

#endif
