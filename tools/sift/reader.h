/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_READER_H
#define TOOLS_SIFT_READER_H

#include "sift/header.h"

/* Is given one whole record, which is not compressed. Returns false if that makes no sense. */
typedef bool record_taker(void *context, struct cursor record);

/*
 * Reads a stored profile: a file, a stream that was saved, or the folder of perf record --threads.
 * The header is filled in before the first record, but for perf_header_complete(). Exits on failure.
 */
void read_profile(const char *path, struct perf_header *header, record_taker *take, void *context);

#endif
