// SPDX-License-Identifier: MIT
/* Requests of three stages. In the build pipeline_slower, decode_fields() makes its stage 8% longer. */
#include <perfgate/region.h>

#ifndef MORE_ROUNDS
#define MORE_ROUNDS 0
#endif

#define STAGE(name, rounds)                           \
	__attribute__((noipa)) static void name(void) \
	{                                             \
		for (long i = 0; i < (rounds); i++)   \
			asm volatile("");             \
	}

STAGE(split_lines, 500000)
STAGE(decode_fields, 500000 + MORE_ROUNDS)
STAGE(look_up, 150000)
STAGE(format_reply, 100000)

int main(void)
{
	for (int i = 0; i < 100; i++) {
		PERFGATE_REGION("request");

		perfgate_region_push("parse");
		split_lines();
		decode_fields();
		perfgate_region_pop();
		perfgate_region_push("search");
		look_up();
		perfgate_region_pop();
		perfgate_region_push("reply");
		format_reply();
		perfgate_region_pop();
	}
	return 0;
}
