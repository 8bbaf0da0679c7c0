// SPDX-License-Identifier: MIT
/* Tells what kind of file was given, and reads it if it is JSON. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/input.h"
#include "report/shape.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/util.h"

#define MOST_MEGABYTES 256
#define MAGIC_SIZE 8
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define WANTED "Give a perf.data, or the file of --gate-report"

static bool is_perf_data(const char *start, size_t size)
{
	return size && (!memcmp(start, "PERFILE2", size) || !memcmp(start, "2ELIFREP", size));
}

static char *read_rest(FILE *file, const char *shown, char *data, size_t *size)
{
	for (size_t room = *size; *size == room && !feof(file);) {
		if (*size > (size_t)MOST_MEGABYTES << 20)
			die("'%s' is no perf.data, and JSON can have at most %d MB. " WANTED, shown,
			    MOST_MEGABYTES);
		room = *size ? (*size >> 20 >= MOST_MEGABYTES ? *size + 1 : 2 * *size) : MAGIC_SIZE;
		data = allocated(realloc(data, room + 1));
		*size += fread(data + *size, 1, room - *size, file);
		data[*size] = '\0';
		if (ferror(file))
			die("cannot read '%s': %s", shown, strerror(errno));
	}
	return data;
}

static json_t *parse(const char *text, size_t size, const char *shown)
{
	const char *first = text + strspn(text, " \t\r\n");
	json_error_t error;
	json_t *report = json_loadb(text, size, JSON_REJECT_DUPLICATES, &error);

	if (report)
		return report;
	if (first == text + size)
		die("'%s' is empty. Make it again", shown);
	if (strstr(text, "\"counter-value\""))
		die("'%s' is the output of stat -j, which lacks the run's warnings. Use: perfgate stat --by-region --gate-report=FILE",
		    shown);
	if (starts_with(text, "PERFILE2"))
		die("'%s' is a perf.data in a pipe. Name the file itself, or read it with -i -",
		    shown);
	if (json_error_code(&error) == json_error_invalid_utf8 || memchr(text, '\0', size))
		die("'%s' is no perf.data, and no text in UTF-8. If it is compressed, unpack it; if it is JSON, save it as UTF-8",
		    shown);
	if (*first != '{')
		die("'%s' is no perf.data and no JSON of perfgate's. " WANTED, shown);
	if (json_error_code(&error) == json_error_premature_end_of_input ||
	    (json_error_code(&error) != json_error_end_of_input_expected &&
	     (size_t)error.position == size && text[size - 1] != '}'))
		die("'%s' is cut short, in line %d. Copy or make it again", shown, error.line);
	die("'%s' is not valid JSON, in line %d: %s. Correct that, or make it again", shown,
	    error.line, escaped(error.text, ""));
}

static void check(json_t *report, const char *shown)
{
	static const char *const others[][2] = {
		{ "threshold_ns", "a report of slow calls" },
		{ "checks", "the output of perfgate doctor" },
		{ "sessions", "the output of perfgate status" },
		{ "verdict", "the output of perfgate diff" },
		{ "threads", "a profile for the Firefox Profiler" },
	};
	json_t *format = json_object_get(report, "format");
	const char *fault;

	if (json_number_value(format) > JSON_FORMAT)
		die("'%s' is JSON of format %g, and this perfgate reads up to %d. Upgrade it",
		    shown, json_number_value(format), JSON_FORMAT);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		if (json_object_get(report, others[i][0]))
			die("'%s' is %s. " WANTED, shown, others[i][1]);
	}
	if (!json_object_get(report, "version") || !json_object_get(report, "warnings") ||
	    !(json_object_get(report, "command") || json_object_get(report, "by_region")))
		die("'%s' is JSON, but no report of perfgate's. " WANTED, shown);
	fault = format && json_number_value(format) != JSON_FORMAT ? "format" :
								     shape_find_fault(report);
	if (fault)
		die("'%s' is damaged: a value of \"%s\" is missing, or is not as perfgate wrote it. Make it again",
		    shown, fault);
}

static json_t *read_json(FILE *file, const char *shown)
{
	size_t size = 0;
	char *data = read_rest(file, shown, NULL, &size);
	size_t skip = starts_with(data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	json_t *report = parse(data + skip, size - skip, shown);

	check(report, shown);
	free(data);
	return report;
}

json_t *input_read(const char *path, bool force)
{
	char start[MAGIC_SIZE], *shown;
	json_t *report = NULL;
	struct stat status;
	ssize_t size;
	FILE *file;

	if (equal(path, "-"))
		return NULL;
	shown = escaped(path, "");
	file = fopen(path, "re");
	if (!file || fstat(fileno(file), &status))
		die("cannot read '%s': %s. %s", shown, strerror(errno),
		    errno == ENOENT ?
			    "Check its name, or make it with perfgate record --by-region" :
			    "Read it as the user who made it");
	size = pread(fileno(file), start, sizeof(start), 0);
	/* perf record --threads makes a folder. */
	if (!S_ISDIR(status.st_mode) && (size < 0 || !is_perf_data(start, size)))
		report = read_json(file, shown);
	else if (!force && status.st_uid && status.st_uid != geteuid())
		die("'%s' belongs to another user, and a profile can make perf open any file. If you trust it, add --force",
		    shown);
	fclose(file);
	free(shown);
	return report;
}

json_t *report_run(json_t *report)
{
	return json_object_get(report, "command") ? report : json_object_get(report, "run");
}
