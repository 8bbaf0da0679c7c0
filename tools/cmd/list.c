// SPDX-License-Identifier: MIT
/* perfgate list: the markers and USDT pairs that a program has, and the command for each. */
#include <stdlib.h>
#include <string.h>

#include "cmd/commands.h"
#include "run/workload.h"
#include "symbol/target_files.h"
#include "symbol/usdt.h"
#include "trigger/families.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/util.h"
#include "util/words.h"

#define USAGE "PROGRAM | -p PID"
#define STAT "perfgate stat --by-region"

struct listing {
	struct elf_file *files; /* the programs, and then their libraries */
	const char *ids;
	char *target; /* as a command line ends */
	bool found;
};

/* One word for bash, whatever its bytes. The caller frees it. */
static char *quoted(const char *word)
{
	const char *plain =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=";
	char *inner, *text;

	if (!word[strspn(word, plain)])
		return formatted("%s", word);
	inner = escaped(word, "'");
	text = formatted(equal(inner, word) ? "'%s'" : "$'%s'", inner);
	free(inner);
	return text;
}

static void print_heading(struct listing *listing, const char *title, const struct elf_file *file)
{
	if (listing->found)
		putchar('\n');
	print_escaped(stdout, title, "");
	fputs(", in ", stdout);
	print_escaped(stdout, basename(file->name), "");
	puts(":");
	listing->found = true;
}

static void list_own_markers(struct listing *listing)
{
	const struct elf_file *file = listing->files;

	while (file && !workload_file_has_names(file))
		file = file->next;
	if (!file)
		return;
	print_heading(listing, "perfgate's markers", file);
	printf("  " STAT " %s\n", listing->target);
}

static void list_family(struct listing *listing, enum family family)
{
	for (const struct elf_file *file = listing->files; file; file = file->next) {
		enum presence presence = family_in_file(family, file);

		if (presence == FAMILY_ABSENT)
			continue;
		print_heading(listing, families[family].title, file);
		if (presence == FAMILY_HIDDEN) {
			printf("  It is linked statically, which hides it. Link its shared library%s\n",
			       family == FAMILY_BENCHMARK ?
				       ", or mark the loops with <perfgate/iterations.h>" :
				       "");
			return;
		}
		if (listing->ids)
			puts("  They reach only a profiler that starts the program:");
		printf("  %s%s --markers=%s %s\n",
		       family == FAMILY_CONTROL ? "perfgate stat" : STAT,
		       family == FAMILY_BENCHMARK ? " --per-call" : "", family_names[family],
		       listing->ids ? "PROGRAM" : listing->target);
		return;
	}
}

static int address_width(const struct usdt_pair *pair)
{
	return (int)(strlen(pair->begin->provider) + strlen(":") + strlen(pair->name));
}

/* Takes the address over. */
static void print_usdt_line(const struct listing *listing, char *address, const char *label,
			    int width)
{
	char *word = quoted(address);

	printf("  %-*s  sudo " STAT " --usdt %s %s\n", width, label ?: word, word, listing->target);
	free(word);
	free(address);
}

static bool is_paired(const struct usdt_pairs *pairs, const struct usdt_site *site)
{
	for (size_t i = 0; i < arrlenu(pairs->list); i++) {
		if (equal(site->provider, pairs->list[i].begin->provider) &&
		    (equal(site->place.symbol, pairs->list[i].begin->place.symbol) ||
		     equal(site->place.symbol, pairs->list[i].end->place.symbol)))
			return true;
	}
	return false;
}

static void print_single_probes(const struct usdt_sites *sites, const struct usdt_pairs *pairs,
				const char *provider)
{
	const int columns = 100;
	struct words printed = { 0 };
	int column = columns;

	for (size_t i = 0; i < arrlenu(sites->list); i++) {
		const struct usdt_site *site = &sites->list[i];
		char *word = quoted(site->place.symbol);

		if (equal(site->provider, provider) && !is_paired(pairs, site) &&
		    !words_have(&printed, word)) {
			if (!printed.count)
				fputs("  Its other probes can be paired with --usdt NAME=OPEN,CLOSE:",
				      stdout);
			if (column + (int)strlen(word) >= columns)
				column = printf("\n   ");
			column += printf(" %s", word);
			words_add(&printed, word);
		}
		free(word);
	}
	if (printed.count)
		putchar('\n');
	words_free(&printed);
}

