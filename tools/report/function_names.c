// SPDX-License-Identifier: MIT
/* From symbols to the names of functions. perf's own leave parameters out, which merges overloads. */
#include <stdlib.h>
#include <string.h>

#include "report/function_names.h"
#include "symbol/demangle.h"
#include "util/numbering.h"
#include "util/util.h"

#define PLT "@plt"

/* Only mangled symbols are here. Each list goes by the numbers before it. */
static struct numbering symbols;
static struct words signatures_of_symbols;
static struct numbering signatures;
static struct words shown_names;

static char *demangled(const char *name)
{
	struct symbol symbol = { .name = name, .is_function = true };

	demangle_file(&(struct elf_file){ .symbols = &symbol, .symbol_count = 1 });
	return symbol.readable;
}

const char *function_signature(const char *symbol)
{
	size_t number;

	if (!symbol_is_mangled(symbol))
		return symbol;
	number = number_of(&symbols, symbol);
	if (number == signatures_of_symbols.count) {
		char *stem = demangled(symbol);
		char *signature = formatted("%s%s", stem, ends_with(symbol, PLT) ? PLT : "");

		words_add(&signatures_of_symbols, signature);
		number_of(&signatures, signature);
		free(signature);
		free(stem);
	}
	return signatures_of_symbols.list[number];
}

/* Only qualifiers follow parameters. Other parentheses are part of a type or a scope. */
static const char *find_parameters(const char *signature)
{
	const char *at = strrchr(signature, ')');
	int depth = 0;

	if (!at || strpbrk(at, ":>"))
		return NULL;
	for (; at > signature; at--) {
		depth += (*at == ')') - (*at == '(');
		if (!depth)
			return at;
	}
	return NULL;
}

/* A template has its return type before a space. The name of an operator can have anything in it. */
static const char *skip_return_type(const char *signature, const char *end)
{
	const char *name = signature;
	int depth = 0;

	for (const char *at = signature; end[-1] == '>' && at < end; at++) {
		if (!depth && starts_with(at, "operator") && (at == name || at[-1] == ':'))
			break;
		depth += !!strchr("<({", *at) - !!strchr(">)}", *at);
		/* What is local to a method follows that method's qualifiers. */
		if (!depth && *at == ' ' && !starts_with(at, " const::"))
			name = at + 1;
	}
	return name;
}

char *function_short_name(const char *signature)
{
	const char *end = find_parameters(signature), *name;

	if (!end)
		return formatted("%s", signature);
	name = skip_return_type(signature, end);
	return formatted("%.*s%s", (int)(end - name), name, ends_with(signature, PLT) ? PLT : "");
}

void function_names_settle(void)
{
	size_t count = signatures.texts.count;
	size_t *short_name_of = allocated(calloc(count + 1, sizeof(size_t)));
	size_t *uses = allocated(calloc(count + 1, sizeof(size_t)));
	struct numbering short_names = { 0 };

	for (size_t i = 0; i < count; i++) {
		char *name = function_short_name(signatures.texts.list[i]);

		short_name_of[i] = number_of(&short_names, name);
		uses[short_name_of[i]]++;
		free(name);
	}
	words_free(&shown_names);
	for (size_t i = 0; i < count; i++)
		words_add(&shown_names, uses[short_name_of[i]] == 1 ?
						short_names.texts.list[short_name_of[i]] :
						signatures.texts.list[i]);
	numbering_free(&short_names);
	free(uses);
	free(short_name_of);
}

const char *function_shown(const char *signature)
{
	size_t number;

	return number_find(&signatures, signature, &number) && number < shown_names.count ?
		       shown_names.list[number] :
		       signature;
}
