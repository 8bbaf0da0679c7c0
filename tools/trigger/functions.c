// SPDX-License-Identifier: MIT
/*
 * Decides where --function puts its probes, and whether it may. They go on a function's own exits. The
 * kernel's return probes would replace its return address, and so kill a program that unwinds its stack.
 */
#include <stdlib.h>
#include <string.h>

#include "symbol/demangle.h"
#include "symbol/inlined.h"
#include "symbol/symbols.h"
#include "trigger/functions.h"
#include "trigger/patterns.h"
#include "util/containers.h"

#define MOST_MATCHES 4000

#define NOT_CALLED "it is entered without a call, so it has no return to wait for"
#define RETURNS_ELSEWHERE "it returns on another stack"

/* Names are compared without their leading underscores. */
static const struct {
	const char *name;
	const char *why;
} unfit[] = {
	{ "setcontext", RETURNS_ELSEWHERE },
	{ "swapcontext", RETURNS_ELSEWHERE },
	{ "restore_rt", NOT_CALLED },
	{ "start_context", NOT_CALLED },
};

static const char *why_name_is_unfit(const char *name)
{
	if (symbol_is_cold(name) || starts_with(name, "_dl_runtime_"))
		return NOT_CALLED;
	name += strspn(name, "_");
	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++) {
		if (equal(name, unfit[i].name))
			return unfit[i].why;
	}
	return NULL;
}

static const char *why_unfit(const struct elf_file *file, const struct symbol *symbol)
{
	const char *why = NULL;

	if (symbol->is_indirect)
		return "it is an IFUNC, which only chooses among several implementations as the program loads";
	/* Old linkers point a library's entry at its first function. */
	if (symbol->address == file->header.e_entry &&
	    (!file->is_library || equal(symbol->name, "_start")))
		return NOT_CALLED;
	for (size_t i = 0; i < file->symbol_count && !why; i++) {
		if (file->symbols[i].is_function && file->symbols[i].address == symbol->address)
			why = why_name_is_unfit(file->symbols[i].name);
	}
	return why;
}

static void refuse_go(const struct elf_file *file)
{
	if (file->is_go)
		die("--function cannot be used on '%s': Go moves its stacks, and its goroutines change threads, so a return cannot be matched with its call. Make the prctl calls in the program, and use --scope=process; or name a C library's function as FILE:SYMBOL",
		    file->name);
}

static bool imports(const struct elf_file *file, const char *name)
{
	const struct symbol *symbol = elf_file_symbol(file, name);

	return symbol && symbol->is_imported;
}

/* Both runtimes have these messages. Stripping has taken the names of an unwinder that is linked in. */
static bool hides_unwinder(const struct elf_file *file)
{
	return file->has_exception_table && !elf_file_symbol(file, "_Unwind_Resume") &&
	       !elf_file_symbol(file, "__cxa_begin_catch") &&
	       (elf_file_has_text(file, "terminate called") ||
		elf_file_has_text(file, "panicked at"));
}

static void refuse_hidden_unwinder(const struct elf_file *file)
{
	if (hides_unwinder(file))
		die("--function cannot see exceptions leave a function, since '%s' has its own unwinder and no symbols for it. Install its debug file, or use a build that is not stripped",
		    file->name);
}

/* Returns NULL, or why it cannot be probed, which the caller frees. */
static char *try_entry(struct functions *functions, const struct match *match, const char *name)
{
	const char *why = why_unfit(match->file, match->symbol);
	char *failure;
	struct entry_point entry = {
		.file = match->file,
		.symbol = match->symbol->name,
		.address = match->symbol->address,
		.given = name,
	};

	if (!elf_file_is_native(match->file) && match->file->header.e_machine != EM_386)
		why = "its file is for another kind of machine";
	else if (!elf_file_code_offset(match->file, match->symbol->address, &entry.offset))
		why = "its file holds no code at its address";
	if (why)
		return formatted("%s. Give --function another, such as its caller", why);
	failure = exits_add_function(&functions->exits, &entry);
	if (failure)
		return failure;
	arrput(functions->entries, entry);
	return NULL;
}

static void add_entry(struct functions *functions, const struct match *match, const char *name)
{
	char *failure = try_entry(functions, match, name);

	if (failure)
		die("cannot probe '%s' in '%s': %s", name, match->file->name, failure);
}

static void begin_exits(struct functions *functions)
{
	functions->exits =
		(struct exits){ .files = { &functions->files.programs, &functions->files.libraries,
					   &functions->other_files } };
}

/* A search for exits that has failed leaves some behind, so the others' are found anew. */
static void drop_entries_from(struct functions *functions, size_t count)
{
	arrsetlen(functions->entries, count);
	exits_free(&functions->exits);
	begin_exits(functions);
	for (size_t i = 0; i < count; i++) {
		char *failure = exits_add_function(&functions->exits, &functions->entries[i]);

		if (failure)
			die("cannot probe '%s': %s", functions->entries[i].given, failure);
	}
}

static bool has_entry(const struct functions *functions, const struct match *match)
{
	for (size_t i = 0; i < arrlenu(functions->entries); i++) {
		if (functions->entries[i].file == match->file &&
		    functions->entries[i].address == match->symbol->address)
			return true;
	}
	return false;
}

