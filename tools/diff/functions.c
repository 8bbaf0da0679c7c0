// SPDX-License-Identifier: MIT
/* Matches the functions of two builds, and adds up what each cost in a region. */
#include <math.h>
#include <string.h>

#include "diff/functions.h"
#include "report/function_names.h"
#include "rows/figures.h"
#include "symbol/names.h"

/* The functions that share a short name. */
struct overloads {
	size_t count;
	size_t unmatched[NR_AGES]; /* those that only one side has */
	bool is_bare[NR_AGES]; /* one of those has no parameters in its name */
	struct function *joined; /* all of those together, if they are taken for one function */
};

struct search {
	const char *event;
	struct numbering names;
	struct function *functions;
	double *calls[NR_AGES]; /* of the region, in each run; 0 in one that lacks it */
	double all_calls[NR_AGES];
	size_t runs[NR_AGES];
};

static int preference(const struct comparison *comparison, const char *event)
{
	return 2 * words_have(&comparison->metrics, event) +
	       (counter_is_clock(event) || strstr(event, "cycles"));
}

const char *functions_event(const struct comparison *comparison)
{
	const struct side *sides = sampled_sides(comparison);
	const char *best = NULL;

	for_each(event, sides[OLD].events) {
		if (side_event(&sides[NEW], event->name) &&
		    (!best || (preference(comparison, event->name) - preference(comparison, best) ?:
				       strcmp(best, event->name)) > 0))
			best = event->name;
	}
	return best;
}

bool functions_are_listed(const struct side *side, const char *event)
{
	return side_event(side, event)->listed >= side_event(side, event)->all * (1 - SLACK);
}

/* Builds differ in the copies that a compiler makes of a function, and demanglers in what they omit. */
char *function_comparable_name(const char *signature)
{
	static const char *const copies[] = { ".constprop", ".isra",  ".part.",	 ".cold",
					      ".lto_priv",  ".llvm.", " [clone " };
	static const char *const asides[][2] = { { "(anonymous namespace)", "::" },
						 { "[abi:", "]" } };
	char *name = allocated(strdup(signature));
	char *start, *end;

	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		if (strstr(name, copies[i]))
			*strstr(name, copies[i]) = '\0';
	}
	for (size_t i = 0; i < ARRAY_SIZE(asides); i++) {
		while ((start = strstr(name, asides[i][0])) &&
		       (end = strstr(start, asides[i][1]))) {
			end += strlen(asides[i][1]);
			memmove(start, end, strlen(end) + 1);
		}
	}
	return name_from_rust(name);
}

/* Builds differ in the names of their files too, so those do not count. */
static struct function *function_for(struct search *search, const struct spot *spot)
{
	struct function function = { .name = function_comparable_name(spot->function) };
	size_t number = number_of(&search->names, function.name);

	if (number < arrlenu(search->functions)) {
		free(function.name);
		return &search->functions[number];
	}
	for (int age = 0; age < NR_AGES; age++)
		function.by_run[age] = allocated(calloc(search->runs[age], sizeof(double)));
	arrput(search->functions, function);
	return &arrlast(search->functions);
}

static void add_reading(struct search *search, enum age age, const struct reading *reading)
{
	for_each(spot, reading->functions) {
		double amount = spot->period / search->all_calls[age];
		struct function *function;

		if (!equal(spot->event, search->event))
			continue;
		function = function_for(search, spot);
		function->file = spot->file;
		function->amounts[age] += amount;
		function->variance += amount * amount / fmax(spot->samples, 1);
		function->by_run[age][reading->run] +=
			spot->period / search->calls[age][reading->run];
	}
	for_each(spot, reading->lines) {
		struct function *function;

		if (!equal(spot->event, search->event))
			continue;
		function = function_for(search, spot);
		arrput(function->lines[age], *spot);
		arrlast(function->lines[age]).period /= search->all_calls[age];
	}
}

