// SPDX-License-Identifier: MIT
/* Decides where --usdt puts its probes. */
#include <stdlib.h>
#include <string.h>

#include "symbol/usdt.h"
#include "trigger/argument.h"
#include "trigger/pairs.h"
#include "util/containers.h"
#include "util/util.h"

#define FORMS \
	"Use --usdt [FILE:]PROVIDER, --usdt [FILE:]PROVIDER:NAME or --usdt [FILE:]PROVIDER:NAME=OPEN,CLOSE"

/* The parts of [[FILE:]PROVIDER:]NAME. Those that were left out are NULL. */
struct address {
	const char *file, *provider, *name;
};

static const char *cut_last(char *text)
{
	char *colon = strrchr(text, ':');

	if (colon)
		*colon++ = '\0';
	return colon;
}

/* From the end, since a path can hold colons. */
static struct address split(char *text, const char *spec)
{
	const char *name = cut_last(text), *provider = cut_last(text);

	if (!text[0] || equal(name, "") || equal(provider, ""))
		die("--usdt cannot be '%s'. " FORMS, spec);
	if (provider)
		return (struct address){ text, provider, name };
	return name ? (struct address){ NULL, text, name } : (struct address){ NULL, NULL, text };
}

static struct usdt_sites sites_in(struct functions *functions, const char *path)
{
	const struct target_files *files = &functions->files;
	struct usdt_sites sites = { 0 };

	if (path)
		usdt_read(&sites, functions_open_file(functions, path));
	for (const struct elf_file *file = files->programs; !path && file; file = file->next)
		usdt_read(&sites, file);
	for (const struct elf_file *file = files->libraries; !path && file; file = file->next)
		usdt_read(&sites, file);
	return sites;
}

static bool has_provider(const struct usdt_sites *sites, const char *provider)
{
	for (size_t i = 0; i < arrlenu(sites->list); i++) {
		if (equal(sites->list[i].provider, provider))
			return true;
	}
	return false;
}

static _Noreturn void die_of_unknown(const struct functions *functions, const char *what,
				     const char *name, const char *path)
{
	const struct elf_file *program = functions->files.programs;

	if (!path && !program)
		die("there is no program in which to look for '%s'. Use --usdt FILE:PROVIDER",
		    name);
	if (path)
		die("'%s' has no USDT %s '%s'. See those that it has with: perfgate list %s", path,
		    what, name, path);
	die("'%s' and its libraries have no USDT %s '%s'. See those that they have with perfgate list. For a program that it starts, or a library that it loads later, put FILE: before the provider",
	    program->name, what, name);
}

static struct pair *find_or_add(struct pairs *pairs, const char *name)
{
	for (size_t i = 0; i < arrlenu(pairs->list); i++) {
		if (equal(pairs->list[i].name, name))
			return &pairs->list[i];
	}
	arrput(pairs->list, ((struct pair){ .name = formatted("%s", name), .note = NO_NOTE }));
	return &arrlast(pairs->list);
}

static struct pair *pair_named(struct pairs *pairs, const char *name, int note)
{
	struct pair *pair = find_or_add(pairs, name);

	if (note == NO_NOTE)
		return pair;
	if (pair->note != NO_NOTE && pair->note != note)
		die("'%s' can have only one note. Give --usdt either @arg%d or @arg%d", name,
		    pair->note, note);
	pair->note = note;
	return pair;
}

/* In any provider, for NULL. Returns whether there were any. */
static bool add_places(struct places *places, const struct usdt_sites *sites, const char *provider,
		       const char *probe)
{
	size_t before = arrlenu(places->list);

	for (size_t i = 0; i < arrlenu(sites->list); i++) {
		const struct usdt_site *site = &sites->list[i];

		if ((provider && !equal(site->provider, provider)) ||
		    !equal(site->place.symbol, probe))
			continue;
		if (!elf_file_is_native(site->place.file) &&
		    site->place.file->header.e_machine != EM_386)
			die("cannot probe '%s': it is for another kind of machine. Give --usdt another file",
			    site->place.file->name);
		arrput(places->list, site->place);
	}
	return arrlenu(places->list) > before;
}

static void add_by_their_names(struct pairs *pairs, struct functions *functions,
			       struct address address, const char *spec, int note)
{
	struct usdt_sites sites = sites_in(functions, address.file);
	struct usdt_pairs found;
	bool any = false;