static void list_provider(struct listing *listing, const struct usdt_sites *sites,
			  const struct usdt_pairs *pairs, const struct usdt_site *first)
{
	char *title = formatted("USDT pairs of %s", first->provider);
	size_t count = 0;
	int width = 0;

	for (size_t i = 0; i < arrlenu(pairs->list); i++) {
		if (equal(pairs->list[i].begin->provider, first->provider) &&
		    address_width(&pairs->list[i]) > width)
			width = address_width(&pairs->list[i]);
	}
	/* The C and C++ libraries have such providers, which would bury every program's own. */
	if (width || !first->place.file->is_library)
		print_heading(listing, title, first->place.file);
	for (size_t i = 0; i < arrlenu(pairs->list); i++) {
		if (!equal(pairs->list[i].begin->provider, first->provider))
			continue;
		print_usdt_line(listing, formatted("%s:%s", first->provider, pairs->list[i].name),
				NULL, width);
		count++;
	}
	if (count > 1)
		print_usdt_line(listing, formatted("%s", first->provider), "all", width);
	if (width || !first->place.file->is_library)
		print_single_probes(sites, pairs, first->provider);
	free(title);
}

static void list_probes(struct listing *listing, const struct elf_file *file)
{
	struct usdt_sites sites = { 0 };
	struct words providers = { 0 };
	struct usdt_pairs pairs;

	usdt_read(&sites, file);
	pairs = usdt_find_pairs(&sites);
	for (size_t i = 0; i < arrlenu(sites.list); i++) {
		if (words_have(&providers, sites.list[i].provider))
			continue;
		words_add(&providers, sites.list[i].provider);
		list_provider(listing, &sites, &pairs, &sites.list[i]);
	}
	words_free(&providers);
	usdt_free_pairs(&pairs);
	arrfree(sites.list);
}

static struct target parse(char **args)
{
	struct target target = { 0 };

	if (equal(args[0], "-p") && args[1] && args[1][0] && !args[2])
		return (struct target){ TARGET_PROCESSES, .ids = args[1] };
	target.workload = args[equal(args[0], "--")];
	if (!target.workload || (target.workload == args[0] && args[0][0] == '-'))
		die("list needs a program or a process. Usage: perfgate list " USAGE);
	return target;
}

static int run(char **args)
{
	struct listing listing = { 0 };
	struct target_files files;
	struct elf_file **end;
	struct target target;

	if (equal(args[0], "--help") || equal(args[0], "-h"))
		return STATUS_WANTS_HELP;
	target = parse(args);
	files = target_open_files(&target);
	for (end = &files.programs; *end;)
		end = &(*end)->next;
	*end = files.libraries;
	listing.files = files.programs;
	listing.ids = target.ids;
	listing.target = target.ids ? formatted("-p %s", target.ids) : quoted(target.workload);

	list_own_markers(&listing);
	for (int family = 0; family < FAMILY_COUNT; family++)
		list_family(&listing, family);
	for (const struct elf_file *file = listing.files; file; file = file->next)
		list_probes(&listing, file);
	if (!listing.found)
		puts("No markers or USDT pairs were found. Add markers with <perfgate/region.h>, or use --function SYMBOL.");
	if (!target.ids)
		puts("\nWhat it loads or starts later is not listed. For that, use -p PID while it runs.");
	free(listing.target);
	elf_file_close(listing.files);
	return finish_stdout();
}

const struct command command_list = {
	.name = "list",
	.summary = "show the markers and USDT probes that a program has",
	.usage = USAGE,
	.help = "Shows which regions a program already has: perfgate's own, those for other tools\n"
		"(NVTX, ITT, Kokkos, LIKWID, Google Benchmark, MPI), and pairs of USDT probes.\n"
		"Each comes with the command that measures it.\n"
		"\n"
		"    perfgate list ./program\n"
		"    sudo perfgate list -p 1234\n",
	.run = run,
};
