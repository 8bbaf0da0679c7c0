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
#include "util/numbering.h"
#include "util/util.h"

#define MEASURES_OF_AN_EVENT 2
#define EMIT(...) emit(&(Pprof__Profile)PART(__VA_ARGS__))
#define PART(...)                                                                 \
	{                                                                         \
		PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor), __VA_ARGS__ \
	}

static gzFile out;
static struct numbering texts, files;
static bool *written; /* for each frame */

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

static uint64_t file_id(const char *name)
{
	size_t count = files.texts.count;
	Pprof__File file = PPROF__FILE__INIT;

	file.id = number_of(&files, name) + 1;
	file.name = text_index(name);
	file.has_functions = true;
	if (file.id > count)
		EMIT(.n_files = 1, .files = (Pprof__File *[]){ &file });
	return file.id;
}

static uint64_t place_id(const struct frame *frame)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Place place = PPROF__PLACE__INIT;
	Pprof__Line line = PPROF__LINE__INIT, *lines = &line;

	place.id = function.id = line.function = frame->number + 1;
	if (written[frame->number])
		return place.id;
	written[frame->number] = true;
	function.name = text_index(frame->name);
	place.file = file_id(frame->file);
	place.n_lines = 1;
	place.lines = &lines;
	EMIT(.n_places = 1, .places = (Pprof__Place *[]){ &place }, .n_functions = 1,
	     .functions = (Pprof__Function *[]){ &function });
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
		*--sample.places = place_id(node->frame);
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
	written = allocated(calloc(frames_count() + 1, sizeof(*written)));
	text_index("");
	emit_events(&profile->stacks);
	emit_warnings(profile);
	if (gzclose(out) != Z_OK)
		die("cannot write the profile: %m");
	free(written);
	numbering_free(&texts);
	numbering_free(&files);
}
