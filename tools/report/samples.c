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
#include "report/builds.h"
#include "report/function_names.h"
#include "report/hybrid.h"
#include "report/jit.h"
#include "report/samples.h"
#include "rows/rows.h"
#include "util/capture.h"
#include "util/escape.h"
#include "util/installed.h"
#include "util/util.h"

#define UNKNOWN "[unknown]"
#define RECORD "PERF_RECORD_"
#define LOST RECORD "LOST lost "
#define MMAP RECORD "MMAP"
#define PIPE_BYTES (1 << 20)

static char *shown_path;
static pid_t perf;
static FILE *output;
static char *line;
static size_t line_size;
static bool at_sample; /* its mark has been read */
static struct sample sample;
static const struct place *places[MAX_FRAMES];
static bool wants_callers, needs_callers;
static uint64_t lost;
static struct call_graph call_graph;
static struct changed_builds changed;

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
			       source->places ? "--fields=ip,sym,symoff,dso" :
						"--fields=ip,sym,dso",
			       "--force",
			       "--no-demangle",
			       "--show-lost-events",
			       "--show-mmap-events",
			       wants_callers || needs_callers ? "--no-inline" : "--hide-call-graph",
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

static void read_record(const char *text)
{
	if (starts_with(text, LOST))
		lost += strtoull(text + strlen(LOST), NULL, 10);
	else if (starts_with(text, MMAP))
		builds_note_mapping(text);
}

/* Returns the next line that is about the present sample, or NULL if there is none. */
static char *next_line(void)
{
	int first;

	while ((first = getc_unlocked(output)) != EOF && first != SAMPLE_MARK) {
		char *text;

		if (first == '\n')
			continue;
		ungetc(first, output);
		if (getline(&line, &line_size, output) <= 0)
			break;
		*strchrnul(line, '\n') = '\0';
		text = line + strspn(line, " \t");
		if (!starts_with(text, RECORD))
			return text;
		read_record(text);
	}
	at_sample = first == SAMPLE_MARK;
	return NULL;
}

void samples_open(const struct sample_source *source)
{
	struct features features = features_read(source->path);

	shown_path = escaped(source->path, "");
	lost = 0;
	call_graph = features.call_graph;
	sample.places = source->places ? places : NULL;
	hybrid_begin(&features.events, source->chosen_events);
	builds_begin(&features);
	features_free(&features);
	frames_use_signatures();
	wants_callers = source->call_chains;
	needs_callers = jit_begin(source->path);
	start_perf(source);
	while (next_line())
		;
}

/* Returns false if perf's output ends within it. The texts last until the next call. */
static bool read_texts(const struct sample_head *head, char **texts)
{
	static char buffers[NR_SAMPLE_TEXTS][UINT16_MAX + 1];

	for (int i = 0; i < NR_SAMPLE_TEXTS; i++) {
		size_t size = head->sizes[i];

		if (size >= sizeof(buffers[i]))
			die("perf script printed a sample of '%s' in a form that is not known. Report that, with: perf --version",
			    shown_path);
		if (fread_unlocked(buffers[i], 1, size, output) != size)
			return false;
		buffers[i][size] = '\0';
		texts[i] = buffers[i];
	}
	return true;
}

static bool read_head(void)
{
	char *texts[NR_SAMPLE_TEXTS];
	struct sample_head head;

	if (!fread_unlocked(&head, sizeof(head), 1, output) || !read_texts(&head, texts))
		return false;
	if (head.label_version > PERFGATE_LABEL_VERSION)
		die("'%s' has labels of format %u, and this perfgate reads up to %d. Upgrade it",
		    shown_path, head.label_version, PERFGATE_LABEL_VERSION);
	sample.event = hybrid_event(texts[SAMPLE_EVENT]);
	sample.period = head.period;
	sample.labelled = head.label_version;
	sample.flags = head.label_flags;
	sample.call = head.call;
	sample.span = head.span;
	sample.note = texts[SAMPLE_NOTE];
	sample.pid = head.pid;
	sample.tid = head.tid;
	sample.time_ns = head.time_ns;
	sample.comm = texts[SAMPLE_COMM];
	sample.wakers.count = 0;
	if (head.sizes[SAMPLE_WAKERS] &&
	    !wakers_read(&sample.wakers, head.call.tid, texts[SAMPLE_WAKERS],
			 head.sizes[SAMPLE_WAKERS]))
		die("a wait's wakers do not fit its record, so '%s' is damaged. Record it again",
		    shown_path);
	for (size_t at = 0; at < head.sizes[SAMPLE_NAMES];
	     at += strlen(texts[SAMPLE_NAMES] + at) + 1)
		words_add(&sample.path, texts[SAMPLE_NAMES] + at);
	/* Labels come from a file, so their depth is checked before anything recurses over it. */
	if (sample.path.count > PERFGATE_MAX_LEVELS)
		die("a sample's label has %zu levels, so the file is damaged. Record it again",
		    sample.path.count);
	return true;
}

/*
 * Cuts "solve (/usr/bin/app)" after the symbol, and returns the file. Either can have brackets of its
 * own, so it goes by the files that were mapped. The names of the others are perf's, and have none.
 */
