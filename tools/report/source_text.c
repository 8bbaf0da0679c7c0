// SPDX-License-Identifier: MIT
/* Reads a line of a source file. */
#include <stdlib.h>
#include <string.h>

#include "report/source_text.h"
#include "report/terminal.h"
#include "util/util.h"

#define MOST_BYTES 100

static bool is_as_built(const struct source_line *line)
{
	struct timespec built = line->binary->changed;
	struct stat status;

	if (line->path[0] != '/' || stat(line->path, &status) || !S_ISREG(status.st_mode))
		return false;
	return status.st_mtim.tv_sec != built.tv_sec ? status.st_mtim.tv_sec < built.tv_sec :
						       status.st_mtim.tv_nsec <= built.tv_nsec;
}

char *source_text(const struct source_line *line)
{
	FILE *file = line->path && is_as_built(line) ? fopen(line->path, "re") : NULL;
	char *text = NULL, *shown = NULL;
	unsigned int number = 0;
	size_t room;

	if (!file)
		return NULL;
	while (number < line->number && getline(&text, &room, file) > 0)
		number++;
	if (text && number == line->number) {
		char *code = text + strspn(text, " \t");

		code[strcspn(code, "\r\n")] = '\0';
		for (char *tab = code; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		shown = excerpt(code, MOST_BYTES);
	}
	free(text);
	fclose(file);
	return shown;
}
