// SPDX-License-Identifier: MIT
/* Compares the name that a user gave with the readable names of C, C++ and Rust functions. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/names.h"
#include "util/util.h"

#define LONGEST_SLIP 128

/* A piece of a name. */
struct text {
	const char *start;
	int length;
};

/* Rust's "<type as trait>rest". */
struct method {
	struct text type, trait, rest;
};

static struct text span(const char *start, const char *end)
{
	return (struct text){ start, end - start };
}

static struct text whole(const char *name)
{
	return span(name, name + strlen(name));
}

/* The first such word that is in no further angle brackets. */
static const char *find_outside(const char *name, const char *word)
{
	int depth = 0;

	for (const char *at = name; *at && depth >= 0; at++) {
		if (starts_with(at, "->")) {
			at++;
			continue;
		}
		if (!depth && starts_with(at, word))
			return at;
		depth += (*at == '<') - (*at == '>');
	}
	return NULL;
}

/* Takes "FIRST word SECOND>REST" apart. Without the word, there is no second. */
static bool split(const char *inside, const char *word, struct text *first, struct text *second,
		  struct text *rest)
{
	const char *end = find_outside(inside, ">"), *middle = find_outside(inside, word);

	if (!end)
		return false;
	*first = span(inside, middle ?: end);
	*second = span(middle ? middle + strlen(word) : end, end);
	*rest = whole(end + 1);
	return true;
}

static bool split_method(const char *name, struct method *method)
{
	return name[0] == '<' &&
	       split(name + 1, " as ", &method->type, &method->trait, &method->rest);
}

static char *joined(struct text owner, struct text rest)
{
	return formatted("%.*s%s", owner.length, owner.start, rest.start);
}

/* The legacy mangling has "module::<impl Trait for T>::f" where the module is not T's own. */
static bool split_impl(const char *name, struct method *method)
{
	const char *impl = find_outside(name, "::<impl ");

	if (!impl || !split(impl + strlen("::<impl "), " for ", &method->trait, &method->type,
			    &method->rest))
		return false;
	if (!method->type.length) {
		method->type = method->trait;
		method->trait.length = 0;
	}
	return true;
}

char *name_from_rust(char *name)
{
	struct method method;

	if (split_impl(name, &method) || split_method(name, &method)) {
		char *old = name;

		name = !method.trait.length ? joined(method.type, method.rest) :
					      formatted("<%.*s as %.*s>%s", method.type.length,
							method.type.start, method.trait.length,
							method.trait.start, method.rest.start);
		free(old);
	}
	for (char *at; (at = strstr(name, "::<"));)
		memmove(at, at + 2, strlen(at + 2) + 1);
	return name;
}

/* The length that is left without the brackets that close at the given length. */
static size_t before_brackets(const char *name, size_t length, char opening, char closing)
{
	int depth = 0;

	if (!length || name[length - 1] != closing)
		return length;
	for (size_t i = length; i--;) {
		depth += (name[i] == closing) - (name[i] == opening);
		if (!depth)
			return i;
	}
	return length;
}

/* Only qualifiers such as const follow parameters. Other parentheses are part of a type or scope. */
static size_t before_parameters(const char *name)
{
	const char *last = strrchr(name, ')');

	if (!last || strpbrk(last, ":>"))
		return strlen(name);
	return before_brackets(name, last + 1 - name, '(', ')');
}

static size_t before_spaces(const char *name, size_t length)
{
	while (length && name[length - 1] == ' ')
		length--;
	return length;
}

/* Compares from the end. Spaces do not count, nor do template arguments that are not wanted. */
static enum fit fit_end(struct text wanted, const char *name, size_t length)
{
	bool may_have_type = memchr(name, '<', length);

	for (int left = wanted.length; left--;) {
		char next = wanted.start[left];

		if (next == ' ')
			continue;
		length = before_spaces(name, length);
		if (next != '>')
			length = before_spaces(name, before_brackets(name, length, '<', '>'));
		/* Rust writes f::<T> for f<T>. */
		if (next == '<' && left >= 2 && starts_with(wanted.start + left - 2, "::"))
			left -= 2;
		if (!length || name[--length] != next)
			return FIT_NONE;
	}
	if (!length)
		return FIT_ABBREVIATED;
	/* A template's name follows its return type. */
	if (name[length - 1] == ' ')
		return may_have_type && !memmem(name, length, "operator", strlen("operator")) ?
			       FIT_ABBREVIATED :
			       FIT_NONE;
	return name[length - 1] == ':' ? FIT_TAIL : FIT_NONE;
}

static enum fit better(enum fit a, enum fit b)
{
	return a < b ? a : b;
}

static enum fit worse(enum fit a, enum fit b)
{
	return a > b ? a : b;
}