/* Adds all the entries from first on that have its name, or none. Returns the match after them. */
static const struct pattern_match *add_named(struct functions *functions,
					     const struct pattern_match *first,
					     const struct pattern_match *end, bool *added)
{
	const struct pattern_match *each = first;
	size_t before = arrlenu(functions->entries);
	const char *name;

	words_add(&functions->matched, first->name);
	name = functions->matched.list[functions->matched.count - 1];
	for (*added = true; each < end && equal(each->name, name); each++) {
		char *failure;

		if (!*added || has_entry(functions, &each->match))
			continue;
		failure = try_entry(functions, &each->match, name);
		*added = !failure &&
			 !(functions->are_regions &&
			   exits_include(&functions->exits, &arrlast(functions->entries)));
		free(failure);
	}
	if (!*added)
		drop_entries_from(functions, before);
	return each;
}

static void note_matches(struct functions *functions, const char *pattern,
			 const struct words *taken, const struct words *left)
{
	char *names = pattern_list_names(taken), *others = pattern_list_names(left), *note;

	if (!taken->count)
		die("'%s' matches only functions that cannot be probed: %s. Name one to learn why",
		    pattern, others);
	note = formatted("'%s' matches %zu function%s: %s%s%s", pattern, taken->count,
			 plural(taken->count), names,
			 left->count ? ". These cannot be probed, and are left out: " : "", others);
	words_add(&functions->notes, note);
	free(note);
	free(others);
	free(names);
}

static struct pattern_match *find_pattern(struct functions *functions, const char *path,
					  const char *pattern)
{
	struct target_files *files = &functions->files;
	struct pattern_match *matches = NULL;
	struct elf_file *file;

	if (path) {
		file = target_find_file(files, path, &functions->other_files);
		if (elf_file_find(functions->other_files, file))
			target_add_needed(files, file, &functions->other_files);
		pattern_find(&matches, file, pattern);
	}
	for (file = files->programs; !path && file; file = file->next)
		pattern_find(&matches, file, pattern);
	if (!matches)
		die("no function in %s matches '%s'. A pattern must match the whole name, with its namespaces. For a library's functions, use --function 'FILE:%s'",
		    path ?: "the program", pattern, pattern);
	return matches;
}

static void add_pattern(struct functions *functions, const char *path, const char *pattern)
{
	struct pattern_match *matches = find_pattern(functions, path, pattern);
	const struct pattern_match *end = matches + arrlen(matches);
	struct words taken = { 0 }, left = { 0 };

	if (arrlen(matches) > MOST_MATCHES)
		die("'%s' matches over %d symbols, and each needs several probes. Use a narrower pattern",
		    pattern, MOST_MATCHES);
	for (const struct pattern_match *each = matches, *next; each < end; each = next) {
		bool added;

		refuse_go(each->match.file);
		if (each == matches || each->match.file != each[-1].match.file)
			refuse_hidden_unwinder(each->match.file);
		next = add_named(functions, each, end, &added);
		words_add(added ? &taken : &left, each->name);
	}
	note_matches(functions, pattern, &taken, &left);
	words_free(&taken);
	words_free(&left);
	pattern_free(matches);
}

/* The last colon that is no part of a C++ name, since a path can hold any. */
static const char *find_separator(const char *spec)
{
	for (size_t i = strlen(spec); i--;) {
		if (spec[i] != ':')
			continue;
		if (!i || spec[i - 1] != ':')
			return spec + i;
		i--;
	}
	return NULL;
}

static void refuse_if_only_inlined(const struct elf_file *file, const char *name)
{
	size_t places = inlined_count_by_name(file, name);

	if (places)
		die("'%s' is no function in '%s', since it was inlined in %zu place%s. " FIX_INLINED,
		    name, file->name, places, plural(places));
}

static struct matches find_in_file(struct functions *functions, const char *path, const char *name)
{
	struct elf_file *file = target_find_file(&functions->files, path, &functions->other_files);
	struct matches matches = { 0 };

	refuse_go(file);
	elf_file_load_debug(file);
	if (elf_file_find(functions->other_files, file))
		target_add_needed(&functions->files, file, &functions->other_files);
	symbols_find(&matches, file, name, FIT_STANDARD_TAIL);
	if (!arrlenu(matches.list)) {
		refuse_if_only_inlined(file, name);
		symbols_die_of_unknown(name, file, false, NULL);
	}
	return matches;
}

static bool has(struct elf_file *file, const char *name, enum fit worst)
{
	struct matches matches = { 0 };
	bool found;

	symbols_find(&matches, file, name, worst);
	found = arrlenu(matches.list);
	arrfree(matches.list);
	return found;
}

