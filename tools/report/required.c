// SPDX-License-Identifier: MIT
/* Checks that a profile has the regions and events that were asked for, and lists those it has. */
#include <stdlib.h>
#include <string.h>

#include "report/choice.h"
#include "report/required.h"
#include "util/escape.h"
#include "util/util.h"

#define NAMES_LISTED 20

static _Noreturn void die_with_names(const struct tally *known)
{
	for (size_t i = 0; i < known->count && i < NAMES_LISTED; i++) {
		fputs("  ", stderr);
		print_escaped(stderr, known->parts[i]->name, "");
		fputc('\n', stderr);
	}
	if (known->count > NAMES_LISTED)
		fprintf(stderr, "  and %zu more\n", known->count - NAMES_LISTED);
	exit(EXIT_TROUBLE);
}

static _Noreturn void die_of_unknown(const struct tally *known, const char *kind, const char *name)
{
	fprintf(stderr, "perfgate: the file has no sample of the %s '", kind);
	print_escaped(stderr, name, "");
	fputs(known->count ? "'. It has these:\n" : "', or of any other\n", stderr);
	die_with_names(known);
}

void require_event(const struct tally *known, const char *name)
{
	if (!tally_find(known, name))
		die_of_unknown(known, "event", name);
}

/* path has the names down to the level of the region's parts. */
static bool tally_has_choice(const struct tally *region, const char *choice, const char **path,
			     size_t level)
{
	for (size_t i = 0; i < region->count; i++) {
		path[level] = region->parts[i]->name;
		if (choice_level(choice, path, level + 1) == level ||
		    tally_has_choice(region->parts[i], choice, path, level + 1))
			return true;
	}
	return false;
}

static bool has_choice(const struct profile *profile, const char *choice)
{
	const struct tally *const kinds[] = { &profile->events, &profile->waits };
	const char *path[PERFGATE_MAX_LEVELS];

	for (size_t i = 0; i < profile->names.count; i++) {
		if (!choice_level(choice, (const char *[]){ profile->names.parts[i]->name }, 1) &&
		    choice[0] != '>')
			return true;
	}
	for (size_t i = 0; profile->rows && i < profile->rows->nr_shown; i++) {
		size_t count = row_path(profile->rows->shown[i], path);

		if (choice_level(choice, path, count) < count)
			return true;
	}
	for (size_t kind = 0; kind < ARRAY_SIZE(kinds); kind++) {
		for (size_t i = 0; i < kinds[kind]->count; i++) {
			if (tally_has_choice(kinds[kind]->parts[i], choice, path, 0))
				return true;
		}
	}
	return false;
}

void require_region(const struct profile *profile, const char *choice)
{
	if (has_choice(profile, choice))
		return;
	if (strchr(choice, '>'))
		say("a path begins with its outermost region and leaves none out. perfgate report with no --region shows them all");
	die_of_unknown(&profile->names, "region", choice);
}

void require_selection(const struct profile *profile)
{
	const struct selection *selection = &profile->selection;

	if (selection->event)
		require_event(&profile->all_events, selection->event);
	if (selection->regions.count && !profile->labelled)
		die("the file has no labels, so --region finds nothing. Record with: perfgate record --by-region");
	for (size_t i = 0; i < selection->regions.count; i++) {
		if (!equal(selection->regions.list[i], UNNAMED_REGION))
			require_region(profile, selection->regions.list[i]);
	}
}

char *require_one_outermost(const struct rows *rows)
{
	struct tally outermost = { 0 };
	char *choice;

	for (size_t i = 0; i < rows->nr_shown; i++) {
		const struct row *row = rows->shown[i];

		/* (unnamed) and (other threads) can have a row with no calls to compare. */
		if (!row->outer && (row->figures[CALLS].total > 0 || row->inner))
			tally_part(&outermost, row->name);
	}
	if (!outermost.count)
		die("no region was opened during the run, so there are no calls to compare");
	if (outermost.count > 1) {
		say("slow calls are those of one region, and the file has several. Name one with --region:");
		die_with_names(&outermost);
	}
	choice = choice_of_path((const char *[]){ outermost.parts[0]->name }, 1);
	tally_clear(&outermost);
	return choice;
}
