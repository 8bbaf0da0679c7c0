// SPDX-License-Identifier: MIT
/*
 * What follows perf's own data in its file, and begins with JSON. perf goes by the sizes in its header, and never looks
 * there. Each piece ends with a line that gives its kind and size, so they are found from the end.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/escape.h"
#include "util/trailer.h"
#include "util/util.h"

#define SIZE_DIGITS 12

static const struct {
	const char *last_line, *contents;
} kinds[] = {
	[TRAILER_JOURNAL] = { "\nperfgate journal ", "markers and calls" },
	[TRAILER_MAPS] = { "\nperfgate maps ", "perf maps" },
	[TRAILER_DURATIONS] = { "\nperfgate durations ", "durations" },
	[TRAILER_RUN] = { "\nperfgate run ", "facts of the run" },
};

bool trailer_add(const char *path, enum trailer kind, json_t *value)
{
	char *text = allocated(json_dumps(value, JSON_COMPACT));
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC), error = 0;
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		error = errno;
	} else if (dprintf(fd, "%s%s%0*zu\n", text, kinds[kind].last_line, SIZE_DIGITS,
			   strlen(text)) < 0) {
		error = errno ?: EIO;
		if (ftruncate(fd, status.st_size))
			error = errno;
	}
	if (fd >= 0 && close(fd) && !error)
		error = errno;
	free(text);
	json_decref(value);
	errno = error;
	return !error;
}

/* If a piece of that kind ends at the position, moves that to its start. */
static bool step_back(FILE *file, enum trailer kind)
{
	long end = ftell(file), words = (long)strlen(kinds[kind].last_line), size;
	long length = words + SIZE_DIGITS + 1;
	char line[64] = { 0 };

	if (fseek(file, -length, SEEK_CUR) || !fread(line, length, 1, file) ||
	    !starts_with(line, kinds[kind].last_line)) {
		fseek(file, end, SEEK_SET);
		return false;
	}
	size = strtol(line + words, NULL, 10);
	if (size > 0)
		fseek(file, -(size + length), SEEK_CUR);
	return true;
}

static FILE *open_at(const char *path, enum trailer kind)
{
	struct stat status;
	FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;

	if (!file)
		return NULL;
	fseek(file, 0, SEEK_END);
	for (enum trailer later = NR_TRAILERS - 1; later > kind; later--)
		step_back(file, later);
	if (step_back(file, kind))
		return file;
	fclose(file);
	return NULL;
}

bool trailer_exists(const char *path, enum trailer kind)
{
	FILE *file = open_at(path, kind);

	if (!file)
		return false;
	fclose(file);
	return true;
}

void trailer_die_of_damage(const char *path, enum trailer kind)
{
	die("the %s at the end of '%s' are damaged. Copy it again in binary mode, or record it again",
	    kinds[kind].contents, escaped(path, ""));
}

FILE *trailer_open(const char *path, enum trailer kind, int newest, json_t **value)
{
	FILE *file = open_at(path, kind);
	json_int_t format;

	*value = file ? json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL) : NULL;
	if (!file)
		return NULL;
	if (json_unpack(*value, "{s:I}", "format", &format))
		trailer_die_of_damage(path, kind);
	if (format > newest)
		die("'%s' has %s of format %lld, and this perfgate reads up to %d. Upgrade it",
		    escaped(path, ""), kinds[kind].contents, format, newest);
	return file;
}

json_t *trailer_load(const char *path, enum trailer kind, int newest)
{
	json_t *value;
	FILE *file = trailer_open(path, kind, newest, &value);

	if (file)
		fclose(file);
	return value;
}
