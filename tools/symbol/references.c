// SPDX-License-Identifier: MIT
/* Searches a file's bytes for what may refer to a function. Decoding all its code would take too long. */
#include <stdlib.h>
#include <string.h>

#include "symbol/references.h"
#include "util/containers.h"
#include "util/util.h"

/* A displacement of 32 or 8 bits, which ends its instruction. */
static bool x86_may_refer(uint32_t word, uint64_t at, uint64_t function)
{
	return at + 4 + (int32_t)word == function || at + 1 + (int8_t)word == function;
}

/* The offset of b or bl, that of adr or a conditional branch, or what add puts on a page's address. */
static bool arm64_may_refer(uint32_t word, uint64_t at, uint64_t function)
{
	uint64_t words = (function - at) / 4;

	return !(at % 4) && (!((word ^ words) & 0x3ffffff) || !((word >> 5 ^ words) & 0x7ffff) ||
			     word >> 10 == (0x91000000 >> 10 | (function & 0xfff)));
}

static void search_code(const struct elf_file *file, const GElf_Phdr *segment, const char *bytes,
			uint64_t function, struct references *found)
{
	bool is_arm64 = file->header.e_machine == EM_AARCH64;
	uint32_t word;

	for (size_t i = 0; i < segment->p_filesz; i++) {
		uint64_t at = segment->p_vaddr + i;

		memcpy(&word, bytes + i, sizeof(word));
		if (!(is_arm64 ? arm64_may_refer : x86_may_refer)(word, at, function))
			continue;
		arrput(found->list, at);
	}
}

bool references_find(const struct elf_file *file, uint64_t function, struct references *found)
{
	/* Code at a fixed address has pointers as immediates of 32 bits. */
	size_t size = file->header.e_type == ET_EXEC ? sizeof(uint32_t) : sizeof(uint64_t);
	/* i386 code takes addresses relative to its global offset table. */
	bool is_private = file->header.e_machine != EM_386;
	GElf_Phdr segment;

	for (int i = 0; is_private && gelf_getphdr(file->elf, i, &segment); i++) {
		char *bytes;

		if (segment.p_type != PT_LOAD)
			continue;
		bytes = allocated(calloc(segment.p_filesz + sizeof(uint32_t), 1));
		/* Relocations and the dynamic symbols are among what is loaded. */
		is_private = elf_file_read(file, PF_R, segment.p_vaddr, bytes, segment.p_filesz) ==
				     segment.p_filesz &&
			     !memmem(bytes, segment.p_filesz, &function, size);
		if (is_private && (segment.p_flags & PF_X))
			search_code(file, &segment, bytes, function, found);
		free(bytes);
	}
	return is_private;
}
