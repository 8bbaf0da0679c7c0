// SPDX-License-Identifier: MIT
/* Looks a function up by the name that the user gave, and says what else may have been meant. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/demangle.h"
#include "symbol/names.h"
#include "symbol/symbols.h"
#include "util/containers.h"
#include "util/util.h"

#define SUGGESTIONS 8
#define LISTED_MATCHES 20

static bool is_symbol(const struct symbol *symbol, const char *name)
{
	size_t length = strlen(name);
	char *end;

	if (starts_with(name, "0x"))
		return strtoull(name, &end, 16) == symbol->address && !*end;
	if (!starts_with(symbol->name, name))
		return false;
	return !symbol->name[length] ||
	       (symbol_stem_length(symbol->name) == length && !symbol_is_cold(symbol->name));
}

static enum fit fit_of(const struct symbol *symbol, const char *name)
{
	if (!symbol->is_function)
		return FIT_NONE;
	if (is_symbol(symbol, name))
		return FIT_SYMBOL;
	if (!symbol->readable || !symbol_is_mangled(symbol->name) || symbol_is_cold(symbol->name))
		return FIT_NONE;
	return name_fit(name, symbol->readable);
}

static void add(struct matches *matches, struct elf_file *file, const struct symbol *symbol)
{
	for (size_t i = 0; i < arrlenu(matches->list); i++) {
		if (matches->list[i].file == file &&
		    matches->list[i].symbol->address == symbol->address)
			return;
	}
	arrput(matches->list, ((struct match){ file, symbol }));
}

static void add_best(struct matches *matches, struct elf_file *file, const char *name,
		     enum fit worst)
{
	size_t before = arrlenu(matches->list);

	for (size_t i = 0; i < file->symbol_count; i++) {
		enum fit fit = fit_of(&file->symbols[i], name);

		if (fit > worst)
			continue;
		if (fit < worst)
			arrsetlen(matches->list, before);
		worst = fit;
		add(matches, file, &file->symbols[i]);
	}
}

void symbols_find(struct matches *matches, struct elf_file *file, const char *name, enum fit worst)
{
	size_t before = arrlenu(matches->list);

	add_best(matches, file, name, FIT_SYMBOL);
	if (arrlenu(matches->list) > before || worst == FIT_SYMBOL)
		return;
	demangle_file(file);
	add_best(matches, file, name, worst);
}

static bool are_one_function(const struct match *a, const struct match *b)
{
	/* Several programs are those of several processes that are all being watched. */
	if (a->file != b->file)
		return !a->file->is_library && !b->file->is_library;
	/* Static functions in different source files. */
	if (equal(a->symbol->name, b->symbol->name))
		return !a->symbol->is_local && !b->symbol->is_local;
	/* Versions or clones of the symbol that was given. */
	if (!a->symbol->readable || !b->symbol->readable)
		return true;
	return equal(a->symbol->readable, b->symbol->readable) ||
	       names_are_instances(a->symbol->readable, b->symbol->readable);
}

static _Noreturn void die_of_ambiguity(const struct matches *matches, const char *name)
{
	say("'%s' could be several functions. Give --function one or more of these, by name or address:",
	    name);
	for (size_t i = 0; i < arrlenu(matches->list) && i < LISTED_MATCHES; i++) {
		const struct match *match = &matches->list[i];

		demangle_file(match->file);
		fprintf(stderr, "  %s:0x%" PRIx64 "  ", match->file->name, match->symbol->address);
		print_name(stderr, match->symbol->readable, SIZE_MAX);
		fputc('\n', stderr);
	}
	if (arrlenu(matches->list) > LISTED_MATCHES)
		fprintf(stderr, "  and %zu more\n", arrlenu(matches->list) - LISTED_MATCHES);
	exit(EXIT_TROUBLE);
}

void symbols_require_one(const struct matches *matches, const char *name)
{
	for (size_t i = 0; i < arrlenu(matches->list); i++) {
		for (size_t j = 0; j < i; j++) {
			if (!are_one_function(&matches->list[i], &matches->list[j]))
				die_of_ambiguity(matches, name);
		}
	}
}

/* The best come first, and those after the last have no name. */
struct suggestion {
	const char *name;
	size_t distance;
};

static void consider(struct suggestion *best, const char *name, const struct symbol *symbol)
{
	struct suggestion new = { .name = symbol->readable };
	size_t at = 0;

	new.distance = name_distance(name, symbol_is_mangled(name) ? symbol->name : new.name);
	while (at < SUGGESTIONS && best[at].name && best[at].distance <= new.distance &&
	       !equal(best[at].name, new.name))
		at++;
	if (new.distance == SIZE_MAX || at == SUGGESTIONS || equal(best[at].name, new.name))
		return;
	memmove(best + at + 1, best + at, (SUGGESTIONS - 1 - at) * sizeof(*best));
	best[at] = new;
}

static void consider_file(struct suggestion *best, const char *name, struct elf_file *file)
{
	demangle_file(file);
	for (size_t i = 0; i < file->symbol_count; i++) {
		if (file->symbols[i].is_function)
			consider(best, name, &file->symbols[i]);
	}
}

void symbols_die_of_unknown(const char *name, struct elf_file *file, bool whole_list,
			    struct elf_file *more)
{
	struct suggestion best[SUGGESTIONS] = { 0 };

	consider_file(best, name, file);
	for (struct elf_file *each = file->next; whole_list && each; each = each->next)
		consider_file(best, name, each);
	for (struct elf_file *each = more; each; each = each->next)
		consider_file(best, name, each);

	say("there is no function '%s' in '%s'%s. It may have been inlined, or stripped with no debug file installed. If it is in another file, use --function FILE:SYMBOL%s",
	    name, file->name, more ? " or its libraries" : "",
	    best[0].name ? ". These names are close:" : "");
	for (size_t i = 0; i < SUGGESTIONS && best[i].name; i++) {
		fputs("  ", stderr);
		print_name(stderr, best[i].name, SIZE_MAX);
		fputc('\n', stderr);
	}
	exit(EXIT_TROUBLE);
}
