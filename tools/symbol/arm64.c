// SPDX-License-Identifier: MIT
/*
 * Decodes arm64. Its few branches are told by their bits, since Capstone 4 knows none of those that
 * authenticate a pointer.
 */
#include "symbol/arm64.h"

#define SIZE 4
#define STACK_POINTER 31

/* How far before an indirect jump a compiler works out its target, or takes its frame down. */
#define LOOK_BACK 12

/* Zero, which is an undefined instruction, if there is no code. */
static uint32_t word_at(const struct elf_file *file, uint64_t address)
{
	uint32_t word = 0;

	elf_file_read(file, PF_X, address, &word, SIZE);
	return word;
}

static uint32_t field(uint32_t word, unsigned int lowest, unsigned int bits)
{
	return word >> lowest & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t word, unsigned int lowest, unsigned int bits)
{
	int64_t sign = 1 << (bits - 1);

	return (field(word, lowest, bits) ^ sign) - sign;
}

static unsigned int destination(uint32_t word)
{
	return field(word, 0, 5);
}

static unsigned int source(uint32_t word)
{
	return field(word, 5, 5);
}

static bool is_branch_or_system(uint32_t word)
{
	return (word & 0x1c000000) == 0x14000000;
}

static bool is_hint(uint32_t word)
{
	return (word & 0xfffff01f) == 0xd503201f;
}

/* nop, bti, paciasp and pacibsp, with which functions begin. */
static bool is_steppable_hint(uint32_t word)
{
	return word == 0xd503201f || (word & ~0xc0) == 0xd503241f || (word & ~0x40) == 0xd503233f;
}

/* The address of the latest instruction that sets a register, if it is near. Otherwise 0. */
static uint64_t find_setter(const struct elf_file *file, uint64_t address, unsigned int reg)
{
	for (int i = 0; i < LOOK_BACK; i++) {
		uint32_t word = word_at(file, address -= SIZE);

		if (!is_branch_or_system(word) && destination(word) == reg)
			return address;
	}
	return 0;
}

/* What an instruction adds its offset to, if adrp has set that. Otherwise 0. */
static uint64_t page_for(const struct elf_file *file, uint64_t address)
{
	uint64_t setter = find_setter(file, address, source(word_at(file, address)));
	uint32_t word = word_at(file, setter);

	if ((word & 0x9f000000) != 0x90000000)
		return 0;
	return (setter & ~0xfffULL) + (signed_field(word, 5, 19) * 4 + field(word, 29, 2)) * 0x1000;
}

/* Before version 15, clang's unwind tables do not show that a frame has been taken down. */
static bool follows_epilogue(const struct elf_file *file, uint64_t address)
{
	for (int i = 0; i < LOOK_BACK; i++) {
		uint32_t word = word_at(file, address -= SIZE);

		if (is_branch_or_system(word) && !is_hint(word))
			break;
		/* add sp, sp, #n; and ldp or ldr from [sp], #n */
		if (source(word) == STACK_POINTER &&
		    ((word & 0xff80001f) == 0x9100001f || (word & 0x3bc00000) == 0x28c00000 ||
		     (word & 0x3be00c00) == 0x38400400))
			return true;
	}
	return false;
}

static void describe_indirect_jump(const struct elf_file *file, uint64_t address, unsigned int reg,
				   struct instruction *instruction)
{
	uint64_t setter = find_setter(file, address, reg), page = page_for(file, setter);
	uint32_t word = word_at(file, setter);

	instruction->flow = (word & 0xff000000) == 0x8b000000 ? FLOW_SWITCH : FLOW_POINTER;
	instruction->follows_epilogue = follows_epilogue(file, address);
	if ((word & 0xffc00000) == 0xf9400000 && page) /* ldr */
		instruction->target = page + field(word, 10, 12) * sizeof(uint64_t);
}

static void describe_branch_to_register(const struct elf_file *file, uint64_t address,
					uint32_t word, struct instruction *instruction)
{
	unsigned int operation = field(word, 21, 3);

	/* These bits are set if it authenticates its target. */
	instruction->takes_no_probe = word & 0xc1f;
	if (operation == 1)
		instruction->flow = FLOW_CALL;
	else if (operation == 2)
		instruction->flow = FLOW_RETURN;
	else
		describe_indirect_jump(file, address, source(word), instruction);
}

bool arm64_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
	uint32_t word;

	*instruction = (struct instruction){ .length = SIZE };
	if (address % SIZE || elf_file_read(file, PF_X, address, &word, SIZE) != SIZE)
		return false;
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		instruction->flow = field(word, 31, 1) ? FLOW_CALL : FLOW_JUMP;
		instruction->target = address + signed_field(word, 0, 26) * SIZE;
	} else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
		instruction->flow = FLOW_BRANCH; /* b.cond, cbz, cbnz */
		instruction->target = address + signed_field(word, 5, 19) * SIZE;
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz, tbnz */
		instruction->flow = FLOW_BRANCH;
		instruction->target = address + signed_field(word, 5, 14) * SIZE;
	} else if ((word & 0xfe9ff000) == 0xd61f0000) {
		describe_branch_to_register(file, address, word, instruction);
	} else if ((word & 0xffe0001f) == 0xd4200000 || !(word >> 16)) { /* brk, udf */
		instruction->flow = word >> 16 ? FLOW_CALL : FLOW_STOP;
		instruction->takes_no_probe = true;
	} else if ((word & 0x3f800000) == 0x08000000) {
		/* A trap between an exclusive load and its store would make the store fail for ever. */
		instruction->takes_no_probe = instruction->binds_next = true;
	} else if ((word & 0x9f000000) == 0x10000000) { /* adr */
		instruction->loads = address + signed_field(word, 5, 19) * 4 + field(word, 29, 2);
	} else if ((word & 0xffc00000) == 0x91000000 && page_for(file, address)) { /* add */
		instruction->loads = page_for(file, address) + field(word, 10, 12);
	} else {
		/* The kernel steps over only some system instructions, and over no load of a literal. */
		instruction->takes_no_probe =
			(is_branch_or_system(word) && !is_steppable_hint(word)) ||
			(word & 0x3b000000) == 0x18000000;
	}
	return true;
}
