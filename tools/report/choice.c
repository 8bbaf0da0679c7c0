// SPDX-License-Identifier: MIT
/* What --region chooses. Names can contain '>', so the text is never split: a path is laid against it. */
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "report/choice.h"
#include "util/util.h"

/* Returns NULL if the text does not begin with a separator. */
static const char *after_separator(const char *text)
{
	text += strspn(text, " ");
	return *text == '>' ? text + 1 + strspn(text + 1, " ") : NULL;
}

/* The same for a name. A file has only the beginning of a long one. */
static const char *after_name(const char *text, const char *name)
{
	size_t length = strlen(name);

	if (!starts_with(text, name))
		return NULL;
	text += length;
	return length < PERFGATE_MAX_NAME ? text : strstr(text, " > ") ?: strchr(text, '\0');
}

static size_t level_of_path(const char *text, const char *const *names, size_t count)
{
	text = after_separator(text) ?: text;
	for (size_t level = 0; text && level < count; level++) {
		text = after_name(text, names[level]);
		if (text && !*text)
			return level;
		text = text ? after_separator(text) : NULL;
	}
	return count;
}

size_t choice_level(const char *choice, const char *const *names, size_t count)
{
	size_t level = level_of_path(choice, names, count);

	if (level < count)
		return level;
	for (level = 0; level < count && strncmp(choice, names[level], PERFGATE_MAX_NAME) != 0;)
		level++;
	return level;
}

char *choice_of_path(const char *const *names, size_t count)
{
	char *text = formatted("%s%s", count == 1 ? "> " : "", names[0]);

	for (size_t level = 1; level < count; level++) {
		char *longer = formatted("%s > %s", text, names[level]);

		free(text);
		text = longer;
	}
	return text;
}
