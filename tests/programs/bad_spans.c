// SPDX-License-Identifier: MIT
/* Makes a mark in each of 300 calls of the region "good", and between them abuses spans, with marks too. */
#include <err.h>

#include "span_abuse.h"
#include "work.h"

int main(void)
{
	struct perfgate_marker *block = register_block(fresh_page(NULL, MAP_PRIVATE));
	struct perfgate_span_data *spans = fresh_page(NULL, MAP_PRIVATE);
	unsigned int seed = 1;

	if (!block)
		errx(1, "the module gave no block");
	/* The module brings no name's page in. */
	(void)*(const volatile char *)"good";
	for (int round = 0; round < 300; round++) {
		push_slot(block, (unsigned long)"good");
		make_marks(1);
		pop_slot(block);
		for (int i = 0; i < 8; i++)
			abuse_span(block, spans, &seed);
		make_marks(1);
		while (pop_slot(block))
			;
	}
	return 0;
}