static void add_side(struct search *search, const struct comparison *comparison,
		     const struct region *region, enum age age)
{
	const struct side *side = &sampled_sides(comparison)[age];
	const struct side_region *found = side_find(side, region->path);

	search->calls[age] = allocated(calloc(search->runs[age] + 1, sizeof(double)));
	for (size_t i = 0; i < side_runs(found); i++) {
		const struct reading *reading = &found->readings[i];
		double calls = comparison->outcome.per_call ? reading_value(reading, "calls") : 1;

		search->calls[age][reading->run] = fmax(calls, 0);
		search->all_calls[age] += fmax(calls, 0);
	}
	for (const struct region *end = region_end(&comparison->outcome, region); region < end;
	     region++) {
		found = side_find(side, region->path);
		for (size_t i = 0; i < side_runs(found); i++) {
			if (search->calls[age][found->readings[i].run])
				add_reading(search, age, &found->readings[i]);
		}
	}
}

static bool is_only_of(const struct function *function, enum age age)
{
	return function->amounts[age] && !function->amounts[!age];
}

static bool are_one_function(const struct overloads *set)
{
	for (int age = 0; age < NR_AGES; age++) {
		if (set->unmatched[age] == 1 && set->unmatched[!age] &&
		    (set->unmatched[!age] == 1 || set->is_bare[age]))
			return true;
	}
	return false;
}

static void join(const struct search *search, struct function *joined, struct function *function)
{
	for (int age = 0; age < NR_AGES; age++) {
		joined->amounts[age] += function->amounts[age];
		function->amounts[age] = 0;
		for (size_t run = 0; run < search->runs[age]; run++)
			joined->by_run[age][run] += function->by_run[age][run];
		for_each(line, function->lines[age])
			arrput(joined->lines[age], *line);
	}
	joined->variance += function->variance;
}

/*
 * Overloads are matched by their signatures. Where each side has one left over, that is a function
 * whose parameters have changed. A side that was saved without signatures has one name for them all.
 */
static void match_overloads(struct search *search)
{
	struct overloads *sets = allocated(calloc(arrlenu(search->functions) + 1, sizeof(*sets)));
	struct numbering short_names = { 0 };

	for_each(function, search->functions) {
		char *name = function_short_name(function->name);
		struct overloads *set = &sets[number_of(&short_names, name)];

		set->count++;
		for (int age = 0; age < NR_AGES; age++) {
			set->unmatched[age] += is_only_of(function, age);
			set->is_bare[age] |=
				is_only_of(function, age) && equal(name, function->name);
		}
		free(name);
	}
	for_each(function, search->functions) {
		char *name = function_short_name(function->name);
		struct overloads *set = &sets[number_of(&short_names, name)];
		bool joins = (is_only_of(function, OLD) || is_only_of(function, NEW)) &&
			     are_one_function(set);

		if (joins && set->joined)
			join(search, set->joined, function);
		else if (joins)
			set->joined = function;
		if (joins || set->count == 1) {
			free(function->name);
			function->name = name;
		} else {
			free(name);
		}
	}
	numbering_free(&short_names);
	free(sets);
}

/* The variance of a side's mean, from how its runs differ. */
static double variance_of_runs(const struct search *search, const struct function *function,
			       enum age age)
{
	double squares = 0, count = 0;

	for (size_t run = 0; run < search->runs[age]; run++) {
		if (search->calls[age][run]) {
			squares += pow(function->by_run[age][run] - function->amounts[age], 2);
			count++;
		}
	}
	return count > 1 ? squares / (count - 1) / count : 0;
}

struct function *functions_match(const struct comparison *comparison, const struct region *region,
				 const char *event)
{
	struct search search = { .event = event };

	for (int age = 0; age < NR_AGES; age++)
		search.runs[age] = arrlenu(sampled_sides(comparison)[age].runs);
	for (int age = 0; age < NR_AGES; age++)
		add_side(&search, comparison, region, age);
	match_overloads(&search);
	for_each(function, search.functions)
		function->variance =
			fmax(function->variance, variance_of_runs(&search, function, OLD) +
							 variance_of_runs(&search, function, NEW));
	for (int age = 0; age < NR_AGES; age++)
		free(search.calls[age]);
	numbering_free(&search.names);
	return search.functions;
}

void functions_free_matched(struct function *functions)
{
	for_each(function, functions) {
		free(function->name);
		for (int age = 0; age < NR_AGES; age++) {
			free(function->by_run[age]);
			arrfree(function->lines[age]);
		}
	}
	arrfree(functions);
}
