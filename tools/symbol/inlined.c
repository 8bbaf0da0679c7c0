// SPDX-License-Identifier: MIT
/* Counts, from DWARF, the places where a function was inlined, and so where no probe fires. */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/debug_info.h"
#include "symbol/demangle.h"
#include "symbol/inlined.h"
#include "util/containers.h"
#include "util/util.h"

/* Damaged DWARF can nest, or refer to itself, without end. */
#define DEEPEST_NESTING 512
#define LONGEST_CHAIN 16

/* What tells a function from others. Each compilation unit describes it anew. */
struct identity {
	const char *name;
	const char *symbol; /* NULL for C, and for gcc's static functions */
	const char *source; /* NULL if nothing is known but the name */
	Dwarf_Word line;
};

struct search {
	const struct elf_file *file;
	Dwarf_Addr bias;
	const struct entry_point *entries;
	size_t entry_count;
	const char *given;
	struct identity *wanted;
	Dwarf_Addr *places;
};

/* Returns whether to visit the DIE's children. */
typedef bool visitor(struct search *search, Dwarf_Die *die);

static void walk(struct search *search, Dwarf_Die *parent, visitor *visit, int depth)
{
	Dwarf_Die die;

	if (depth == DEEPEST_NESTING || dw.dwarf_child(parent, &die))
		return;
	do {
		if (visit(search, &die))
			walk(search, &die, visit, depth + 1);
	} while (!dw.dwarf_siblingof(&die, &die));
}

static bool has_entry(const struct search *search, Dwarf_Die *die, const struct entry_point *entry)
{
	return entry->file == search->file &&
	       dw.dwarf_haspc(die, entry->address - search->bias) > 0;
}

/* With a name, only the entries of that function. */
static bool has_any_entry(const struct search *search, Dwarf_Die *die, const char *given)
{
	for (size_t i = 0; i < search->entry_count; i++) {
		if ((!given || search->entries[i].given == given) &&
		    has_entry(search, die, &search->entries[i]))
			return true;
	}
	return false;
}

/* With a name, only the units that hold that function. */
static void walk_units(struct search *search, visitor *visit, const char *given)
{
	Dwarf *dwarf = debug_info_dwarf(search->file->debug, &search->bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	uint8_t type;

	while (dwarf && !dw.dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split)) {
		if (!given || has_any_entry(search, &die, given))
			walk(search, type == DW_UT_skeleton && split.addr ? &split : &die, visit,
			     0);
	}
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die next;

	for (int i = 0; i < LONGEST_CHAIN; i++) {
		if ((!dw.dwarf_attr(&die, DW_AT_abstract_origin, &link) &&
		     !dw.dwarf_attr(&die, DW_AT_specification, &link)) ||
		    !dw.dwarf_formref_die(&link, &next))
			break;
		die = next;
	}
	return die;
}

/* Not dwarf_decl_file(), which in some versions cannot read split DWARF or clang's file 0. */
static const char *source_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *path = NULL;
	Dwarf_Files *files;
	Dwarf_Word index;
	Dwarf_Die unit;

	if (!dw.dwarf_formudata(dw.dwarf_attr(die, DW_AT_decl_file, &attribute), &index) &&
	    dw.dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) &&
	    !dw.dwarf_getsrcfiles(&unit, &files, NULL))
		path = dw.dwarf_filesrc(files, index, NULL, NULL);
	/* Units reach one header by different paths. */
	return path ? basename(path) : NULL;
}

static struct identity identify(Dwarf_Die *die)
{
	Dwarf_Die declaration = declaration_of(*die);
	Dwarf_Attribute attribute;
	struct identity identity = {
		.name = dw.dwarf_diename(die),
		.symbol = dw.dwarf_formstring(
			dw.dwarf_attr_integrate(&declaration, DW_AT_linkage_name, &attribute)),
		.source = source_of(&declaration),
	};

	dw.dwarf_formudata(dw.dwarf_attr(&declaration, DW_AT_decl_line, &attribute),
			   &identity.line);
	return identity;
}

static void want(struct search *search, struct identity identity)
{
	if (!identity.name)
		return;
	arrput(search->wanted, identity);
}