static enum fit fit_text(struct text wanted, struct text name)
{
	return fit_end(wanted, name.start, name.length);
}

/* A method goes by its type, by its trait, or by both. */
static enum fit fit_method(const char *wanted, const struct method *method)
{
	struct text owners[] = { method->type, method->trait };
	enum fit fit = FIT_NONE;
	struct method given;

	if (split_method(wanted, &given) && given.trait.length)
		return worse(worse(fit_text(given.type, method->type),
				   fit_text(given.trait, method->trait)),
			     fit_text(given.rest, method->rest));
	for (size_t i = 0; i < ARRAY_SIZE(owners); i++) {
		char *name = joined(owners[i], method->rest);

		fit = better(fit, fit_text(whole(wanted), whole(name)));
		free(name);
	}
	return fit;
}

/* "<T>::f" is how profilers show "T::f" in Rust's v0 mangling. */
static enum fit fit_plain(const char *wanted, const char *name)
{
	struct method given;
	char *plain = split_method(wanted, &given) && !given.trait.length ?
			      joined(given.type, given.rest) :
			      formatted("%s", wanted);
	enum fit fit = better(fit_text(whole(plain), whole(name)),
			      fit_end(whole(plain), name, before_parameters(name)));

	free(plain);
	return fit;
}

static bool is_standard(const char *name)
{
	name += strspn(name, "<&");
	return starts_with(name, "std::") || starts_with(name, "core::") ||
	       starts_with(name, "alloc::") || starts_with(name, "__gnu_cxx::");
}

enum fit name_fit(const char *wanted, const char *readable)
{
	struct method method;
	enum fit fit;

	if (equal(wanted, readable))
		return FIT_WHOLE;
	/* These only adjust a pointer, and jump to the function that is meant. */
	if (strstr(readable, " thunk to "))
		return FIT_NONE;
	fit = split_method(readable, &method) ? fit_method(wanted, &method) :
						fit_plain(wanted, readable);
	return fit == FIT_TAIL && is_standard(readable) ? FIT_STANDARD_TAIL : fit;
}

char *name_bare(const char *name)
{
	char *copy = allocated(strndup(name, before_parameters(name)));
	char *end = strstr(copy, "operator") ?: copy + strlen(copy);
	const char *closing, *space;

	for (char *at = copy + (copy[0] == '<'); at < end; at++) {
		closing = *at == '<' ? find_outside(at + 1, ">") : NULL;
		if (closing) {
			end -= closing + 1 - at;
			memmove(at, closing + 1, strlen(closing + 1) + 1);
		}
	}
	space = copy[0] != '<' && end > copy ? memrchr(copy, ' ', end - copy) : NULL;
	if (space)
		memmove(copy, space + 1, strlen(space + 1) + 1);
	return copy;
}

bool names_are_instances(const char *a, const char *b)
{
	size_t length = before_parameters(a);
	char *bare_a, *bare_b;
	bool same;

	/* Overloads differ only in their parameters. */
	if (length == before_parameters(b) && !strncmp(a, b, length))
		return false;
	bare_a = name_bare(a);
	bare_b = name_bare(b);
	same = equal(bare_a, bare_b);
	free(bare_a);
	free(bare_b);
	return same;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Levenshtein's distance, whatever the case. b has at most LONGEST_SLIP characters. */
static size_t count_edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t row[LONGEST_SLIP + 1];

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			bool differ = tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]);
			size_t edits = smaller(diagonal + differ, smaller(row[j], row[j + 1]) + 1);

			diagonal = row[j + 1];
			row[j + 1] = edits;
		}
	}
	return row[b_length];
}

static size_t edits_between(const char *wanted, const char *name)
{
	return count_edits(name, smaller(strlen(name), LONGEST_SLIP), wanted,
			   smaller(strlen(wanted), LONGEST_SLIP));
}

static const char *last_part(const char *name)
{
	const char *colon = strrchr(name, ':');

	return colon ? colon + 1 : name;
}

/* The function's own name counts for most, since a user is least sure of what comes before it. */
static size_t bare_distance(const char *wanted, const char *name)
{
	size_t allowed = 1 + strlen(last_part(wanted)) / 4;
	size_t edits = edits_between(last_part(wanted), last_part(name));

	if (edits > allowed && !strcasestr(name, wanted) &&
	    !strcasestr(last_part(name), last_part(wanted)))
		return SIZE_MAX;
	return (2 * smaller(edits, allowed + 1) + is_standard(name)) * (LONGEST_SLIP + 1) +
	       edits_between(wanted, name);
}

size_t name_distance(const char *wanted, const char *readable)
{
	char *bare_wanted = name_bare(wanted), *name = name_bare(readable);
	size_t distance = bare_distance(bare_wanted, name);

	free(bare_wanted);
	free(name);
	return distance;
}
