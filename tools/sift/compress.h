/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SIFT_COMPRESS_H
#define TOOLS_SIFT_COMPRESS_H

#include "sift/bytes.h"

/* The header's feature COMPRESSED. */
struct compression {
	uint32_t version, type, level, ratio;
	uint32_t largest; /* what one record can unpack to */
};

struct compression compression_at(int level);

struct compressor *compressor_new(int level);

/* Holds records back, and adds those that it has compressed to out. */
void compressor_add(struct compressor *compressor, const void *record, size_t size,
		    struct bytes *out);
void compressor_flush(struct compressor *compressor, struct bytes *out);

/* As of the last flush. */
struct compression compressor_describe(const struct compressor *compressor);

void compressor_free(struct compressor *compressor);

#endif
