/* SPDX-License-Identifier: MIT */
/* What following a function's code needs to know of an instruction, on any machine. */
#ifndef TOOLS_SYMBOL_INSTRUCTION_H
#define TOOLS_SYMBOL_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum flow {
	FLOW_NEXT,
	FLOW_CALL, /* or a breakpoint: it may not come back. The target is 0 unless it is direct. */
	FLOW_BRANCH, /* to the target, or on */
	FLOW_JUMP,
	FLOW_RETURN,
	FLOW_STOP,
	FLOW_SWITCH, /* a jump to a sum, which is how a table of offsets is used */
	FLOW_POINTER, /* any other indirect jump. The target is where its pointer is kept, or 0. */
};

struct instruction {
	unsigned int length;
	enum flow flow;
	uint64_t target;
	uint64_t loads; /* an address that it puts in a register, or 0 */
	/* The table of an indirect jump, if it is known. A switch's has 32-bit offsets from its start. */
	uint64_t table;
	uint64_t entries; /* 0 if no comparison tells */
	bool follows_epilogue;
	bool takes_no_probe; /* the kernel refuses it, or would step over it wrongly */
	bool binds_next; /* nor can a probe after it stand in for one on it */
};

#endif
