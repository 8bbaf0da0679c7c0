// SPDX-License-Identifier: MIT
/* Finds the functions that a pattern of --function, such as '*Command', stands for. */
#include <fnmatch.h>
#include <string.h>

#include "symbol/demangle.h"
#include "trigger/patterns.h"
#include "util/containers.h"
#include "util/escape.h"

#define LISTED_NAMES 12

bool pattern_is_one(const char *name)
{
	return strpbrk(name, "*?") && !strpbrk(name, "(<") && !strstr(name, "operator*");
}

static int by_name_and_place(const void *left, const void *right)
{
	const struct pattern_match *a = left, *b = right;
	uint64_t first = a->match.symbol->address, second = b->match.symbol->address;

	return strcmp(a->name, b->name) ?: (first > second) - (first < second);
}

void pattern_find(struct pattern_match **matches, struct elf_file *file, const char *pattern)
{
	elf_file_load_debug(file);
	demangle_file(file);
	for (size_t i = 0; i < file->symbol_count; i++) {
		const struct symbol *symbol = &file->symbols[i];
		struct pattern_match found = { .match = { file, symbol } };

		if (!symbol->is_function || symbol_is_cold(symbol->name) ||
		    strstr(symbol->readable, " thunk to "))
			continue;
		found.name = name_bare(symbol->readable);
		if (fnmatch(pattern, found.name, 0))
			free(found.name);
		else
			arrput(*matches, found);
	}
	if (*matches)
		qsort(*matches, arrlen(*matches), sizeof(**matches), by_name_and_place);
}

void pattern_free(struct pattern_match *matches)
{
	for_each(match, matches)
		free(match->name);
	arrfree(matches);
}

char *pattern_list_names(const struct words *names)
{
	char *text;
	size_t size;
	FILE *list = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < names->count && i < LISTED_NAMES; i++) {
		fputs(i ? ", " : "", list);
		print_escaped(list, names->list[i], "");
	}
	if (names->count > LISTED_NAMES)
		fprintf(list, " and %zu more", names->count - LISTED_NAMES);
	if (fclose(list))
		die("out of memory");
	return text;
}
