// SPDX-License-Identifier: MIT
/* Numbers for texts. A JSON object serves as the hash table. */
#include "util/numbering.h"
#include "util/util.h"

bool number_find(const struct numbering *numbering, const char *text, size_t *number)
{
	json_t *known = json_object_get(numbering->index, text);

	*number = json_integer_value(known);
	return known;
}

size_t number_of(struct numbering *numbering, const char *text)
{
	size_t number;

	if (number_find(numbering, text, &number))
		return number;
	number = numbering->texts.count;
	words_add(&numbering->texts, text);
	numbering->index = numbering->index ?: json_object();
	if (json_object_set_new_nocheck(numbering->index, text, json_integer((json_int_t)number)))
		die("out of memory");
	return number;
}

void numbering_free(struct numbering *numbering)
{
	words_free(&numbering->texts);
	json_decref(numbering->index);
}
