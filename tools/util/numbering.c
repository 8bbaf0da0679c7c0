// SPDX-License-Identifier: MIT
/* Numbers for texts. */
#include "util/containers.h"
#include "util/numbering.h"

struct number {
	char *key;
	size_t value;
};

bool number_find(const struct numbering *numbering, const char *text, size_t *number)
{
	const struct number *known = shfind(numbering->index, text);

	*number = known ? known->value : 0;
	return known;
}

size_t number_of(struct numbering *numbering, const char *text)
{
	size_t number;

	if (number_find(numbering, text, &number))
		return number;
	number = numbering->texts.count;
	words_add(&numbering->texts, text);
	shput(numbering->index, numbering->texts.list[number], number);
	return number;
}

void numbering_free(struct numbering *numbering)
{
	words_free(&numbering->texts);
	shfree(numbering->index);
}
