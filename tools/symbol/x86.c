// SPDX-License-Identifier: MIT
/* Decodes x86-64 and i386 with Capstone. */
#include "symbol/x86.h"

#ifdef __x86_64__
#include <capstone/capstone.h>
#include <dlfcn.h>
#include <string.h>

#include "util/shortage.h"
#include "util/util.h"

#define LONGEST 15
#define TEXT(number) #number
#define LIBRARY(version) "libcapstone.so." TEXT(version)
#define ONE_OF(bytes, byte) memchr(bytes, byte, sizeof(bytes) - 1)

#define PREFIXES "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"
#define PREFIXES_WITHOUT_PROBE "\x26\x2e\x36\x3e\xf0"
#define OPCODES_WITHOUT_PROBE "\x6c\x6d\x6e\x6f\xcc\xcd\xe4\xe5\xe6\xe7\xec\xed\xee\xef\xf1\xf4"

static struct {
	typeof(cs_disasm_iter) *cs_disasm_iter;
	typeof(cs_malloc) *cs_malloc;
	typeof(cs_open) *cs_open;
	typeof(cs_option) *cs_option;
	csh handle;
	cs_insn *decoded;
} lib;

/* What the instructions before have left. A table's address may be loaded long before its jump. */
static struct {
	uint64_t next;
	uint64_t compared, entries;
	uint64_t loaded[X86_REG_ENDING];
	x86_reg added[X86_REG_ENDING]; /* for a register that holds a sum, the other term */
} past;

#define FIND(handle, name) (lib.name = dlsym(handle, #name))

/* Few runs need it, and linking it would slow the start of each. */
static void load_capstone(void)
{
	const char *why = "it has no x86";
	void *library;

	if (lib.decoded)
		return;
	library = shortage_dlopen(LIBRARY(CS_API_MAJOR), &why);
	if (!library || !FIND(library, cs_disasm_iter) || !FIND(library, cs_malloc) ||
	    !FIND(library, cs_open) || !FIND(library, cs_option) ||
	    lib.cs_open(CS_ARCH_X86, CS_MODE_64, &lib.handle))
		die("--function cannot read machine code: %s. Install Capstone (Debian: sudo apt install libcapstone%d)",
		    why, CS_API_MAJOR);
	lib.cs_option(lib.handle, CS_OPT_DETAIL, CS_OPT_ON);
	lib.decoded = allocated(lib.cs_malloc(lib.handle));
}

/* A ModRM byte, with the SIB byte and the displacement that it asks for. */
static unsigned int operand_length(const uint8_t *modrm)
{
	unsigned int mod = *modrm >> 6, has_sib = (*modrm & 7) == 4, base = modrm[has_sib] & 7;

	if (mod == 3)
		return 1;
	return 1 + has_sib + (mod == 1 ? 1 : mod == 2 || base == 5 ? 4 : 0);
}

/*
 * Capstone lacks many of the newer instructions, such as those of AVX-512 and of shadow stacks. None
 * of them branches, and their encodings are regular. Both return 0 for any other instruction.
 */
static unsigned int vector_length(const uint8_t *code, bool wide)
{
	unsigned int opcode = *code == 0xc5 ? 2 : *code == 0xc4 ? 3 : 4;
	unsigned int map = *code == 0xc5 ? 1 : code[1] & 7;

	/* Map 4 has general instructions, whose immediates vary. */
	if (!ONE_OF("\xc5\xc4\x62", *code) || (!wide && code[1] < 0xc0) || map == 4)
		return 0;
	if (map == 1 && code[opcode] == 0x77) /* vzeroupper */
		return opcode + 1;
	return opcode + 1 + operand_length(code + opcode + 1) +
	       (map == 3 || (map == 1 && ONE_OF("\x70\x71\x72\x73\xc2\xc4\xc5\xc6", code[opcode])));
}

static unsigned int escaped_length(const uint8_t *code)
{
	if (*code != 0x0f)
		return 0;
	if (code[1] == 0x38 || code[1] == 0x3a)
		return 3 + operand_length(code + 3) + (code[1] == 0x3a);
	return ONE_OF("\x01\x0d\x1c\x1e\xae\xb9\xc7", code[1]) ? 2 + operand_length(code + 2) : 0;
}