static bool find_wanted(struct search *search, Dwarf_Die *die)
{
	if (dw.dwarf_tag(die) == DW_TAG_subprogram && has_any_entry(search, die, search->given))
		want(search, identify(die));
	return true;
}

static bool same_but_for_arguments(const char *a, const char *b)
{
	size_t length = strcspn(a, "<");

	return length == strcspn(b, "<") && !strncmp(a, b, length);
}

/* Otherwise the name stands for every instance of a template, even one that has no symbol. */
static bool names_one_instance(const char *given)
{
	return symbol_is_mangled(given) || starts_with(given, "0x") || strpbrk(given + 1, "<(");
}

static bool is_wanted(const struct search *search, Dwarf_Die *die)
{
	const char *name = dw.dwarf_diename(die);

	for (size_t i = 0; name && i < arrlenu(search->wanted); i++) {
		const struct identity *wanted = &search->wanted[i];
		struct identity found;

		if (!same_but_for_arguments(name, wanted->name))
			continue;
		found = identify(die);
		if (equal(found.symbol, wanted->symbol))
			return true;
		/* A bare name is not that of a method, such as std::vector::size(). */
		if (!wanted->source && !wanted->symbol && !found.symbol)
			return true;
		if (found.symbol && wanted->symbol && names_one_instance(search->given))
			continue;
		if (equal(found.source, wanted->source) && found.line == wanted->line)
			return true;
	}
	return false;
}

/* Where a DIE's code starts, or 0 if it has none. */
static Dwarf_Addr start_of(Dwarf_Die *die)
{
	Dwarf_Addr base, start, end;

	return dw.dwarf_ranges(die, 0, &base, &start, &end) > 0 ? start : 0;
}

/* The linker keeps the DWARF of the functions that it drops, with a false address. */
static bool was_dropped(const struct search *search, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;
	uint64_t offset;

	return dw.dwarf_ranges(function, 0, &base, &start, &end) > 0 &&
	       (start <= 1 || !elf_file_code_offset(search->file, start + search->bias, &offset));
}

/* Units that share a function each describe it. */
static void add_place(struct search *search, Dwarf_Addr start)
{
	for (size_t i = 0; i < arrlenu(search->places); i++) {
		if (search->places[i] == start)
			return;
	}
	arrput(search->places, start);
}

static bool find_places(struct search *search, Dwarf_Die *die)
{
	int tag = dw.dwarf_tag(die);

	/* Inside a probed function the gate is open already. */
	if (tag == DW_TAG_subprogram)
		return !was_dropped(search, die) && !has_any_entry(search, die, NULL);
	if (tag != DW_TAG_inlined_subroutine || !is_wanted(search, die) || !start_of(die))
		return true;
	add_place(search, start_of(die));
	return false;
}

static size_t finish(struct search *search)
{
	size_t count;

	walk_units(search, find_places, NULL);
	count = arrlenu(search->places);
	arrfree(search->wanted);
	arrfree(search->places);
	return count;
}

static bool is_first_in_its_file(const struct entry_point *entries, const struct entry_point *entry)
{
	for (const struct entry_point *each = entries; each < entry; each++) {
		if (each->given == entry->given && each->file == entry->file)
			return false;
	}
	return true;
}

size_t inlined_count(const struct entry_point *entries, size_t count, const char *given)
{
	size_t places = 0;

	for (size_t i = 0; i < count; i++) {
		const struct entry_point *entry = &entries[i];
		struct search search = {
			.file = entry->file,
			.entries = entries,
			.entry_count = count,
			.given = given,
		};

		if (entry->given != given || !is_first_in_its_file(entries, entry))
			continue;
		walk_units(&search, find_wanted, given);
		/* With line tables only, clang describes just the inlined copies. */
		if (!arrlenu(search.wanted))
			want(&search, (struct identity){ .name = entry->symbol });
		places += finish(&search);
	}
	return places;
}

size_t inlined_count_by_name(const struct elf_file *file, const char *name)
{
	struct search search = { .file = file, .given = name };

	want(&search, (struct identity){ .name = name });
	return finish(&search);
}
