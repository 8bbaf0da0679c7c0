// SPDX-License-Identifier: MIT
/*
 * Other tools' names have no limit, and often differ only at their ends. One that is too long for a path
 * gets a hash, so that it keeps a row of its own, and has the same row in every run.
 */
#include <inttypes.h>
#include <stdio.h>

#include "handles.h"
#include "names.h"

#define GAP "..."
#define TAIL 40
#define HEAD (NAME_SUMMARY - TAIL - strlen(GAP))

/* FNV-1a. Stored profiles have it in their names, so another hash would break their comparison. */
static uint64_t hash_of(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325;

	while (*name)
		hash = (hash ^ (unsigned char)*name++) * 0x100000001b3;
	return hash;
}

static bool is_inside_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

char *name_abbreviate(char *text, const char *summary, const char *whole)
{
	size_t length = strlen(summary), head = length, tail = length;

	if (length > NAME_SUMMARY) {
		for (head = HEAD; head && is_inside_character(summary[head]); head--)
			;
		for (tail = length - TAIL; is_inside_character(summary[tail]); tail++)
			;
	}
	snprintf(text, RANGE_TEXT, "%.*s%s%s #%016" PRIx64, (int)head, summary,
		 head < tail ? GAP : "", summary + tail, hash_of(whole));
	return text;
}

char *name_fit(char *text, const char *name)
{
	return memccpy(text, name, '\0', RANGE_TEXT) ? text : name_abbreviate(text, name, name);
}

const char *name_lasting(const char *name)
{
	char text[RANGE_TEXT];

	return name ? handle_text(name_fit(text, name)) : NULL;
}
