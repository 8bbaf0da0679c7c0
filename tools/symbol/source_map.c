// SPDX-License-Identifier: MIT
/*
 * From an address to its source line and its inlined functions. libdw's own search for those walks a
 * whole unit for each address, and misses the units of clang, so this keeps tables of address ranges.
 */
#include <dwarf.h>
#include <string.h>

#include "symbol/debug_info.h"
#include "symbol/source_map.h"
#include "util/containers.h"

#define SMALLEST_PAGE 4096
/* Damaged DWARF can nest without end. */
#define DEEPEST_NESTING 512

struct range {
	Dwarf_Addr start, end;
	Dwarf_Die die;
	size_t unit; /* its index, in the ranges of units */
};

struct unit {
	Dwarf_Die tree; /* with split DWARF, not the DIE that has the lines */
	struct range *functions;
	bool is_read;
};

struct named {
	char *key;
	uint64_t *value;
};

/* Whether the function with a DIE has a marker. */
struct searched {
	void *key;
	bool value;
};

struct source_map {
	struct elf_file *file;
	struct named *addresses; /* of the functions with each symbol */
	Dwarf_Addr bias;
	struct unit *units;
	struct range *ranges; /* of the units */
	struct source_step *steps;
	bool uses_markers;
	struct searched *marked;
};

static void add_ranges(struct range **ranges, Dwarf_Die *die, size_t unit)
{
	struct range range = { .die = *die, .unit = unit };
	Dwarf_Addr base;

	/* The linker leaves the code that it has discarded at address 0. */
	for (ptrdiff_t at = 0;
	     (at = dw.dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0;) {
		if (range.start > 1 && range.start < range.end)
			arrput(*ranges, range);
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct range *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

static void sort_ranges(struct range *ranges)
{
	if (ranges)
		qsort(ranges, arrlen(ranges), sizeof(*ranges), compare_starts);
}

static int compare_with_range(const void *address, const void *element)
{
	const struct range *range = element;

	return (*(const Dwarf_Addr *)address >= range->end) -
	       (*(const Dwarf_Addr *)address < range->start);
}

static struct range *find_range(struct range *ranges, Dwarf_Addr address)
{
	return ranges ? bsearch(&address, ranges, arrlen(ranges), sizeof(*ranges),
				compare_with_range) :
			NULL;
}

static void read_units(struct source_map *map)
{
	Dwarf *dwarf = debug_info_dwarf(map->file->debug, &map->bias);
	Dwarf_CU *unit = NULL;
	Dwarf_Die die, split;
	uint8_t type;

	while (dwarf && !dw.dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split)) {
		add_ranges(&map->ranges, &die, arrlen(map->units));
		arrput(map->units,
		       ((struct unit){ .tree = type == DW_UT_skeleton && split.addr ? split :
										      die }));
	}
	sort_ranges(map->ranges);
}

struct source_map *source_map_open(struct elf_file *file)
{
	struct source_map *map = allocated(calloc(1, sizeof(*map)));

	map->file = file;
	elf_file_load_debug(file);
	for (const struct symbol *symbol = file->symbols;
	     symbol < file->symbols + file->symbol_count; symbol++) {
		uint64_t *addresses;

		if (!symbol->is_function)
			continue;
		map->uses_markers = map->uses_markers || strstr(symbol->name, "perfgate_");
		addresses = shget(map->addresses, symbol->name);
		arrput(addresses, symbol->address);
		shput(map->addresses, symbol->name, addresses);
	}
	read_units(map);
	return map;
}

uint64_t source_map_address(struct source_map *map, const char *symbol, uint64_t offset,
			    uint64_t seen)
{
	uint64_t *starts = shget(map->addresses, symbol), found = 0;

	for_each(start, starts) {
		if ((*start + offset - seen) % SMALLEST_PAGE)
			continue;
		if (found && found != *start + offset)
			return 0;
		found = *start + offset;
	}
	return found;
}

static void add_functions(struct range **functions, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth == DEEPEST_NESTING || dw.dwarf_child(parent, &die))
		return;
	do {
		if (dw.dwarf_tag(&die) == DW_TAG_subprogram)
			add_ranges(functions, &die, 0);
		if (dw.dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			add_functions(functions, &die, depth + 1);
	} while (!dw.dwarf_siblingof(&die, &die));
}

static struct range *find_function(struct unit *unit, Dwarf_Addr address)
{
	if (!unit->is_read) {
		add_functions(&unit->functions, &unit->tree, 0);
		sort_ranges(unit->functions);
		unit->is_read = true;
	}
	return find_range(unit->functions, address);
}

/* Moves to the block or inlined function inside it that has the address, if there is one. */
static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address)
{
	Dwarf_Die die;

	if (dw.dwarf_child(scope, &die))
		return false;
	do {
		if (dw.dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	} while (!dw.dwarf_siblingof(&die, &die));
	return false;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dw.dwarf_formstring(dw.dwarf_attr_integrate(die, name, &attribute));
}

/* The marker is always inlined, so each use of it has a DIE. */
static bool finds_marker(Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	if (depth == DEEPEST_NESTING || dw.dwarf_child(scope, &die))
		return false;
	do {
		int tag = dw.dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine &&
		    equal(text_of(&die, DW_AT_name) ?: "", "perfgate_begin_block_"))
			return true;
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    finds_marker(&die, depth + 1))
			return true;
	} while (!dw.dwarf_siblingof(&die, &die));
	return false;
}

