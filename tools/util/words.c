// SPDX-License-Identifier: MIT
/* A growing list of words. */
#include <stdlib.h>
#include <string.h>

#include "util/util.h"
#include "util/words.h"

void words_add(struct words *words, const char *word)
{
	words->list = allocated(reallocarray(words->list, words->count + 2, sizeof(*words->list)));
	words->list[words->count++] = allocated(strdup(word));
	words->list[words->count] = NULL;
}

void words_add_until(struct words *words, char **first, char **end)
{
	for (; first && first != end && *first; first++)
		words_add(words, *first);
}

void words_free(struct words *words)
{
	while (words->count)
		free(words->list[--words->count]);
	free(words->list);
	words->list = NULL;
}
