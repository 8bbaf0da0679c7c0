// SPDX-License-Identifier: MIT
/* From a symbol to the name that a programmer would give its function. */
#include <ctype.h>
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "util.h"

#define RUST_HASH_DIGITS 16
#define LONGEST_SLIP 128

size_t name_stem_length(const char *symbol)
{
	static const char *const clones[] = { ".cold",	     ".constprop.", ".isra.", ".llvm.",
					      ".localalias", ".lto_priv.",  ".part.", ".__uniq." };
	size_t length = strcspn(symbol, "@");

	for (size_t i = 0; i < ARRAY_SIZE(clones); i++) {
		const char *suffix = memmem(symbol, length, clones[i], strlen(clones[i]));

		if (suffix)
			length = suffix - symbol;
	}
	return length;
}

/* The C++ library is slow to load, so only those runs pay for it that meet a C++ name. */
static char *demangle(const char *symbol)
{
	static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);
	static bool tried;
	int status;

	if (!starts_with(symbol, "_Z"))
		return NULL;
	if (!tried) {
		void *library = dlopen("libstdc++.so.6", RTLD_LAZY);

		cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
		tried = true;
	}
	return cxa_demangle ? cxa_demangle(symbol, NULL, NULL, &status) : NULL;
}

/* Removes each run of text from an opening to the closing after it. */
static void cut(char *name, const char *opening, const char *closing)
{
	char *start, *end;

	while ((start = strstr(name, opening)) && (end = strstr(start, closing))) {
		end += strlen(closing);
		memmove(start, end, strlen(end) + 1);
	}
}

static void cut_rust_hash(char *name)
{
	char *colon = strrchr(name, ':');

	if (colon && colon > name && colon[1] == 'h' && strlen(colon + 2) == RUST_HASH_DIGITS &&
	    strspn(colon + 2, "0123456789abcdef") == RUST_HASH_DIGITS)
		colon[-1] = '\0';
}

char *name_readable(const char *symbol)
{
	char *stem = allocated(strndup(symbol, name_stem_length(symbol)));
	char *name = demangle(stem);

	if (!name)
		return stem;
	free(stem);
	cut(name, "[abi:", "]");
	cut(name, "(anonymous namespace)", "::");
	cut_rust_hash(name);
	return name;
}

/* The length that is left without the brackets that close at the given length. */
static size_t before_brackets(const char *name, size_t length, char opening, char closing)
{
	int depth = 0;

	if (!length || name[length - 1] != closing)
		return length;
	for (size_t i = length; i--;) {
		depth += (name[i] == closing) - (name[i] == opening);
		if (!depth)
			return i;
	}
	return length;
}

static size_t before_parameters(const char *name)
{
	const char *last = strrchr(name, ')');

	return last ? before_brackets(name, last + 1 - name, '(', ')') : strlen(name);
}

/* Spaces do not count. What comes before the match can only be a template's return type. */
static bool ends_as(const char *name, size_t length, const char *wanted)
{
	bool may_have_type = memchr(name, '<', before_parameters(name));

	for (size_t left = strlen(wanted); left--;) {
		if (wanted[left] == ' ')
			continue;
		while (length && name[length - 1] == ' ')
			length--;
		if (!length || name[--length] != wanted[left])
			return false;
	}
	return !length || (may_have_type && name[length - 1] == ' ');
}

bool name_abbreviates(const char *wanted, const char *readable)
{
	size_t bare = before_parameters(readable);

	/* These only adjust a pointer, and jump to the function that is meant. */
	if (strstr(readable, " thunk to "))
		return false;
	return ends_as(readable, strlen(readable), wanted) || ends_as(readable, bare, wanted) ||
	       ends_as(readable, before_brackets(readable, bare, '<', '>'), wanted);
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, whatever the case. b has at most LONGEST_SLIP characters. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t row[LONGEST_SLIP + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
			size_t edits = smaller(diagonal + differ, smaller(row[j], row[j + 1]) + 1);

			diagonal = row[j + 1];
			row[j + 1] = edits;
		}
	}
	return row[b_length];
}

size_t name_distance(const char *wanted, const char *readable)
{
	size_t wanted_length = smaller(before_parameters(wanted), LONGEST_SLIP);
	size_t length = before_parameters(readable);
	size_t allowed = 1 + wanted_length / 4;

	if (length <= wanted_length + allowed) {
		size_t edits = count_edits(readable, length, wanted, wanted_length);

		if (edits <= allowed)
			return edits;
	}
	return strcasestr(readable, wanted) ? allowed + length : SIZE_MAX;
}
