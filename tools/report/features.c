// SPDX-License-Identifier: MIT
/* Reads some of the feature sections of a perf.data, as perf's perf.data-file-format.txt has them. */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/features.h"
#include "sift/format.h"
#include "util/util.h"

#define BUILD_ID_SIZE 20
#define LONGEST_TEXT 65536

/* The file's name follows. */
struct build_id_record {
	struct perf_event_header header;
	int32_t pid;
	uint8_t id[BUILD_ID_SIZE], reserved[4];
};

static bool take(FILE *file, void *value, size_t size)
{
	return fread(value, size, 1, file) == 1;
}

/* Returns NULL if it is not there. The caller frees it. */
static char *take_text(FILE *file, size_t size)
{
	char *text = size <= LONGEST_TEXT ? allocated(calloc(size + 1, 1)) : NULL;

	if (text && take(file, text, size))
		return text;
	free(text);
	return NULL;
}

static char *take_string(FILE *file)
{
	uint32_t size;

	return take(file, &size, sizeof(size)) ? take_text(file, size) : NULL;
}

/* Goes to a feature's section, and returns its size; 0 if there is none. */
static uint64_t seek_feature(FILE *file, const struct file_header *header, int feature)
{
	uint64_t bit = 1ULL << feature,
		 before = __builtin_popcountll(header->features[0] & (bit - 1));
	uint64_t entry = header->data.offset + header->data.size + before * sizeof(struct section);
	struct section section;

	if (!(header->features[0] & bit) || fseeko(file, (off_t)entry, SEEK_SET) ||
	    !take(file, &section, sizeof(section)) || fseeko(file, (off_t)section.offset, SEEK_SET))
		return 0;
	return section.size;
}

char *build_id_text(const uint8_t *id, size_t size)
{
	char *text = allocated(calloc(2 * BUILD_ID_SIZE + 1, 1));

	for (size_t i = 0; i < size && i < BUILD_ID_SIZE; i++)
		snprintf(text + 2 * i, sizeof("00"), "%02x", id[i]);
	return text;
}

static void read_build_ids(struct features *features, FILE *file, uint64_t left)
{
	struct build_id_record record;

	while (left && take(file, &record, sizeof(record)) && record.header.size <= left) {
		char *name = take_text(file, record.header.size - sizeof(record)), *id;

		if (!name)
			return;
		id = build_id_text(record.id, sizeof(record.id));
		words_add(&features->ids, id);
		words_add(&features->identified, name);
		features->kernel_identified |=
			(record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			PERF_RECORD_MISC_KERNEL;
		left -= record.header.size;
		free(id);
		free(name);
	}
}

/* A newer perf's is longer, and an older one's shorter. */
static bool take_attr(FILE *file, struct perf_event_attr *attr, size_t size)
{
	size_t known = size < sizeof(*attr) ? size : sizeof(*attr);

	*attr = (struct perf_event_attr){ 0 };
	return take(file, attr, known) && !fseeko(file, (off_t)(size - known), SEEK_CUR);
}

static void note_call_graph(struct call_graph *graph, const struct perf_event_attr *attr,
			    bool is_first)
{
	graph->for_samples |= is_first && (attr->sample_type & PERF_SAMPLE_CALLCHAIN);
	graph->from_branches |= !!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	/* A saved stall has dumps for its long waits, whatever its samples have. */
	if ((attr->sample_type & PERF_SAMPLE_STACK_USER) && (is_first || !graph->for_samples))
		graph->dump_size = attr->sample_stack_user;
}

static void read_events(struct features *features, FILE *file)
{
	uint32_t count, attr_size, nr_ids;
	struct perf_event_attr attr;

	if (!take(file, &count, sizeof(count)) || !take(file, &attr_size, sizeof(attr_size)))
		return;
	while (count-- && take_attr(file, &attr, attr_size) &&
	       take(file, &nr_ids, sizeof(nr_ids))) {
		char *name = take_string(file);

		if (!name)
			return;
		note_call_graph(&features->call_graph, &attr, !features->events.count);
		words_add(&features->events, name);
		free(name);
		fseeko(file, (off_t)(nr_ids * sizeof(uint64_t)), SEEK_CUR);
	}
}

static void read_sections(struct features *features, const char *path)
{
	FILE *file = fopen(path, "re");
	struct file_header header;

	if (!file)
		return;
	/* What was written for a pipe has a shorter header, and no sections. */
	if (take(file, &header, sizeof(header)) && header.size == sizeof(header)) {
		read_build_ids(features, file, seek_feature(file, &header, FEATURE_BUILD_ID));
		if (seek_feature(file, &header, FEATURE_OSRELEASE))
			features->release = take_string(file);
		if (seek_feature(file, &header, FEATURE_EVENT_DESC))
			read_events(features, file);
	}
	fclose(file);
}

struct features features_read(const char *path)
{
	/* perf record --threads makes a folder. */
	char *inside = formatted("%s/data", path);
	const char *name = equal(path, "-") ? "/dev/stdin" : access(inside, F_OK) ? path : inside;
	struct features features = { 0 };
	struct statx status;

	if (!statx(AT_FDCWD, name, 0, STATX_TYPE | STATX_MTIME | STATX_BTIME, &status) &&
	    S_ISREG(status.stx_mode)) {
		features.ended = status.stx_mtime;
		features.begun = status.stx_mask & STATX_BTIME ? status.stx_btime : features.ended;
		read_sections(&features, name);
	}
	free(inside);
	return features;
}

void features_free(struct features *features)
{
	words_free(&features->events);
	words_free(&features->identified);
	words_free(&features->ids);
	free(features->release);
}
