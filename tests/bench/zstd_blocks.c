// SPDX-License-Identifier: MIT
/*
 * zstd_blocks [every|tail|wait AMOUNT]: packs and unpacks text with Debian's libzstd, in five regions.
 * The arguments plant a change in `compress`: AMOUNT turns of a loop in every call, ten times as many
 * in every tenth call, or a sleep of AMOUNT nanoseconds in every tenth.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <perfgate/region.h>
#include <zstd.h>

#define BLOCKS 40
#define SIZE (64 << 10)

static char text[SIZE], packed[ZSTD_COMPRESSBOUND(SIZE)], unpacked[SIZE];

static __attribute__((noipa)) void planted(long turns)
{
	for (unsigned long sum = 0; turns--;) {
		sum = sum * 31 + (unsigned char)text[turns % SIZE];
		asm volatile("" : "+r"(sum));
	}
}

static void fill(unsigned int seed)
{
	static const char words[][8] = {
		"the ",	 "region ", "of ",    "a ",	 "profile ", "is ",
		"slow ", "when ",   "calls ", "wait.\n", "and ",     "not "
	};

	PERFGATE_REGION("fill");
	for (size_t at = 0; at + sizeof(*words) <= SIZE; at += strnlen(text + at, sizeof(*words)))
		memcpy(text + at, words[rand_r(&seed) % (sizeof(words) / sizeof(*words))],
		       sizeof(*words));
}

static size_t compress(ZSTD_CCtx *context, int block, const char *change, long amount)
{
	PERFGATE_REGION("compress");
	if (!strcmp(change, "every"))
		planted(amount);
	if (!strcmp(change, "tail") && block % 10 == 9)
		planted(10 * amount);
	if (!strcmp(change, "wait") && block % 10 == 9)
		nanosleep(&(struct timespec){ .tv_nsec = amount }, NULL);
	return ZSTD_compressCCtx(context, packed, sizeof(packed), text, SIZE, 3);
}

static size_t decompress(ZSTD_DCtx *context, size_t size)
{
	PERFGATE_REGION("decompress");
	return ZSTD_decompressDCtx(context, unpacked, SIZE, packed, size);
}

static int verify(size_t size)
{
	size_t wrong = size != SIZE;

	PERFGATE_REGION("verify");
	for (size_t at = 0; at < SIZE; at++)
		wrong += text[at] != unpacked[at];
	return !wrong;
}

int main(int argc, char **argv)
{
	ZSTD_CCtx *packer = ZSTD_createCCtx();
	ZSTD_DCtx *unpacker = ZSTD_createDCtx();

	for (int block = 0; block < BLOCKS; block++) {
		size_t size;

		PERFGATE_REGION("block");
		fill(block);
		size = compress(packer, block, argc > 2 ? argv[1] : "",
				argc > 2 ? atol(argv[2]) : 0);
		if (!verify(decompress(unpacker, size))) {
			fprintf(stderr, "block %d came back changed\n", block);
			return 1;
		}
	}
	ZSTD_freeCCtx(packer);
	ZSTD_freeDCtx(unpacker);
}