static bool has_marker(struct source_map *map, Dwarf_Die *function)
{
	if (!map->uses_markers)
		return false;
	if (hmgeti(map->marked, function->addr) < 0) {
		bool found = finds_marker(function, 0);

		hmput(map->marked, function->addr, found);
	}
	return hmget(map->marked, function->addr);
}

/* The function around an inlined one has got as far as the call. */
static void add_inlined(struct source_map *map, struct unit *unit, Dwarf_Die *call)
{
	const char *name = text_of(call, DW_AT_linkage_name)		  ?:
				   text_of(call, DW_AT_MIPS_linkage_name) ?:
									    text_of(call, DW_AT_name);
	struct source_step *caller = &arrlast(map->steps);
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (!dw.dwarf_formudata(dw.dwarf_attr(call, DW_AT_call_file, &attribute), &file) &&
	    !dw.dwarf_formudata(dw.dwarf_attr(call, DW_AT_call_line, &attribute), &line) && line &&
	    !dw.dwarf_getsrcfiles(&unit->tree, &files, NULL)) {
		caller->path = dw.dwarf_filesrc(files, file, NULL, NULL);
		caller->line = line;
	}
	arrput(map->steps, ((struct source_step){ .inlined = name ?: "[unknown]" }));
	arrlast(map->steps).has_marker = has_marker(map, call);
}

/* Line 0 is for code that belongs to no one line. */
static void set_line(struct source_step *step, Dwarf_Die *unit, Dwarf_Addr address)
{
	Dwarf_Line *row = dw.dwarf_getsrc_die(unit, address);
	int line;

	if (row && !dw.dwarf_lineno(row, &line) && line > 0) {
		step->path = dw.dwarf_linesrc(row, NULL, NULL);
		step->line = line;
	}
}

const struct source_step *source_map_steps(struct source_map *map, uint64_t address)
{
	struct range *range = find_range(map->ranges, address -= map->bias), *function;
	Dwarf_Die scope;

	arrsetlen(map->steps, 1);
	map->steps[0] = (struct source_step){ 0 };
	if (!range)
		return map->steps;
	function = find_function(&map->units[range->unit], address);
	if (function) {
		scope = function->die;
		map->steps[0].has_marker = has_marker(map, &scope);
	}
	for (int depth = 0; function && depth < DEEPEST_NESTING && enter_scope(&scope, address);
	     depth++) {
		if (dw.dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
			add_inlined(map, &map->units[range->unit], &scope);
	}
	set_line(&arrlast(map->steps), &range->die, address);
	for_each(step, map->steps)
		step->folder = text_of(&range->die, DW_AT_comp_dir);
	return map->steps;
}

void source_map_close(struct source_map *map)
{
	if (!map)
		return;
	for (ptrdiff_t i = 0; i < shlen(map->addresses); i++)
		arrfree(map->addresses[i].value);
	shfree(map->addresses);
	for_each(unit, map->units)
		arrfree(unit->functions);
	arrfree(map->units);
	arrfree(map->ranges);
	arrfree(map->steps);
	hmfree(map->marked);
	elf_file_close(map->file);
	free(map);
}
