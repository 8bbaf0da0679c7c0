/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_WRITER_H
#define TOOLS_SIFT_WRITER_H

#include "sift/header.h"

/* Writes one perf.data, or one stream. The descriptor stays the caller's. */
struct writer *writer_open(int fd, bool is_stream, const struct perf_header *header,
			   int compression);

/* Takes one whole record. */
void writer_add(struct writer *writer, const void *record, size_t size);

/* A file has these at its next flush. The first is for a feature that keeps its size. */
void writer_update_feature(struct writer *writer, size_t feature, const void *data, size_t size);
void writer_add_feature(struct writer *writer, size_t feature, const struct bytes *data);

/* False, with errno, leaves a file as the last flush did. */
bool writer_flush(struct writer *writer);

/* With, and only, what awaits a flush. */
uint64_t writer_size(const struct writer *writer);
size_t writer_backlog(const struct writer *writer);

void writer_free(struct writer *writer);

#endif
