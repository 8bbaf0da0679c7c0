// SPDX-License-Identifier: MIT
/* Names code that a runtime has generated, by the perf maps at the end of the profile. */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "report/jit.h"
#include "util/containers.h"
#include "util/trailer.h"

#define PYTHON "py::"
#define NO_FILE "JIT"

/* A line of a map: START SIZE NAME. */
struct entry {
	uint64_t start, end;
	uint64_t reach; /* the highest end of this and of those before it */
	char *name; /* later in the text for a later entry */
	const struct frame *frame; /* NULL until it is needed */
};

struct map {
	long key; /* the PID */
	char *text;
	struct entry *entries; /* by their starts */
};

static bool has_maps;
static struct map *maps;
static bool *is_python; /* by the numbers of frames */

static int by_start(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static struct entry *parse(char *text)
{
	struct entry *entries = NULL;
	uint64_t reach = 0;

	for (char *line; (line = strsep(&text, "\n"));) {
		struct entry entry = { .start = strtoull(line, &line, 16) };

		entry.end = entry.start + strtoull(line, &line, 16);
		entry.name = line + (*line == ' ');
		if (entry.end > entry.start && entry.name[0])
			arrput(entries, entry);
	}
	if (entries)
		qsort(entries, arrlen(entries), sizeof(*entries), by_start);
	for (ptrdiff_t i = 0; i < arrlen(entries); i++) {
		reach = MAX(reach, entries[i].end);
		entries[i].reach = reach;
	}
	return entries;
}

bool jit_begin(const char *path)
{
	json_t *trailer = trailer_load(path, TRAILER_MAPS, 1);
	json_t *texts = json_object_get(trailer, "maps");
	bool has_python = false;

	has_maps = trailer;
	for (void *at = json_object_iter(texts); at; at = json_object_iter_next(texts, at)) {
		struct map map = { .key = strtol(json_object_iter_key(at), NULL, 10) };
		const char *text = json_string_value(json_object_iter_value(at));

		if (!text || hmgeti(maps, map.key) >= 0)
			trailer_die_of_damage(path, TRAILER_MAPS);
		has_python |= strstr(text, " " PYTHON) != NULL;
		map.text = formatted("%s", text);
		map.entries = parse(map.text);
		hmputs(maps, map);
	}
	json_decref(trailer);
	return has_python;
}

void jit_end(void)
{
	for (ptrdiff_t i = 0; i < hmlen(maps); i++) {
		free(maps[i].text);
		arrfree(maps[i].entries);
	}
	hmfree(maps);
	arrfree(is_python);
}

/* A map has no times, so where code has been freed and replaced, the latest entry wins. */
static struct entry *find(long pid, uint64_t address)
{
	ptrdiff_t at = hmgeti(maps, pid);
	struct entry *entries = at < 0 ? NULL : maps[at].entries, *found = NULL;
	size_t low = 0, high = arrlen(entries);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && entries[low].reach > address) {
		if (entries[low].end > address && (!found || entries[low].name > found->name))
			found = &entries[low];
	}
	return found;
}

/* py::Class.method:/path/file.py */
static const struct frame *python_frame(char *name)
{
	const char *function = strsep(&name, ":");
	const struct frame *frame =
		frame_for(FRAME_USER, function, name ? basename(name) : NO_FILE);

	while (arrlenu(is_python) <= frame->number)
		arrput(is_python, false);
	is_python[frame->number] = true;
	return frame;
}

/* Cuts ":12" off the end, and returns the number. */
static const char *cut_number(char *text)
{
	char *colon = strrchr(text, ':');

	if (!colon || !isdigit((unsigned char)colon[1]))
		return "";
	*colon = '\0';
	return colon + 1;
}

/* What follows "JS:" in "JS:*solve /path/file.js:12:3". The mark is the tier, so it is dropped. */
static const struct frame *javascript_frame(char *name)
{
	char *path, *anonymous;
	const struct frame *frame;
	const char *line;

	name += strspn(name, "*~^+'");
	path = strstr(name, " /") ?: strstr(name, " file:") ?: strrchr(name, ' ');
	if (!path)
		return frame_for(FRAME_USER, name, NO_FILE);
	*path++ = '\0';
	line = cut_number(path);
	/* That was the column, if there are two. */
	line = strrchr(path, ':') && isdigit((unsigned char)strrchr(path, ':')[1]) ?
		       cut_number(path) :
		       line;
	anonymous = formatted("(anonymous):%s", line);
	frame = frame_for(FRAME_USER, name[0] ? name : anonymous, basename(path));
	free(anonymous);
	return frame;
}

/* Cuts the name up. The JVM's have a return type: "long Solver.solve(int, int)". */
static const struct frame *frame_of(char *name)
{
	static const char *const javascript[] = { "JS:",   "LazyCompile:", "Function:",
						  "Eval:", "Script:",	   "InterpretedFunction:" };
	const char *space = strchr(name, ' '), *bracket = strchr(name, '(');

	if (starts_with(name, PYTHON))
		return python_frame(name + strlen(PYTHON));
	for (size_t i = 0; i < ARRAY_SIZE(javascript); i++) {
		if (starts_with(name, javascript[i]))
			return javascript_frame(name + strlen(javascript[i]));
	}
	if (space && bracket > space && memchr(space, '.', bracket - space) && ends_with(name, ")"))
		return frame_for(FRAME_USER, space + 1, NO_FILE);
	return frame_for(FRAME_USER, name, NO_FILE);
}

const struct frame *jit_frame(int pid, uint64_t address, const char *file)
{
	struct entry *entry;

	if (!has_maps || !starts_with(file, "perf-") || !ends_with(file, ".map"))
		return NULL;
	/* A forked child has code from its parent, whose map perf names. */
	entry = find(pid, address) ?: find(strtol(file + strlen("perf-"), NULL, 10), address);
	if (!entry)
		return frame_for(FRAME_USER, "[unknown]", NO_FILE);
	entry->frame = entry->frame ?: frame_of(entry->name);
	return entry->frame;
}

bool jit_is_python(const struct frame *frame)
{
	return frame->number < arrlenu(is_python) && is_python[frame->number];
}

bool jit_is_interpreter(const struct frame *frame)
{
	return !jit_is_python(frame) &&
	       (starts_with(frame->file, "python") || starts_with(frame->file, "libpython"));
}
