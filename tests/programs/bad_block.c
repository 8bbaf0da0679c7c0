// SPDX-License-Identifier: MIT
/*
 * bad_block CASE: fills in its own block, and makes marks.
 *
 *   plain     a name, as a language's runtime would
 *   kernel N  a name at address N
 *   unmapped  a name, in a block that is then unmapped
 *   shared    a name, in memory that may not hold a block
 *   random    a thousand abuses, with a mark after each
 */
#include <err.h>
#include <string.h>

#include "abuse.h"
#include "work.h"

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	void *page = fresh_page(NULL, strcmp(mode, "shared") ? MAP_PRIVATE : MAP_SHARED);
	struct perfgate_marker *block = register_block(page) ?: page;
	unsigned int seed = 1;

	block->state = PERFGATE_MARKER_CHANGE + 1;
	block->name[0] = argc > 2 ? strtoull(argv[2], NULL, 16) : (unsigned long)"by hand";
	if (block->notify)
		prctl(PERFGATE_PRCTL, PERFGATE_MARKER_PUSHED, 0, 0, 0);
	if (!strcmp(mode, "unmapped"))
		munmap(page, ABUSED_SIZE);
	for (int i = 0; i < 1000; i++) {
		if (!strcmp(mode, "random"))
			abuse(block, &seed);
		make_marks(1);
	}
	return 0;
}