/* Debug files may have to be downloaded, so at first only those of libraries that have the name. */
static void find_in_libraries(struct matches *matches, struct elf_file *list, const char *name)
{
	static const struct {
		enum fit worst;
		bool in_debug_files;
	} rounds[] = {
		{ FIT_SYMBOL, false },
		{ FIT_ABBREVIATED, false },
		{ FIT_ABBREVIATED, true },
		{ FIT_STANDARD_TAIL, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rounds) && !arrlenu(matches->list); i++) {
		for (struct elf_file *file = list; file; file = file->next) {
			if (!rounds[i].in_debug_files && !has(file, name, rounds[i].worst))
				continue;
			elf_file_load_debug(file);
			symbols_find(matches, file, name, rounds[i].worst);
		}
	}
}

static struct matches find_in_target(const struct target_files *files, const char *name)
{
	struct matches matches = { 0 };
	struct elf_file *file;

	if (!files->programs)
		die("there is no program in which to look for '%s'. Use --function FILE:%s", name,
		    name);
	for (file = files->programs; file; file = file->next) {
		refuse_go(file);
		elf_file_load_debug(file);
		/* To a program that calls read(), "read" does not mean Parser::read(). */
		symbols_find(&matches, file, name,
			     imports(file, name) ? FIT_SYMBOL : FIT_STANDARD_TAIL);
	}
	/* Before the libraries, where an unrelated function may have the same name. */
	for (file = files->programs; file && !arrlenu(matches.list); file = file->next) {
		if (!imports(file, name))
			refuse_if_only_inlined(file, name);
	}
	find_in_libraries(&matches, files->libraries, name);
	if (!arrlenu(matches.list))
		symbols_die_of_unknown(name, files->programs, true, files->libraries);
	return matches;
}

void functions_add(struct functions *functions, const char *spec)
{
	const char *separator = find_separator(spec);
	const char *name = separator ? separator + 1 : spec;
	char *path = separator ? allocated(strndup(spec, separator - spec)) : NULL;
	struct matches matches;

	if (!name[0] || separator == spec)
		die("--function cannot be '%s'. Use --function SYMBOL or --function FILE:SYMBOL",
		    spec);
	if (pattern_is_one(name)) {
		add_pattern(functions, path, name);
		free(path);
		return;
	}
	matches = path ? find_in_file(functions, path, name) :
			 find_in_target(&functions->files, name);
	symbols_require_one(&matches, name);
	for (size_t i = 0; i < arrlenu(matches.list); i++) {
		refuse_go(matches.list[i].file);
		refuse_hidden_unwinder(matches.list[i].file);
		add_entry(functions, &matches.list[i], name);
	}
	arrfree(matches.list);
	free(path);
}

void functions_add_unwinding(struct functions *functions)
{
	struct exits *exits = &functions->exits;

	target_add_unwinder(&functions->files, &functions->other_files);
	for (int i = 0; i < MOST_FILE_LISTS; i++) {
		for (const struct elf_file *file = *exits->files[i]; file; file = file->next)
			exits_add_unwinding(exits, file);
	}
}

static const char *const jumps[] = { "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk" };

static bool any_imports(const struct elf_file *list, const char *name)
{
	while (list && !imports(list, name))
		list = list->next;
	return list;
}

static void add_jump(struct functions *functions, const struct elf_file *list, const char *name)
{
	for (const struct elf_file *file = list; file; file = file->next) {
		const struct symbol *symbol = elf_file_symbol(file, name);
		struct entry_point entry = { .file = file, .symbol = name };

		if (!symbol || !symbol->is_function || symbol->is_indirect ||
		    !elf_file_code_offset(file, symbol->address, &entry.offset))
			continue;
		arrput(functions->jumps, entry);
	}
}

/* A probe there ends the pairs that longjmp leaves. */
static void find_jumps(struct functions *functions)
{
	const struct target_files *files = &functions->files;

	for (size_t i = 0; i < ARRAY_SIZE(jumps); i++) {
		add_jump(functions, files->programs, jumps[i]);
		if (any_imports(files->programs, jumps[i]) ||
		    any_imports(files->libraries, jumps[i]))
			add_jump(functions, files->libraries, jumps[i]);
	}
}

const struct elf_file *functions_open_file(struct functions *functions, const char *path)
{
	struct elf_file **others = &functions->other_files;
	const struct elf_file *file = target_find_file(&functions->files, path, others);

	for (size_t i = 0; i < ARRAY_SIZE(jumps) && elf_file_find(*others, file); i++) {
		if (imports(file, jumps[i]) && target_has_file(&functions->files, "libc.so.6"))
			add_jump(functions,
				 target_find_file(&functions->files, "libc.so.6", others),
				 jumps[i]);
		else
			add_jump(functions, file, jumps[i]);
	}
	return file;
}

struct functions *functions_new(const struct target *target)
{
	struct functions *functions = allocated(calloc(1, sizeof(*functions)));

	functions->target = target;
	functions->files = target_open_files(target);
	begin_exits(functions);
	find_jumps(functions);
	return functions;
}

void functions_free(struct functions *functions)
{
	if (!functions)
		return;
	exits_free(&functions->exits);
	elf_file_close(functions->files.programs);
	elf_file_close(functions->files.libraries);
	elf_file_close(functions->other_files);
	words_free(&functions->matched);
	words_free(&functions->notes);
	arrfree(functions->entries);
	arrfree(functions->jumps);
	free(functions);
}
