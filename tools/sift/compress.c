// SPDX-License-Identifier: MIT
/* As perf record -z has it: one zstd stream to a file, in pieces that are each a record. */
#include <stdlib.h>
#include <zstd.h>

#include "sift/compress.h"
#include "sift/format.h"
#include "util/util.h"

#define TYPE_ZSTD 1
#define PIECE (15 * 4096UL) /* a reader wants whole pages */

_Static_assert(ZSTD_COMPRESSBOUND(PIECE) + sizeof(struct perf_event_header) <= LARGEST_RECORD,
	       "a piece fits a record, however badly it compresses");

struct compressor {
	ZSTD_CCtx *stream;
	int level;
	struct bytes held;
	uint64_t taken, given;
};

struct compression compression_at(int level)
{
	return (struct compression){ .type = TYPE_ZSTD, .level = level, .largest = PIECE };
}

struct compressor *compressor_new(int level)
{
	struct compressor *compressor = allocated(calloc(1, sizeof(*compressor)));

	compressor->stream = allocated(ZSTD_createCCtx());
	compressor->level = level;
	ZSTD_CCtx_setParameter(compressor->stream, ZSTD_c_compressionLevel, level);
	return compressor;
}

/* The record is not padded, since a reader gives all of it to zstd. */
static void compress_piece(struct compressor *compressor, size_t size, struct bytes *out)
{
	static char packed[ZSTD_COMPRESSBOUND(PIECE)];
	ZSTD_inBuffer from = { compressor->held.data, size, 0 };
	ZSTD_outBuffer to = { packed, sizeof(packed), 0 };
	size_t left = ZSTD_compressStream2(compressor->stream, &to, &from, ZSTD_e_flush);
	struct perf_event_header head = { RECORD_COMPRESSED, 0, sizeof(head) + to.pos };

	if (left)
		die("cannot compress the profile: %s. Leave out -z", ZSTD_getErrorName(left));
	bytes_add(out, &head, sizeof(head));
	bytes_add(out, packed, to.pos);
	bytes_drop_front(&compressor->held, size);
	compressor->taken += size;
	compressor->given += head.size;
}

void compressor_add(struct compressor *compressor, const void *record, size_t size,
		    struct bytes *out)
{
	bytes_add(&compressor->held, record, size);
	while (compressor->held.size >= PIECE)
		compress_piece(compressor, PIECE, out);
}

void compressor_flush(struct compressor *compressor, struct bytes *out)
{
	if (compressor->held.size)
		compress_piece(compressor, compressor->held.size, out);
}

struct compression compressor_describe(const struct compressor *compressor)
{
	struct compression compression = compression_at(compressor->level);

	if (compressor->given)
		compression.ratio = (compressor->taken + compressor->given / 2) / compressor->given;
	return compression;
}

void compressor_free(struct compressor *compressor)
{
	ZSTD_freeCCtx(compressor->stream);
	bytes_free(&compressor->held);
	free(compressor);
}