static const char *cut_off_file(char *text, struct build **build)
{
	char *end = strchrnul(text, '\0'), *bracket = NULL;

	*build = NULL;
	if (end == text || end[-1] != ')')
		return UNKNOWN;
	end[-1] = '\0';
	for (char *at = text; !*build && (at = strstr(at, " (")); at++) {
		bracket = at;
		*build = builds_find(at + strlen(" ("));
	}
	if (!bracket)
		return UNKNOWN;
	*bracket = '\0';
	return basename(bracket + strlen(" ("));
}

/* Cuts "solve+0x1c" after the symbol. */
static uint64_t cut_off_offset(char *text)
{
	char *plus = strrchr(text, '+');

	if (!plus || !starts_with(plus, "+0x"))
		return 0;
	*plus = '\0';
	return strtoull(plus + 1, NULL, 16);
}

static void add_frame(const struct sighting *seen)
{
	if (sample.places)
		places[sample.nr_frames] = place_for(seen);
	sample.frames[sample.nr_frames++] = seen->frame;
}

/* The address, the symbol and the file. */
static void read_frame(char *text)
{
	struct sighting seen = { 0 };
	enum frame_kind kind;
	struct build *build;
	const char *file;
	bool named;

	if (!isxdigit((unsigned char)*text))
		return;
	if (sample.nr_frames == MAX_FRAMES)
		die("a stack in '%s' is over %d functions deep. Record with a lower kernel.perf_event_max_stack",
		    shown_path, MAX_FRAMES);
	seen.address = strtoull(text, &text, 16);
	kind = seen.address >> 63 ? FRAME_KERNEL : FRAME_USER;
	text += *text == ' ';
	file = cut_off_file(text, &build);
	seen.offset = sample.places ? cut_off_offset(text) : 0;
	named = build_note_frame(kind == FRAME_KERNEL ? builds_kernel() : build,
				 !equal(text, UNKNOWN),
				 !sample.nr_frames && !sample_is_call(&sample));
	seen.frame = jit_frame(sample.pid, seen.address, file);
	named &= !seen.frame;
	seen.frame =
		seen.frame ?: frame_for(kind, named ? function_signature(text) : UNKNOWN, file);
	seen.build = named && kind == FRAME_USER ? build : NULL;
	seen.symbol = text;
	seen.is_return_address =
		sample.nr_frames && sample.frames[sample.nr_frames - 1]->kind == kind;
	add_frame(&seen);
}

/* Ubuntu's perf is a script that looks for the running kernel's own, which is another package. */
static _Noreturn void die_of_perf(int status)
{
	int error;

	free(capture_output((char *[]){ (char *)perf_path(), "--version", NULL }, false, &error));
	if (error)
		die("'%s' does not work: even --version fails. Install the real perf (Ubuntu: sudo apt install linux-tools-$(uname -r)), or set PERF to its path",
		    perf_path());
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
		die("perf script was killed while it read '%s'. If memory ran out, free some, or record less",
		    shown_path);
	die("perf script could not read '%s' to its end. If it is cut short or damaged, copy it again in binary mode, or record it again. Otherwise use a perf as new as the one that recorded it, and 5.14 or later",
	    shown_path);
}

static void finish(void)
{
	int status = 0;

	fclose(output);
	free(line);
	line = NULL;
	if (waitpid(perf, &status, 0) < 0 || status || at_sample)
		die_of_perf(status);
	free(shown_path);
	free(changed.path);
	places_close_files();
	changed = builds_end();
	hybrid_end();
	jit_end();
	wakers_end();
	frames_use_shown_names();
}

/* Gives the interpreter's time to the Python function that it was running. */
static void drop_interpreter(void)
{
	bool in_python = false;
	size_t kept = 0;

	for (size_t i = 0; i < sample.nr_frames; i++)
		in_python |= jit_is_python(sample.frames[i]);
	for (size_t i = 0; i < sample.nr_frames && (wants_callers || !kept); i++) {
		if (in_python && jit_is_interpreter(sample.frames[i]))
			continue;
		places[kept] = places[i];
		sample.frames[kept++] = sample.frames[i];
	}
	sample.nr_frames = kept;
}

static bool read_sample(void)
{
	words_free(&sample.path);
	if (!at_sample || !read_head())
		return false;
	sample.nr_frames = 0;
	for (char *text; (text = next_line());)
		read_frame(text);
	if (needs_callers)
		drop_interpreter();
	if (!sample.nr_frames)
		add_frame(&(struct sighting){ .frame = frame_for(FRAME_USER, UNKNOWN, UNKNOWN) });
	return true;
}

const struct sample *samples_next(void)
{
	while (read_sample()) {
		if (sample.call.kind != PERFGATE_CALL_WAKEUP)
			return &sample;
		wakers_note_wakeup(&sample.call, sample.frames, sample.nr_frames);
	}
	finish();
	return NULL;
}

struct call_graph samples_call_graph(void)
{
	return call_graph;
}

struct changed_builds samples_changed_builds(void)
{
	return changed;
}

uint64_t samples_lost(void)
{
	return lost;
}
