// SPDX-License-Identifier: MIT
/* From a symbol to the name that a programmer would give its function, with libiberty. */
#include <stdlib.h>
#include <string.h>

/* Its header has its own of both. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#undef ARRAY_SIZE

#include "symbol/demangle.h"
#include "symbol/names.h"
#include "util/util.h"

#define V0_CHARACTERS "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Two dots are Rust's way to write "::". */
static const char *find_suffix(const char *symbol, const char *suffix)
{
	const char *at = strstr(symbol, suffix);

	while (at && at > symbol && at[-1] == '.')
		at = strstr(at + 1, suffix);
	return at;
}

size_t symbol_stem_length(const char *symbol)
{
	static const char *const clones[] = { ".cold",	     ".constprop.", ".isra.", ".llvm.",
					      ".localalias", ".lto_priv.",  ".part.", ".__uniq." };
	size_t length = strcspn(symbol, "@");

	for (size_t i = 0; i < ARRAY_SIZE(clones); i++) {
		const char *suffix = find_suffix(symbol, clones[i]);

		if (suffix && suffix < symbol + length)
			length = suffix - symbol;
	}
	return length;
}

bool symbol_is_cold(const char *symbol)
{
	return find_suffix(symbol, ".cold");
}

static bool is_rust_v0(const char *symbol)
{
	return starts_with(symbol, "_R") && symbol[2] && strchr("IMNXY", symbol[2]) &&
	       strspn(symbol, V0_CHARACTERS) == symbol_stem_length(symbol);
}

bool symbol_is_mangled(const char *symbol)
{
	return starts_with(symbol, "_Z") || is_rust_v0(symbol);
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

/* Rust comes first, since its legacy mangling is valid C++ too. */
static char *demangle(const char *symbol)
{
	char *stem = allocated(strndup(symbol, symbol_stem_length(symbol)));
	char *name = rust_demangle(stem, DMGL_NO_OPTS);

	if (name) {
		free(stem);
		return name_from_rust(name);
	}
	name = cplus_demangle_v3(stem, DMGL_PARAMS);
	if (!name)
		return stem;
	free(stem);
	cut(name, "[abi:", "]");
	cut(name, "(anonymous namespace)", "::");
	return name;
}

void demangle_file(struct elf_file *file)
{
	for (size_t i = 0; i < file->symbol_count; i++) {
		struct symbol *symbol = &file->symbols[i];

		if (symbol->is_function && !symbol->readable)
			symbol->readable = demangle(symbol->name);
	}
}
