// SPDX-License-Identifier: MIT
/* A profile for pprof. Messages that follow each other merge into one, so it is written in small parts. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "pprof.pb-c.h"
#include "report/formats.h"
#include "report/warnings.h"
#include "rows/figures.h"
#include "util/containers.h"
#include "util/numbering.h"

#define MEASURES_OF_AN_EVENT 2
#define EMIT(...) emit(&(Pprof__Profile)PART(__VA_ARGS__))
#define PART(...)                                                                 \
	{                                                                         \
		PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), __VA_ARGS__ \
	}

static gzFile out;
static struct numbering texts;

/* Files, functions and places have their ids from one series. */
struct written_part {
	struct part_key {
		const void *what, *detail;
	} key;
};

static struct written_part *parts;

static void append(ProtobufCBuffer *buffer, size_t size, const uint8_t *data)
{
	(void)buffer;
	gzwrite(out, data, size);
}

static void emit(const Pprof__Profile *part)
{
	pprof__profile__pack_to_buffer(part, &(ProtobufCBuffer){ append });
}

static int64_t text_index(const char *text)
{
	size_t count = texts.texts.count, index = number_of(&texts, text);

	if (index == count) {
		json_t *valid = text_json(text);

		EMIT(.n_texts = 1, .texts = (char *[]){ (char *)json_string_value(valid) });
		json_decref(valid);
	}
	return (int64_t)index;
}

/* Sets the id, and returns whether the part has yet to be written. */
static bool is_new(uint64_t *id, const void *what, const void *detail)
{
	struct written_part part = { { what, detail } };
	ptrdiff_t index = hmgeti(parts, part.key);

	if (index < 0)
		hmputs(parts, part);
	*id = index < 0 ? hmlen(parts) : index + 1;
	return index < 0;
}

/* With its path and its addresses, pprof can disassemble it. */
static uint64_t file_id(const struct frame *frame, const struct binary *binary)
{
	Pprof__File file = PPROF__FILE__INIT;

	file.name = text_index(binary ? binary->path : frame->file);
	if (!is_new(&file.id, texts.texts.list[file.name], binary))
		return file.id;
	file.has_functions = true;
	if (binary) {
		file.start = binary->start;
		file.limit = binary->start + binary->size;
		file.build_id = text_index(binary->id ?: "");
		file.has_sources = file.has_line_numbers = file.has_inlined = true;
	}
	EMIT(.n_files = 1, .files = (Pprof__File *[]){ &file });
	return file.id;
}

static uint64_t function_id(const struct frame *frame, const char *source)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;

	if (!is_new(&function.id, frame, source ?: ""))
		return function.id;
	function.name = text_index(frame->name);
	function.source = text_index(source ?: "");
	EMIT(.n_functions = 1, .functions = (Pprof__Function *[]){ &function });
	return function.id;
}

static uint64_t place_id(const struct stack *node)
{
	const struct source_line *bare = &(struct source_line){ .function = node->frame };
	const struct place *from = node->place ?: &(struct place){ .lines = &bare, .nr_lines = 1 };
	Pprof__Place place = PPROF__PLACE__INIT;
	Pprof__Line *lines;

	if (!is_new(&place.id, node->frame, node->place))
		return place.id;
	lines = allocated(calloc(from->nr_lines, sizeof(*lines)));
	for (size_t i = from->nr_lines; i--;) {
		pprof__line__init(&lines[i]);
		lines[i].function = function_id(from->lines[i]->function, from->lines[i]->path);
		lines[i].number = from->lines[i]->number;
		arrput(place.lines, &lines[i]);
	}
	place.n_lines = from->nr_lines;
	place.file = file_id(node->frame, from->binary);
	place.address = from->address;
	EMIT(.n_places = 1, .places = (Pprof__Place *[]){ &place });
	arrfree(place.lines);
	free(lines);
	return place.id;
}

static void add_label(Pprof__Sample *sample, Pprof__Label *labels, const char *key,
		      const char *text)
{
	Pprof__Label *label = &labels[sample->n_labels];

	pprof__label__init(label);
	label->key = text_index(key);
	label->text = text_index(text);
	sample->labels[sample->n_labels++] = label;
}

/* values is the place of its event in the sample's. path has the regions so far. */
static void emit_stacks(const struct stack *node, Pprof__Sample sample, int64_t *values,
			const char *path)
{
	static Pprof__Label labels[PERFGATE_MAX_LEVELS + 1];
	char *longer = NULL;

	if (node->frame->kind == FRAME_REGION) {
		add_label(&sample, labels, "region", node->frame->name);
		path = longer =
			formatted("%s%s%s", path ?: "", path ? " > " : "", node->frame->name);
	} else if (node->frame->kind != FRAME_EVENT) {
		*--sample.places = place_id(node);
		sample.n_places++;
	}
	for (size_t i = 0; i < node->count; i++)
		emit_stacks(node->inner[i], sample, values, path);
	if (node->self.samples) {
		values[0] = (int64_t)node->self.samples;
		values[1] = (int64_t)node->self.period;
		if (path)
			add_label(&sample, labels, "path", path);
		EMIT(.n_samples = 1, .samples = (Pprof__Sample *[]){ &sample });
		values[0] = values[1] = 0;
	}
	free(longer);
}

static void emit_measures(const struct stack *event)
{
	Pprof__Measure count = PPROF__MEASURE__INIT, amount = PPROF__MEASURE__INIT;
	const char *name = event->frame->name;
	char *counted = formatted("%s-samples", name);

	count.name = text_index(counted);
	count.unit = text_index("count");
	amount.name = text_index(name);
	amount.unit =
		text_index(event->is_wait || counter_is_clock(name) ? "nanoseconds" : "count");
	EMIT(.n_measures = MEASURES_OF_AN_EVENT,
	     .measures = (Pprof__Measure *[]){ &count, &amount });
	free(counted);
}

static void emit_events(const struct stack *root)
{
	static uint64_t places[MAX_FRAMES];
	Pprof__Label *labels[PERFGATE_MAX_LEVELS + 1];
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	const struct stack *usual = NULL;

	sample.places = places + MAX_FRAMES;
	sample.labels = labels;
	sample.n_values = MEASURES_OF_AN_EVENT * root->count;
	sample.values = allocated(calloc(sample.n_values + 1, sizeof(*sample.values)));
	for (size_t i = 0; i < root->count; i++) {
		if (!usual || (usual->is_wait && !root->inner[i]->is_wait))
			usual = root->inner[i];
		emit_measures(root->inner[i]);
		emit_stacks(root->inner[i], sample, sample.values + MEASURES_OF_AN_EVENT * i, NULL);
	}
	if (usual)
		EMIT(.default_measure = text_index(usual->frame->name));
	free(sample.values);
}

static void emit_warnings(const struct profile *profile)
{
	json_t *warnings = profile_warnings_json(profile), *warning;
	size_t i;

	json_array_foreach(warnings, i, warning)
		EMIT(.n_comments = 1,
		     .comments = (int64_t[]){ text_index(text_member(warning, "message")) });
	json_decref(warnings);
}

void print_pprof_report(const struct profile *profile, size_t top)
{
	(void)top;
	out = allocated(gzdopen(dup(STDOUT_FILENO), "wb"));
	text_index("");
	emit_events(&profile->stacks);
	emit_warnings(profile);
	if (gzclose(out) != Z_OK)
		die("cannot write the profile: %m");
	hmfree(parts);
	numbering_free(&texts);
}
