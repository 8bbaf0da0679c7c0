// SPDX-License-Identifier: MIT
/* The page: the files of page/, and the report's data, as one file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/features.h"
#include "report/flames.h"
#include "report/formats.h"
#include "report/header.h"
#include "report/hybrid.h"
#include "report/notice.h"
#include "report/overview.h"
#include "report/page.h"
#include "report/page_calls.h"
#include "report/slow_threshold.h"
#include "util/util.h"

#define FLAME_BYTES (3 << 20)
#define CALL_BYTES (1 << 20)
#define MOST_STUDIES 48
#define CAUSES 8
#define DATA_MARK "@DATA@"

asm(".pushsection .rodata; page: .incbin \"" PAGE_FILE "\"; .byte 0; .popsection");

static const double shares[] = { 0.5, 0.25, 0.1, 0.05, 0.02, 0.01, 0.005, 0.001, 0.0001 };
static struct study *studies[MOST_STUDIES];
static size_t nr_studies;

static void set_thresholds(struct study *study)
{
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++) {
		size_t first = threshold_without_bias(study, threshold_of_share(study, shares[i]));
		struct slow_calls found;

		slow_calls_divide(&found, study, first);
		if (found.calls[SLOW] && found.calls[TYPICAL] &&
		    (!study->nr_thresholds || first > study->thresholds[study->nr_thresholds - 1]))
			study->thresholds[study->nr_thresholds++] = first;
	}
}

static int compare_totals(const void *a, const void *b)
{
	double left = (*(const struct row *const *)a)->figures[TIME].total;
	double right = (*(const struct row *const *)b)->figures[TIME].total;

	return (left < right) - (left > right);
}

/* A region around a selected one has only some of its samples, so it cannot be studied. */
void prepare_page(struct profile *profile)
{
	const struct rows *rows = profile->rows;
	const struct row **whole;
	size_t count = 0;

	header_describe_run(profile);
	if (!rows)
		return;
	whole = (const struct row **)allocated(calloc(rows->nr_shown + 1, sizeof(struct row *)));
	for (size_t i = 0; i < rows->nr_shown; i++) {
		const char *path[PERFGATE_MAX_LEVELS];

		if (selection_has_path(&profile->selection, path, row_path(rows->shown[i], path)))
			whole[count++] = rows->shown[i];
	}
	qsort((void *)whole, count, sizeof(struct row *), compare_totals);
	for (; nr_studies < count && nr_studies < MOST_STUDIES; nr_studies++)
		studies[nr_studies] = study_of_row(profile, whole[nr_studies]);
	free((void *)whole);
}

static json_t *study_json(const struct study *study)
{
	json_t *object = json_object();
	json_t *path = put_member(object, "path", json_array());
	json_t *list = put_member(object, "thresholds", json_array());
	size_t lowest = threshold_of_share(study, shares[0]);

	for (size_t level = 0; level < study->levels; level++)
		put_element(path, text_json(study->path[level]));
	put_member(object, "raised", json_boolean(threshold_without_bias(study, lowest) > lowest));
	for (size_t threshold = 0; threshold < study->nr_thresholds; threshold++) {
		struct slow_calls found;

		slow_calls_find(&found, study, threshold);
		put_member(put_element(list, slow_calls_json(&found, CAUSES)), "has_followers",
			   json_boolean(found.has_followers));
		slow_calls_free(&found);
	}
	return object;
}

static json_t *studies_json(const struct profile *profile)
{
	json_t *all = json_array(), *calls;

	studies_fill_buckets();
	for (size_t i = 0; i < nr_studies; i++)
		set_thresholds(studies[i]);
	studies_fill_items();
	calls = page_calls_json(profile, studies, nr_studies, CALL_BYTES);
	for (size_t i = 0; i < nr_studies; i++)
		put_member(put_element(all, study_json(studies[i])), "calls",
			   json_incref(json_array_get(calls, i)));
	json_decref(calls);
	studies_free();
	return all;
}

/* These carry perfgate's own records, or none. */
static bool is_helper(const char *event)
{
	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		if (equal(event, wait_name(kind)))
			return true;
	}
	return starts_with(event, "dummy") || equal(event, "gate-calls") ||
	       equal(event, "gate-scale") || equal(event, "gate-wakeups");
}

/* With --split-contexts, an event's samples are all under other names. */
static json_t *unsampled_events_json(const struct profile *profile)
{
	json_t *list = json_array();
	struct features features;

	if (profile->selection.event ||
	    json_is_true(json_object_get(profile->run, "split_contexts")))
		return list;
	features = features_read(profile->path);
	for (size_t i = 0; i < features.events.count; i++) {
		const char *event = features.events.list[i];
		char *plain = hybrid_plain_name(event);
		const char *name = plain ?: event;

		if (!is_helper(name) && !tally_find(&profile->events, name) &&
		    !tally_find(&profile->events, event))
			put_element(list, text_json(name));
		free(plain);
	}
	features_free(&features);
	return list;
}

/* Only a < can end a script element, and in JSON one is always inside a string. */
static ssize_t write_in_script(void *unused, const char *text, size_t size)
{
	(void)unused;
	for (const char *end = text + size, *angle; text < end; text = angle + 1) {
		angle = memchr(text, '<', end - text);
		fwrite(text, 1, (angle ?: end) - text, stdout);
		if (!angle)
			break;
		fputs("\\u003c", stdout);
	}
	return (ssize_t)size;
}

/* Returns where to print the report, which is the first member of the data. */
static FILE *begin_data(void)
{
	FILE *script = allocated(
		fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_in_script }));

	fwrite(page, 1, strstr(page, DATA_MARK) - page, stdout);
	fputs("{\"report\":", script);
	return script;
}

/* Takes the other members over. */
static void end_data(FILE *script, json_t *data, const char *path)
{
	put_member(data, "file", text_json(basename(path)));
	fputc(',', script);
	json_dumpf(data, script, JSON_COMPACT | JSON_EMBED);
	fputc('}', script);
	fclose(script);
	fputs(strstr(page, DATA_MARK) + strlen(DATA_MARK), stdout);
	json_decref(data);
}

void print_page(const struct profile *profile, size_t top)
{
	json_t *data = json_object();
	char *outside = overview_outside(profile);
	FILE *script = begin_data();

	put_member(data, "outside", text_json(outside));
	free(outside);
	profile_print_json(script, profile, top);
	put_member(data, "top", count_json(top));
	put_member(data, "notice", text_json(profile_notice(profile)));
	put_member(data, "unsampled", unsampled_events_json(profile));
	put_member(data, "flames", flames_json(&profile->stacks, FLAME_BYTES));
	put_member(data, "slow", studies_json(profile));
	end_data(script, data, profile->path);
}

void print_page_of_json(json_t *report, const char *path)
{
	FILE *script = begin_data();

	json_dumpf(report, script, JSON_COMPACT);
	end_data(script, json_object(), path);
}
