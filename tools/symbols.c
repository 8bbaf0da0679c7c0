// SPDX-License-Identifier: MIT
/* Looks a function up by the name that the user gave, and says what else may have been meant. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "names.h"
#include "symbols.h"
#include "util.h"

#define SUGGESTIONS 8
#define LISTED_MATCHES 20

static bool is_named(const struct symbol *symbol, const char *name, bool abbreviated)
{
	size_t stem = name_stem_length(symbol->name);
	char *readable, *end;
	bool named;

	if (starts_with(name, "0x"))
		return strtoull(name, &end, 16) == symbol->address && !*end;
	if (equal(symbol->name, name))
		return true;
	/* The rarely run part of a function is jumped to, from inside that function. */
	if (strstr(symbol->name + stem, ".cold"))
		return false;
	if (strlen(name) == stem && !strncmp(symbol->name, name, stem))
		return true;
	if (!starts_with(symbol->name, "_Z"))
		return false;
	readable = name_readable(symbol->name);
	named = abbreviated ? name_abbreviates(name, readable) : equal(name, readable);
	free(readable);
	return named;
}

static void add(struct matches *matches, struct elf_file *file, const struct symbol *symbol)
{
	for (size_t i = 0; i < matches->count; i++) {
		if (matches->list[i].file == file &&
		    matches->list[i].symbol->address == symbol->address)
			return;
	}
	matches->list = grown(matches->list, matches->count, sizeof(*matches->list));
	matches->list[matches->count++] = (struct match){ file, symbol };
}

void symbols_find(struct matches *matches, struct elf_file *file, const char *name)
{
	size_t before = matches->count;

	for (int abbreviated = 0; abbreviated < 2 && matches->count == before; abbreviated++) {
		for (size_t i = 0; i < file->symbol_count; i++) {
			if (file->symbols[i].is_function &&
			    is_named(&file->symbols[i], name, abbreviated))
				add(matches, file, &file->symbols[i]);
		}
	}
}

static bool are_one_function(const struct match *a, const struct match *b)
{
	char *a_name, *b_name;
	bool same;

	/* Several programs are those of several processes that are all being watched. */
	if (a->file != b->file)
		return !a->file->is_library && !b->file->is_library;
	/* Static functions in different source files. */
	if (equal(a->symbol->name, b->symbol->name))
		return !a->symbol->is_local && !b->symbol->is_local;
	a_name = name_readable(a->symbol->name);
	b_name = name_readable(b->symbol->name);
	same = equal(a_name, b_name);
	free(a_name);
	free(b_name);
	return same;
}

static _Noreturn void die_of_ambiguity(const struct matches *matches, const char *name)
{
	say("'%s' could be several functions. Give --function one or more of these, by name or address:",
	    name);
	for (size_t i = 0; i < matches->count && i < LISTED_MATCHES; i++) {
		const struct match *match = &matches->list[i];
		char *readable = name_readable(match->symbol->name);

		fprintf(stderr, "  %s:0x%" PRIx64 "  ", match->file->name, match->symbol->address);
		print_name(stderr, readable, SIZE_MAX);
		fputc('\n', stderr);
		free(readable);
	}
	if (matches->count > LISTED_MATCHES)
		fprintf(stderr, "  and %zu more\n", matches->count - LISTED_MATCHES);
	exit(EXIT_TROUBLE);
}

void symbols_require_one(const struct matches *matches, const char *name)
{
	for (size_t i = 0; i < matches->count; i++) {
		for (size_t j = 0; j < i; j++) {
			if (!are_one_function(&matches->list[i], &matches->list[j]))
				die_of_ambiguity(matches, name);
		}
	}
}

/* The best come first, and those after the last have no name. */
struct suggestion {
	char *name;
	size_t distance;
};

static void consider(struct suggestion *best, const char *name, const char *symbol)
{
	struct suggestion new = { .name = name_readable(symbol) };
	size_t at = 0;

	new.distance = name_distance(name, starts_with(name, "_Z") ? symbol : new.name);
	while (at < SUGGESTIONS && best[at].name && best[at].distance <= new.distance &&
	       !equal(best[at].name, new.name))
		at++;
	if (new.distance == SIZE_MAX || at == SUGGESTIONS || equal(best[at].name, new.name)) {
		free(new.name);
		return;
	}
	free(best[SUGGESTIONS - 1].name);
	memmove(best + at + 1, best + at, (SUGGESTIONS - 1 - at) * sizeof(*best));
	best[at] = new;
}

static void consider_file(struct suggestion *best, const char *name, const struct elf_file *file)
{
	for (size_t i = 0; i < file->symbol_count; i++) {
		if (file->symbols[i].is_function)
			consider(best, name, file->symbols[i].name);
	}
}

void symbols_die_of_unknown(const char *name, const struct elf_file *file, bool whole_list,
			    const struct elf_file *more)
{
	struct suggestion best[SUGGESTIONS] = { 0 };

	consider_file(best, name, file);
	for (const struct elf_file *each = file->next; whole_list && each; each = each->next)
		consider_file(best, name, each);
	for (const struct elf_file *each = more; each; each = each->next)
		consider_file(best, name, each);

	say("there is no function '%s' in '%s'%s. It may have been inlined or stripped. If it is in another file, use --function FILE:SYMBOL%s",
	    name, file->name, more ? " or its libraries" : "",
	    best[0].name ? ". These names are close:" : "");
	for (size_t i = 0; i < SUGGESTIONS && best[i].name; i++) {
		fputs("  ", stderr);
		print_name(stderr, best[i].name, SIZE_MAX);
		fputc('\n', stderr);
		free(best[i].name);
	}
	exit(EXIT_TROUBLE);
}