static bool is_in_group(const cs_insn *decoded, uint8_t group)
{
	return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

/* 0 if it depends on a register. */
static uint64_t address_of(const cs_insn *decoded, const x86_op_mem *memory)
{
	if (memory->index || memory->segment)
		return 0;
	if (memory->base == X86_REG_RIP)
		return decoded->address + decoded->size + memory->disp;
	return memory->base ? 0 : memory->disp;
}

static void describe_indirect_jump(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_x86_op *operand = decoded->detail->x86.operands;

	instruction->flow = FLOW_POINTER;
	if (operand->type == X86_OP_MEM) {
		instruction->target = address_of(decoded, &operand->mem);
		if (operand->mem.index && !operand->mem.base)
			instruction->table = operand->mem.disp;
	} else if (past.added[operand->reg]) {
		instruction->flow = FLOW_SWITCH;
		instruction->table = past.loaded[past.added[operand->reg]];
	}
	instruction->entries = past.entries;
}

static void describe_flow(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_x86 *x86 = &decoded->detail->x86;
	bool is_direct = x86->op_count == 1 && x86->operands->type == X86_OP_IMM;

	if (decoded->id == X86_INS_RET)
		instruction->flow = FLOW_RETURN;
	else if (decoded->id == X86_INS_UD2 || decoded->id == X86_INS_HLT)
		instruction->flow = FLOW_STOP;
	else if (decoded->id == X86_INS_INT3 || is_in_group(decoded, CS_GRP_CALL))
		instruction->flow = FLOW_CALL;
	else if (is_direct && decoded->id == X86_INS_JMP)
		instruction->flow = FLOW_JUMP;
	else if (is_direct && (is_in_group(decoded, CS_GRP_JUMP) ||
			       is_in_group(decoded, CS_GRP_BRANCH_RELATIVE)))
		instruction->flow = FLOW_BRANCH;
	else if (decoded->id == X86_INS_JMP)
		describe_indirect_jump(decoded, instruction);
	else if (is_in_group(decoded, CS_GRP_JUMP) || is_in_group(decoded, CS_GRP_RET) ||
		 is_in_group(decoded, CS_GRP_IRET))
		instruction->flow = FLOW_POINTER;
	if (is_direct && instruction->flow != FLOW_NEXT && instruction->flow != FLOW_RETURN)
		instruction->target = x86->operands->imm;
}

static void remember(const cs_insn *decoded, struct instruction *instruction)
{
	const cs_x86_op *to = decoded->detail->x86.operands, *from = to + 1;

	if (decoded->id == X86_INS_CMP)
		past.compared = from->type == X86_OP_IMM ? (uint16_t)(from->imm + 1) : 0;
	if (instruction->flow != FLOW_NEXT) {
		past.entries = decoded->id == X86_INS_JA ? past.compared : 0;
		memset(past.added, 0, sizeof(past.added));
	}
	if (to->type != X86_OP_REG || !(to->access & CS_AC_WRITE))
		return;
	past.added[to->reg] = X86_REG_INVALID;
	if (decoded->id == X86_INS_ADD && from->type == X86_OP_REG) {
		past.added[to->reg] = from->reg;
	} else if (decoded->id == X86_INS_ADD && from->type == X86_OP_MEM) {
		past.added[to->reg] = to->reg;
	} else if (decoded->id == X86_INS_LEA && from->mem.index) {
		past.added[to->reg] = from->mem.base;
	} else if (decoded->id == X86_INS_LEA) {
		instruction->loads = address_of(decoded, &from->mem);
		past.loaded[to->reg] = instruction->loads;
	}
}

static bool decode_rest(const uint8_t *code, uint64_t address, bool wide,
			struct instruction *instruction)
{
	size_t size = LONGEST;

	load_capstone();
	lib.cs_option(lib.handle, CS_OPT_MODE, wide ? CS_MODE_64 : CS_MODE_32);
	if (!lib.cs_disasm_iter(lib.handle, &code, &size, &address, lib.decoded))
		return false;
	instruction->length = lib.decoded->size;
	describe_flow(lib.decoded, instruction);
	remember(lib.decoded, instruction);
	return true;
}

bool x86_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
	bool wide = file->header.e_machine == EM_X86_64, unfit = false;
	uint8_t code[2 * LONGEST] = { 0 }, *opcode = code;
	size_t size = elf_file_read(file, PF_X, address, code, LONGEST);
	unsigned int length;

	for (; ONE_OF(PREFIXES, *opcode) || (wide && *opcode >> 4 == 4); opcode++)
		unfit |= !!ONE_OF(PREFIXES_WITHOUT_PROBE, *opcode);
	/* The kernel takes some vector instructions for the jumps that have the same opcode. */
	length = vector_length(opcode, wide);
	unfit |= length || ONE_OF(OPCODES_WITHOUT_PROBE, *opcode);
	length = length ?: escaped_length(opcode);

	*instruction = (struct instruction){ opcode - code + length, .takes_no_probe = unfit };
	if (address != past.next) {
		past.compared = past.entries = 0;
		memset(past.added, 0, sizeof(past.added));
	}
	if (!length && !decode_rest(code, address, wide, instruction))
		return false;
	if (!memcmp(opcode, "\x0f\xb9", 2)) /* ud1 */
		instruction->flow = FLOW_STOP;
	past.next = address + instruction->length;
	return instruction->length <= size;
}
#else
bool x86_decode(const struct elf_file *file, uint64_t address, struct instruction *instruction)
{
	(void)file;
	(void)address;
	(void)instruction;
	return false;
}
#endif
