// SPDX-License-Identifier: MIT
/*
 * Each line of the input has the lengths, in nanoseconds, of one path's calls that end in a rush.
 * Prints a line of those that get a record.
 */
#include <stdio.h>
#include <stdlib.h>

#include "recording/notable.h"

#define MOST_CALLS 1000

int main(void)
{
	uint64_t lengths[MOST_CALLS];
	enum rarity rarities[MOST_CALLS];
	struct path path = { 0 };
	size_t count = 0;
	char after;

	while (count < MOST_CALLS && scanf("%lu%c", &lengths[count], &after) == 2) {
		rarities[count] = notable_judge(&path, 0, lengths[count]);
		count++;
		if (after != '\n')
			continue;
		for (size_t i = 0; i < count; i++) {
			if (rarities[i] == AMONG_WORST)
				rarities[i] = notable_revise(&path, 0, lengths[i]);
			if (rarities[i] != ORDINARY)
				printf("%lu ", lengths[i]);
		}
		putchar('\n');
		path.id++;
		count = 0;
	}
	return !feof(stdin);
}
