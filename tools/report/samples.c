// SPDX-License-Identifier: MIT
/* The samples of a perf.data, as perf script prints them with the help of userlib/dlfilter/. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate.h>

#include "../../userlib/dlfilter/samples.h"
#include "perf/ask.h"
#include "report/samples.h"
#include "rows/rows.h"
#include "util/escape.h"
#include "util/installed.h"
#include "util/util.h"

#define UNKNOWN "[unknown]"
#define LOST "PERF_RECORD_LOST lost "
#define PIPE_BYTES (1 << 20)

static char *shown_path;
static pid_t perf;
static FILE *output;
static char *line, *header;
static size_t line_size;
static bool has_line;
static struct sample sample;
static uint64_t lost;

const char *sample_event(const struct sample *of)
{
	return sample_is_wait(of) ? wait_name(of->call.kind - PERFGATE_CALL_WAIT) : of->event;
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
	/* With room to run ahead, perf seldom waits for its reader. Less room only takes longer. */
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_BYTES);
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
	shown_path = escaped(source->path, "");
	lost = 0;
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

static void read_thread(char *text)
{
	sample.pid = (int)strtol(text, &text, 10);
	sample.tid = (int)strtol(text, &text, 10);
	sample.time_ns = strtoull(text, &text, 10);
	text += strspn(text, " ");
	from_hexadecimal(text);
	sample.comm = text;
}

static void read_header(void)
{
	char *rest, *fields[5];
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
	read_thread(fields[4]);
	/* Labels come from a file, so their depth is checked before anything recurses over it. */
	if (sample.path.count > PERFGATE_MAX_LEVELS)
		die("a sample's label has %zu levels, so the file is damaged. Record it again",
		    sample.path.count);
}

/* "  4011d6 solve (/usr/bin/app)". A path, such as one that ends in " (deleted)", can have brackets too. */
static void read_frame(char *text)
{
	enum frame_kind kind;
	char *end, *file;

	text += strspn(text, " \t");
	if (!isxdigit((unsigned char)*text))
		return;
	if (sample.nr_frames == MAX_FRAMES)
		die("a stack in '%s' is over %d functions deep. Record with a lower kernel.perf_event_max_stack",
		    shown_path, MAX_FRAMES);
	kind = strtoull(text, &text, 16) >> 63 ? FRAME_KERNEL : FRAME_USER;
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
	sample.frames[sample.nr_frames++] = frame_for(kind, text, file);
}

static void finish(void)
{
	int status;

	fclose(output);
	free(line);
	line = NULL;
	if (waitpid(perf, &status, 0) < 0 || status)
		die("perf script could not read '%s' to its end. If it is cut short or damaged, copy it again in binary mode, or record it again. Otherwise use a perf as new as the one that recorded it, and 5.14 or later",
		    shown_path);
	free(shown_path);
}

const struct sample *samples_next(void)
{
	words_free(&sample.path);
	free(header);
	header = NULL;
	if (!has_line) {
		finish();
		return NULL;
	}
	read_header();
	sample.nr_frames = 0;
	for (read_line(); has_line && !starts_with(line, SAMPLE_MARK); read_line())
		read_frame(line);
	if (!sample.nr_frames)
		sample.frames[sample.nr_frames++] = frame_for(FRAME_USER, UNKNOWN, UNKNOWN);
	return &sample;
}

uint64_t samples_lost(void)
{
	return lost;
}