	/* One word is a provider. So is the second of two, if the first is not. */
	if (!address.file && !has_provider(&sites, address.provider)) {
		address = (struct address){ address.provider, address.name, NULL };
		if (address.file && !target_has_file(&functions->files, address.file))
			die_of_unknown(functions, "provider", address.file, NULL);
		arrfree(sites.list);
		sites = sites_in(functions, address.file);
	}
	if (!has_provider(&sites, address.provider))
		die_of_unknown(functions, "provider", address.provider, address.file);
	if (note != NO_NOTE && !address.name)
		die("a note is for one pair. Add it as --usdt %s:NAME@arg%d", address.provider,
		    note);
	found = usdt_find_pairs(&sites);
	for (size_t i = 0; i < arrlenu(found.list); i++) {
		const struct usdt_pair *each = &found.list[i];
		struct pair *pair;

		if (!equal(each->begin->provider, address.provider) ||
		    (address.name && !equal(each->name, address.name)))
			continue;
		pair = pair_named(pairs, each->name, note);
		add_places(&pair->begins, &sites, address.provider, each->begin->place.symbol);
		add_places(&pair->ends, &sites, address.provider, each->end->place.symbol);
		any = true;
	}
	if (!any)
		die("--usdt %s names no pair of probes such as NAME__start and NAME__done. See the pairs with perfgate list, or choose any two probes with --usdt %s:NAME=OPEN,CLOSE",
		    spec, address.provider);
	usdt_free_pairs(&found);
	arrfree(sites.list);
}

/* A probe has the file and the provider of its region, unless it names its own. */
static void add_probe(struct places *places, struct functions *functions, struct address region,
		      struct address probe)
{
	const char *path = probe.file ?: region.file;
	struct usdt_sites sites = sites_in(functions, path);

	if (!add_places(places, &sites, probe.provider ?: region.provider, probe.name))
		die_of_unknown(functions, "probe", probe.name, path);
	arrfree(sites.list);
}

static bool begins_where_it_ends(const struct pair *pair)
{
	for (size_t i = 0; i < arrlenu(pair->begins.list); i++) {
		for (size_t j = 0; j < arrlenu(pair->ends.list); j++) {
			if (pair->begins.list[i].file == pair->ends.list[j].file &&
			    pair->begins.list[i].offset == pair->ends.list[j].offset)
				return true;
		}
	}
	return false;
}

static void add_chosen(struct pairs *pairs, struct functions *functions, struct address region,
		       char *probes, const char *spec, int note)
{
	struct pair *pair = pair_named(pairs, region.name, note);

	if (!strchr(probes, ','))
		die("--usdt %s needs two probes, with a comma between them. " FORMS, spec);
	for (struct places *places = &pair->begins; probes; places = &pair->ends)
		add_probe(places, functions, region, split(strsep(&probes, ","), spec));
	if (begins_where_it_ends(pair))
		die("one probe cannot both begin and end '%s'. Give --usdt two different ones",
		    pair->name);
}

/* An @ that is followed by a / or a : is part of a path. */
bool pairs_has_note(const char *spec)
{
	const char *at = strrchr(spec, '@');

	return at && !strpbrk(at, "/:");
}

/* Takes @argN off the end. */
static int cut_note(char *text, const char *spec)
{
	char *at = strrchr(text, '@'), digits[3], rest;

	if (!pairs_has_note(text))
		return NO_NOTE;
	if (sscanf(at, "@arg%2[0-9]%c", digits, &rest) != 1)
		die("--usdt cannot be '%s'. Name the argument that is the note as in PROVIDER:NAME@arg0",
		    spec);
	*at = '\0';
	return atoi(digits);
}

/* The places of one tracefs event must fetch the same type. */
static void check_note(const struct pair *pair)
{
	for (size_t i = 0; pair->note != NO_NOTE && i < arrlenu(pair->begins.list); i++) {
		free(argument_fetch(&pair->begins.list[i], pair->note));
		if (pair->begins.list[i].file->header.e_machine !=
		    pair->begins.list[0].file->header.e_machine)
			die("'%s' cannot take notes from both 32-bit and 64-bit files. Leave one out",
			    pair->name);
	}
}

void pairs_add(struct pairs *pairs, struct functions *functions, const char *spec)
{
	char *text = formatted("%s", spec);
	int note = cut_note(text, spec);
	char *equals = strrchr(text, '=');

	/* That of a directory is followed by the rest of its path, and by no comma. */
	if (equals && (strchr(equals, ',') || !strchr(equals, '/'))) {
		*equals = '\0';
		add_chosen(pairs, functions, split(text, spec), equals + 1, spec, note);
	} else {
		add_by_their_names(pairs, functions, split(text, spec), spec, note);
	}
	for_each(pair, pairs->list)
		check_note(pair);
	free(text);
}

void pairs_free(struct pairs *pairs)
{
	for (size_t i = 0; i < arrlenu(pairs->list); i++) {
		free(pairs->list[i].name);
		arrfree(pairs->list[i].begins.list);
		arrfree(pairs->list[i].ends.list);
	}
	arrfree(pairs->list);
	*pairs = (struct pairs){ 0 };
}
