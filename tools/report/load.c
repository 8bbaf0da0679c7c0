// SPDX-License-Identifier: MIT
/* Reads any stored run into the one typed form. */
#include "report/header.h"
#include "report/hybrid.h"
#include "report/input.h"
#include "report/load.h"
#include "report/warnings.h"
#include "rows/from_json.h"
#include "util/containers.h"
#include "util/escape.h"

static uint64_t amount_member(const json_t *object, const char *key)
{
	return amount_from_json(json_object_get(object, key));
}

static struct amount amount_of(const json_t *object)
{
	return (struct amount){ amount_member(object, "samples"), amount_member(object, "period") };
}

static void add_to(struct tally *tally, struct amount more)
{
	tally->total.samples += more.samples;
	tally->total.period += more.period;
}

static void load_self(struct tally *holder, struct amount self, const json_t *functions)
{
	json_t *function;
	size_t i;

	if (!self.samples && !self.period && !json_array_size(functions))
		return;
	if (!holder->details)
		holder->details = allocated(calloc(1, sizeof(*holder->details)));
	add_to(holder->details, self);
	json_array_foreach(functions, i, function) {
		char *key = formatted("%s/%s", basename(text_member(function, "file")),
				      text_member(function, "signature") ?:
					      text_member(function, "name"));

		add_to(tally_part(holder->details, key), amount_of(function));
		free(key);
	}
}

static void load_region(struct profile *profile, const json_t *row, const char *event)
{
	const json_t *samples = json_object_get(json_object_get(row, "samples"), event);
	const json_t *period = json_object_get(json_object_get(row, "period"), event);
	struct amount total = { amount_member(samples, "total"), amount_member(period, "total") };
	struct amount self = { amount_member(samples, "self"), amount_member(period, "self") };
	struct tally *region = tally_part(&profile->events, hybrid_event(event));
	json_t *name;
	size_t level;

	if (!total.samples && !total.period)
		return;
	json_array_foreach(json_object_get(row, "path"), level, name)
		region = tally_part(region, json_string_value(name));
	add_to(region, total);
	load_self(region, self, json_object_get(json_object_get(row, "functions"), event));
}

/* An event can be there once for each kind of core, and those add up. */
static void load_samples(struct profile *profile, json_t *report)
{
	json_t *events = json_object_get(report, "events"), *item, *row;
	struct words recorded = { 0 };
	const char *name;
	size_t i;

	json_object_foreach(events, name, item)
		words_add(&recorded, name);
	hybrid_begin(&recorded, &profile->chosen_events);
	json_object_foreach(events, name, item) {
		struct tally *event = tally_part(&profile->events, hybrid_event(name));

		add_to(event, amount_of(item));
		load_self(event, amount_of(item), json_object_get(item, "functions"));
	}
	json_array_foreach(json_object_get(report, "by_region"), i, row) {
		json_object_foreach(json_object_get(row, "period"), name, item)
			load_region(profile, row, name);
	}
	hybrid_end();
	words_free(&recorded);
	profile_sort(profile);
}

static void load_json(struct profile *profile, json_t *report)
{
	char *shown = escaped(profile->path, "");
	json_t *name;
	size_t i;

	profile->has_samples = json_object_get(report, "events");
	profile->labelled = json_object_get(report, "by_region") &&
			    !json_is_false(json_object_get(report, "labelled"));
	profile->rows = rows_from_json(report, shown);
	load_samples(profile, report);
	warnings_load(&profile->warnings, json_object_get(report, "warnings"));
	profile->run = json_incref(report_run(report));
	if (profile->run == report) {
		json_object_del(report, "by_region");
	} else {
		json_array_foreach(json_object_get(report, "selected"), i, name)
			words_add(&profile->selection.regions, json_string_value(name));
	}
	free(shown);
}

void profile_load(struct profile *profile, bool force)
{
	json_t *report = input_read(profile->path, force);

	if (report) {
		load_json(profile, report);
		json_decref(report);
		return;
	}
	profile_open(profile);
	header_describe_run(profile);
	profile_read(profile, profile->with_stacks, NULL);
	profile->has_samples = true;
	profile->warnings = profile_warnings(profile);
}
