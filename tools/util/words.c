// SPDX-License-Identifier: MIT
/* A growing list of words. */
#include <stdlib.h>
#include <string.h>

#include "util/containers.h"
#include "util/words.h"

void words_add(struct words *words, const char *word)
{
	arrsetcap(words->list, words->count + 2);
	words->list[words->count++] = allocated(strdup(word));
	words->list[words->count] = NULL;
}

void words_add_until(struct words *words, char **first, char **end)
{
	for (; first && first != end && *first; first++)
		words_add(words, *first);
}

void words_insert(struct words *words, size_t index, const char *word)
{
	char *added;

	words_add(words, word);
	added = words->list[words->count - 1];
	for (size_t i = words->count - 1; i > index; i--)
		words->list[i] = words->list[i - 1];
	words->list[index] = added;
}

bool words_have(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++) {
		if (equal(words->list[i], word))
			return true;
	}
	return false;
}

void words_free(struct words *words)
{
	while (words->count)
		free(words->list[--words->count]);
	arrfree(words->list);
}
