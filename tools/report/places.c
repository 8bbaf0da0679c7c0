// SPDX-License-Identifier: MIT
/* The addresses, source lines and inlined functions of frames, each looked up once. */
#include <string.h>
#include <sys/resource.h>

#include "report/function_names.h"
#include "report/places.h"
#include "symbol/source_map.h"
#include "util/containers.h"

#define SMALLEST_PAGE 4096

struct open_file {
	struct build *key;
	const struct elf_file *elf;
	struct source_map *map; /* NULL if the build is not to be found */
	struct binary *binary;
};

/* It has no padding, since it is hashed. */
struct place_key {
	const struct frame *frame;
	const struct build *build;
	const char *symbol;
	uint64_t offset;
	uint32_t page_offset, is_return_address;
};

struct kept_text {
	char *key;
};

struct known_place {
	struct place_key key;
	struct place *value;
};

struct known_line {
	char *key;
	struct source_line *value;
};

struct marked_function {
	const struct frame *key;
};

static struct open_file *files;
static struct kept_text *texts;
static struct known_place *known;
static struct known_line *lines;
static struct place **places;
static struct binary **binaries;
static struct marked_function *marked;

static const char *kept(const char *text)
{
	ptrdiff_t index;

	if (!texts)
		sh_new_arena(texts);
	index = shgeti(texts, text);
	if (index < 0) {
		shputs(texts, (struct kept_text){ (char *)text });
		index = shgeti(texts, text);
	}
	return texts[index].key;
}

/* A profile of a whole machine has more libraries than the usual limit allows. */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static struct open_file *file_of(struct build *build)
{
	struct open_file file = { .key = build };
	struct elf_file *elf;

	if (hmgeti(files, build) >= 0)
		return hmgetp(files, build);
	allow_many_files();
	elf = build_open(build);
	if (elf) {
		file.elf = elf;
		file.binary = allocated(malloc(sizeof(*file.binary)));
		*file.binary = (struct binary){ formatted("%s", build_path(build)),
						build_id_of_file(elf), .size = elf->status.st_size,
						.changed = elf->status.st_mtim };
		arrput(binaries, file.binary);
		file.map = source_map_open(elf);
	}
	hmputs(files, file);
	return hmgetp(files, build);
}

static const char *path_of(const struct source_step *step)
{
	const char *path = step->path, *result;
	char *whole;

	if (!path || path[0] == '/' || !step->folder || step->folder[0] != '/')
		return path ? kept(path) : NULL;
	whole = formatted("%s/%s", step->folder, starts_with(path, "./") ? path + 2 : path);
	result = kept(whole);
	free(whole);
	return result;
}

static const struct source_line *line_for(const struct frame *outer, const struct source_step *step,
					  const struct binary *binary)
{
	struct source_line wanted = { outer, outer, step->inlined, path_of(step),
				      .number = step->line };
	struct source_line *line;
	char *key;

	if (step->inlined)
		wanted.function =
			frame_for(outer->kind, function_signature(step->inlined), outer->file);
	if (step->has_marker)
		hmputs(marked, (struct marked_function){ wanted.function });
	key = formatted("%s:%010u\n%s\n%s", wanted.path ?: "", wanted.number, outer->key,
			step->inlined ? wanted.function->signature : "");
	wanted.key = kept(key);
	free(key);
	line = shget(lines, wanted.key);
	if (!line) {
		line = allocated(malloc(sizeof(*line)));
		*line = wanted;
		shput(lines, wanted.key, line);
	}
	line->binary = binary;
	return line;
}

/* A compiler may let the range of an inlined marker run on over the calls that follow it. */
static bool is_marker_as_caller(const struct sighting *seen, const struct source_step *steps,
				const struct source_step *step)
{
	return step->inlined && (seen->is_return_address || step != &arrlast(steps)) &&
	       starts_with(function_signature(step->inlined), "perfgate_");
}

static struct place *look_up(const struct sighting *seen)
{
	struct place *place = allocated(calloc(1, sizeof(*place)));
	const struct open_file *file = seen->build ? file_of(seen->build) : NULL;
	const struct source_step *steps = NULL;
	uint64_t offset;

	place->number = arrlen(places);
	arrput(places, place);
	if (file && file->map)
		place->address =
			source_map_address(file->map, seen->symbol, seen->offset, seen->address);
	if (file && place->address) {
		/* What follows a call can belong to the next line, or to another function. */
		place->address -= seen->is_return_address && seen->offset;
		place->binary = file->binary;
		if (elf_file_code_offset(file->elf, place->address, &offset))
			file->binary->start = place->address - offset;
		steps = source_map_steps(file->map, place->address);
	}
	if (!steps)
		arrput(place->lines, line_for(seen->frame, &(struct source_step){ 0 }, NULL));
	for_each(step, steps) {
		if (!is_marker_as_caller(seen, steps, step))
			arrput(place->lines, line_for(seen->frame, step, place->binary));
	}
	place->nr_lines = arrlen(place->lines);
	return place;
}

const struct place *place_for(const struct sighting *seen)
{
	struct place_key key = { .frame = seen->frame };
	struct place *place;

	if (seen->build)
		key = (struct place_key){ seen->frame,
					  seen->build,
					  kept(seen->symbol),
					  seen->offset,
					  seen->address % SMALLEST_PAGE,
					  seen->is_return_address };
	place = hmget(known, key);
	if (!place) {
		place = look_up(seen);
		hmput(known, key, place);
	}
	return place;
}

bool places_have_marker(const struct frame *function)
{
	return hmgeti(marked, function) >= 0;
}

void places_close_files(void)
{
	for (ptrdiff_t i = 0; i < hmlen(files); i++)
		source_map_close(files[i].map);
	hmfree(files);
	hmfree(known);
}
