// SPDX-License-Identifier: MIT
/*
 * From a symbol to the name that a programmer would give its function. C++ is left to libstdc++.
 * Rust's v0 mangling is left to c++filt, as a program: its library is static, and under the LGPL.
 */
#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/demangle.h"
#include "symbol/names.h"
#include "util/capture.h"
#include "util/shortage.h"
#include "util/util.h"

#define RUST_HASH "17h"
#define RUST_HASH_DIGITS 16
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

/* The C++ library is slow to load, so only those runs pay for it that meet a C++ name. */
static char *demangle_cxx(const char *symbol)
{
	static char *(*cxa_demangle)(const char *name, char *buffer, size_t *size, int *status);
	static bool tried;
	int status = 0;
	char *name;

	if (!tried) {
		const char *why;
		void *library = shortage_dlopen("libstdc++.so.6", &why);

		cxa_demangle = library ? dlsym(library, "__cxa_demangle") : NULL;
		tried = true;
	}
	name = cxa_demangle ? cxa_demangle(symbol, NULL, NULL, &status) : NULL;
	if (!name)
		return status == -1 ? allocated(NULL) : NULL;
	cut(name, "[abi:", "]");
	cut(name, "(anonymous namespace)", "::");
	return name;
}

/* Prints what the start of a legacy name's part stands for. Returns how much of it that took. */
static size_t unescape(FILE *out, const char *text)
{
	static const char *const escapes[][2] = {
		{ "..", "::" },	 { "$SP$", "@" }, { "$BP$", "*" }, { "$RF$", "&" }, { "$LT$", "<" },
		{ "$GT$", ">" }, { "$LP$", "(" }, { "$RP$", ")" }, { "$C$", "," },
	};

	for (size_t i = 0; i < ARRAY_SIZE(escapes); i++) {
		if (starts_with(text, escapes[i][0])) {
			fputs(escapes[i][1], out);
			return strlen(escapes[i][0]);
		}
	}
	if (starts_with(text, "$u")) {
		char *end;
		unsigned long code = strtoul(text + 2, &end, 16);

		if (*end == '$' && code >= ' ' && code <= '~') {
			fputc(code, out);
			return end + 1 - text;
		}
	}
	fputc(*text, out);
	return 1;
}

/* Rust's legacy mangling: "_ZN", parts that each follow their length, a hash as the last, "E". */
static char *demangle_rust_legacy(const char *symbol)
{
	size_t size = strlen(symbol), tail = strlen(RUST_HASH "E") + RUST_HASH_DIGITS;
	const char *at = symbol + strlen("_ZN"), *hash;
	char *name;
	FILE *out;

	if (!starts_with(symbol, "_ZN") || size <= tail)
		return NULL;
	hash = symbol + size - tail;
	if (!starts_with(hash, RUST_HASH) ||
	    strspn(hash + strlen(RUST_HASH), "0123456789abcdef") != RUST_HASH_DIGITS)
		return NULL;
	out = allocated(open_memstream(&name, &size));
	while (at < hash && isdigit((unsigned char)*at)) {
		char *part;
		size_t length = strtoul(at, &part, 10);

		if (part > hash || length > (size_t)(hash - part))
			break;
		for (at = part + starts_with(part, "_$"); at < part + length;)
			at += unescape(out, at);
		if (at < hash)
			fputs("::", out);
	}
	if (fclose(out))
		die("out of memory");
	if (at == hash)
		return name_from_rust(name);
	free(name);
	return NULL;
}

static char *demangle(const char *symbol)
{
	char *stem = allocated(strndup(symbol, symbol_stem_length(symbol)));
	char *name = NULL;

	if (starts_with(stem, "_Z"))
		name = demangle_rust_legacy(stem) ?: demangle_cxx(stem);
	if (!name)
		return stem;
	free(stem);
	return name;
}

static bool needs_name(const struct symbol *symbol)
{
	return symbol->is_function && !symbol->readable;
}

/* Returns a line for each v0 symbol that needs a name, or NULL if there is none. */
static char *filter_rust_v0(const struct elf_file *file)
{
	char *input, *output = NULL;
	size_t size;
	FILE *list = allocated(open_memstream(&input, &size));
	int error = 0;

	for (size_t i = 0; i < file->symbol_count; i++) {
		const char *name = file->symbols[i].name;

		if (needs_name(&file->symbols[i]) && is_rust_v0(name))
			fprintf(list, "%.*s\n", (int)symbol_stem_length(name), name);
	}
	if (fclose(list))
		die("out of memory");
	if (size)
		output = capture_filter((char *[]){ "c++filt", "--no-verbose", NULL }, input,
					&error);
	if (error)
		die("cannot read the Rust names in '%s': c++filt %s. Install binutils, or give --function FILE:SYMBOL with the mangled symbol",
		    file->name, error < 0 ? "failed" : "cannot be run");
	free(input);
	return output;
}

void demangle_file(struct elf_file *file)
{
	char *lines = filter_rust_v0(file), *rest = lines;

	for (size_t i = 0; i < file->symbol_count; i++) {
		struct symbol *symbol = &file->symbols[i];

		if (!needs_name(symbol))
			continue;
		if (rest && is_rust_v0(symbol->name))
			symbol->readable = name_from_rust(formatted("%s", strsep(&rest, "\n")));
		else
			symbol->readable = demangle(symbol->name);
	}
	free(lines);
}
