/* SPDX-License-Identifier: MIT */
/* All that a program could do to its marker's block, using the ABI without the markers' header. */
#ifndef ABUSE_H
#define ABUSE_H

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <linux/perfgate.h>

#define ABUSED_SIZE 4096

static inline void *fresh_page(void *at, int flags)
{
	return mmap(at, ABUSED_SIZE, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0);
}

static inline struct perfgate_marker *register_block(void *memory)
{
	__u64 answer = 0;

	prctl(PERFGATE_PRCTL, PERFGATE_MARKER_REGISTER, &answer, memory, 0);
	return answer > PERFGATE_MARKER_NEEDS_MEMORY ? (void *)(unsigned long)answer : NULL;
}

/* In the kernel, or at the end of the program's half. */
static inline __u64 foreign_address(unsigned int *seed)
{
	static const __u64 kernel[] = { 0xffffffff81000000, 0xffff888000100000, 0xffff800080010000,
					0xffffffffff600000, 0x00007ffffffffff0, -1ULL };

	return kernel[rand_r(seed) % 6];
}

/* The block stays mapped, though perhaps to other memory than the module has. */
static inline void abuse(struct perfgate_marker *block, unsigned int *seed)
{
	unsigned int choice = rand_r(seed) % 32;

	if (choice < 8) {
		for (size_t i = 0; i < sizeof(*block); i++)
			((volatile char *)block)[i] = rand_r(seed);
	} else if (choice < 20) {
		for (int i = 0; i < PERFGATE_MARKER_SLOTS; i++)
			block->name[i] = choice < 14 ? foreign_address(seed) :
						       (unsigned long)block + rand_r(seed) % 5000;
		block->state = rand_r(seed);
	} else if (choice == 20) {
		fresh_page(block, MAP_FIXED | (rand_r(seed) % 2 ? MAP_SHARED : MAP_PRIVATE));
	} else if (choice == 21) {
		madvise(block, ABUSED_SIZE, MADV_DONTNEED);
	} else {
		prctl(PERFGATE_PRCTL, rand_r(seed) % 9, foreign_address(seed),
		      choice % 2 ? (unsigned long)block + 1024 : foreign_address(seed), 0);
	}
}

#endif
