// SPDX-License-Identifier: MIT
/* The samples of a perf.data, as perf script prints them with the help of userlib/dlfilter/. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate.h>

#include "../../userlib/dlfilter/samples.h"
#include "perf/ask.h"
#include "report/samples.h"
#include "util/escape.h"
#include "util/installed.h"
#include "util/util.h"

#define UNKNOWN "[unknown]"
#define LOST "PERF_RECORD_LOST lost "

static char *shown_path;
static pid_t perf;
static FILE *output;
static char *line, *header;
static size_t line_size;
static bool has_line;
static struct sample sample;
static uint64_t lost;

void samples_check_file(const struct sample_source *source)
{
	struct stat status;

	shown_path = escaped(source->path, "");
	if (equal(source->path, "-"))
		return;
	if (stat(source->path, &status) || access(source->path, R_OK))
		die("cannot read '%s': %s. %s", shown_path, strerror(errno),
		    errno == ENOENT ?
			    "Record it with perfgate record --by-region, or name another with -i" :
			    "Read it as the user who recorded it");
	if (S_ISREG(status.st_mode) && !status.st_size)
		die("'%s' is empty. Record it again", shown_path);
	if (!source->force && status.st_uid && status.st_uid != geteuid())
		die("'%s' belongs to another user, and a profile can make perf open any file. If you trust it, add --force",
		    shown_path);
}

static void start_perf(const struct sample_source *source)
{
	char *library = installed_library(SAMPLES_LIBRARY);
	char *input = formatted("--input=%s", source->path);
	char *const argv[] = { (char *)perf_path(),
			       "script",
			       input,
			       "--dlfilter",
			       library,
			       "--fields=ip,sym,dso",
			       "--force",
			       "--show-lost-events",
			       source->call_chains ? "--no-inline" : "--hide-call-graph",
			       NULL };
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	/* If SIGCHLD were ignored, the exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %s", strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	error = posix_spawnp(&perf, argv[0], &actions, NULL, argv, environ);
	if (error)
		die("cannot run '%s': %s. " FIX_NO_PERF, argv[0], strerror(error));
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	output = allocated(fdopen(ends[0], "r"));
	free(input);
	free(library);
}

static void read_line(void)
{
	has_line = getline(&line, &line_size, output) > 0;
	if (has_line)
		*strchrnul(line, '\n') = '\0';
	if (has_line && starts_with(line + strspn(line, " "), LOST))
		lost += strtoull(strstr(line, LOST) + strlen(LOST), NULL, 10);
}

void samples_open(const struct sample_source *source)
{
	start_perf(source);
	do {
		read_line();
	} while (has_line && !starts_with(line, SAMPLE_MARK));
}

static void read_path(char *hex)
{
	char *call = strchr(hex, ' ');
	size_t size;

	sample.call = (struct perfgate_call){ 0 };
	if (call) {
		*call++ = '\0';
		sample.call.kind = strtoul(call, &call, 10);
		sample.call.tid = strtoul(call, &call, 10);
		sample.call.start_ns = strtoull(call, &call, 10);
		sample.call.duration_ns = strtoull(call, &call, 10);
	}
	size = from_hexadecimal(hex);
	for (char *name = hex; name < hex + size; name += strlen(name) + 1)
		words_add(&sample.path, name);
}

static void read_header(void)
{
	char *rest, *fields[4];
	unsigned long version;

	header = formatted("%s", line + strlen(SAMPLE_MARK));
	rest = header;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&rest, "\t");
	if (!rest)
		die("perf script printed a sample of '%s' in a form that is not known. Report that, with: perf --version",
		    shown_path);
	version = strtoul(fields[1], NULL, 10);
	if (version > PERFGATE_LABEL_VERSION)
		die("'%s' has labels of format %lu, and this perfgate reads up to %d. Upgrade it",
		    shown_path, version, PERFGATE_LABEL_VERSION);
	sample.period = strtoull(fields[0], NULL, 10);
	sample.labelled = version;
	sample.flags = strtoul(fields[2], NULL, 10);
	sample.event = rest;
	read_path(fields[3]);
	/* Labels come from a file, so their depth is checked before anything recurses over it. */
	if (sample.path.count > PERFGATE_MAX_LEVELS)
		die("a sample's label has %zu levels, so the file is damaged. Record it again",
		    sample.path.count);
}

/* "  4011d6 solve (/usr/bin/app)". A path, such as one that ends in " (deleted)", can have brackets too. */
static void read_frame(char *text)
{
	char *end, *file;

	text += strspn(text, " \t");
	if (!isxdigit((unsigned char)*text))
		return;
	sample.in_kernel += strtoull(text, &text, 16) >> 63;
	text += strspn(text, " ");
	end = strchrnul(text, '\0');
	file = strstr(text, " (/") ?: strstr(text, " ([") ?: memrchr(text, ' ', end - text);
	if (file && file[1] == '(' && end[-1] == ')') {
		*file = '\0';
		end[-1] = '\0';
		file = basename(file + strlen(" ("));
	} else {
		file = UNKNOWN;
	}
	words_add(&sample.functions, text);
	words_add(&sample.files, file);
}

static void finish(void)
{
	int status;

	fclose(output);
	free(line);
	if (waitpid(perf, &status, 0) < 0 || status)
		die("perf script could not read '%s' to its end. If it is cut short or is no perf.data, record it again. If perf does not know --dlfilter, use perf 5.14 or later",
		    shown_path);
	free(shown_path);
}

const struct sample *samples_next(void)
{
	words_free(&sample.path);
	words_free(&sample.functions);
	words_free(&sample.files);
	free(header);
	header = NULL;
	if (!has_line) {
		finish();
		return NULL;
	}
	read_header();
	sample.in_kernel = 0;
	for (read_line(); has_line && !starts_with(line, SAMPLE_MARK); read_line())
		read_frame(line);
	if (!sample.functions.count) {
		words_add(&sample.functions, UNKNOWN);
		words_add(&sample.files, UNKNOWN);
	}
	return &sample;
}

uint64_t samples_lost(void)
{
	return lost;
}
