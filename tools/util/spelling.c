// SPDX-License-Identifier: MIT
/* Finds the name that is closest to a misspelt word. */
#include <string.h>
#include <sys/param.h>

#include "util/spelling.h"

#define LONGEST 32
#define SHORTEST_PREFIX 3

/* How many letters must be added, dropped, replaced or swapped with a neighbour. */
static size_t edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[LONGEST + 1][LONGEST + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t least = i + j;

			if (i && j)
				least = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					    cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = MIN(least, cost[i - 2][j - 2] + 1);
			cost[i][j] = least;
		}
	}
	return cost[a_length][b_length];
}

void spelling_offer(struct spelling *spelling, const char *name)
{
	const char *word = spelling->word + strspn(spelling->word, "-");
	const char *bare = name + strspn(name, "-");
	size_t length = strcspn(word, "="), allowed = length < 6 ? 1 : 2, distance;

	if (length > LONGEST || strlen(bare) > LONGEST)
		return;
	distance = edits(word, length, bare, strlen(bare));
	if (length >= SHORTEST_PREFIX && !strncmp(word, bare, length))
		distance = MIN(distance, allowed);
	if (distance <= allowed && (!spelling->best || distance < spelling->distance)) {
		spelling->best = name;
		spelling->distance = distance;
	}
}
