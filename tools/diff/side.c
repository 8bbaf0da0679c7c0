// SPDX-License-Identifier: MIT
/* The figures of one build's runs, by region. */
#include <math.h>
#include <string.h>

#include "diff/side.h"
#include "util/escape.h"

const char *const machine_facts[] = { "arch", "cpu", "cpus", "kernel", "host" };

char *words_text(const struct words *path, const char *separator)
{
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < path->count; i++) {
		fputs(i ? separator : "", out);
		print_escaped(out, path->list[i], "");
	}
	if (fclose(out))
		die("out of memory");
	return text;
}

char *path_text(const struct words *path)
{
	return words_text(path, " > ");
}

const struct side_region *side_find(const struct side *side, const struct words *path)
{
	char *key = words_text(path, "\n");
	size_t number;
	bool found = number_find(&side->keys, key, &number);

	free(key);
	return found ? &side->regions[number] : NULL;
}

const struct sampled_event *side_event(const struct side *side, const char *name)
{
	for_each(event, side->events) {
		if (equal(event->name, name))
			return event;
	}
	return NULL;
}

const struct measure *reading_measure(const struct reading *reading, const char *metric)
{
	for_each(measure, reading->measures) {
		if (equal(measure->metric, metric))
			return measure;
	}
	return NULL;
}

double reading_value(const struct reading *reading, const char *metric)
{
	const struct measure *measure = reading_measure(reading, metric);

	return measure ? measure->value : NAN;
}

size_t side_runs(const struct side_region *region)
{
	return region ? arrlenu(region->readings) : 0;
}

void side_values(struct values *values, const struct side_region *region, const char *metric,
		 bool per_call)
{
	per_call = per_call && metric_adds_up(metric);
	values->count = 0;
	for (size_t i = 0; i < side_runs(region); i++) {
		double value = reading_value(&region->readings[i], metric);

		if (per_call)
			value /= reading_value(&region->readings[i], "calls");
		if (isfinite(value))
			values_add(values, value);
	}
}

double side_median(const struct side_region *region, const char *metric, bool per_call)
{
	struct values values;

	side_values(&values, region, metric, per_call);
	return values_median(&values);
}

double side_samples(const struct side_region *region, const char *event)
{
	double sum = 0;

	for (size_t i = 0; i < side_runs(region); i++) {
		const struct measure *measure = reading_measure(&region->readings[i], event);

		sum += measure ? measure->samples : 0;
	}
	return sum;
}

const char *side_text(struct side *side, const char *text)
{
	size_t number;

	if (!text)
		return NULL;
	number = number_of(&side->texts, text);
	return side->texts.texts.list[number];
}

struct side_region *side_region(struct side *side, const struct words *path)
{
	char *key = words_text(path, "\n");
	size_t number = number_of(&side->keys, key);

	free(key);
	if (number == arrlenu(side->regions)) {
		arrput(side->regions, (struct side_region){ 0 });
		words_add_until(&side->regions[number].path, path->list, NULL);
	}
	return &side->regions[number];
}

struct reading *side_reading(struct side *side, const struct words *path)
{
	struct side_region *region = side_region(side, path);
	size_t run = arrlenu(side->runs) - 1;

	if (!region->readings || arrlast(region->readings).run != run)
		arrput(region->readings, (struct reading){ .run = run });
	return &arrlast(region->readings);
}

/* The threads of a region add up. One that was not counted leaves the sum unknown. */
void side_add(struct side *side, struct reading *reading, struct measure measure)
{
	struct measure *sum = (struct measure *)reading_measure(reading, measure.metric);

	if (sum) {
		sum->value += measure.value;
		sum->overhead += measure.overhead;
		sum->samples += measure.samples;
		sum->scaled |= measure.scaled;
		return;
	}
	if (!words_have(&side->metrics, measure.metric))
		words_add(&side->metrics, measure.metric);
	measure.metric = side_text(side, measure.metric);
	arrput(reading->measures, measure);
}

void side_add_times(struct side *side, struct reading *reading, struct measure time,
		    struct time_parts parts)
{
	double threads = parts.running + parts.blocked + parts.preempted;
	double occupied = fmax(time.value - parts.suspended, 0);
	/* Threads that are in a span side by side share each moment of it. */
	double weight = parts.may_overlap && threads > occupied ? occupied / threads : 1;

	side_add(side, reading, time);
	if (isnan(time.value + threads))
		return;
	side_add(side, reading, (struct measure){ "blocked", .value = parts.blocked });
	side_add(side, reading, (struct measure){ "preempted", .value = parts.preempted });
	side_add(side, reading, (struct measure){ "suspended", .value = parts.suspended });
	time.metric = "net";
	time.value = fmax(time.value - weight * parts.preempted, 0);
	side_add(side, reading, time);
	time.metric = "running";
	time.value = parts.running;
	side_add(side, reading, time);
}

static struct sampled_event *event_for(struct side *side, const char *name)
{
	if (!side_event(side, name))
		arrput(side->events, (struct sampled_event){ .name = side_text(side, name) });
	return (struct sampled_event *)side_event(side, name);
}

void side_add_samples(struct side *side, struct reading *reading, struct measure measure,
		      double own)
{
	side_add(side, reading, measure);
	event_for(side, measure.metric)->all += own;
}

void side_add_spot(struct side *side, struct reading *reading, struct spot spot)
{
	struct sampled_event *event = event_for(side, spot.event);

	spot.event = event->name;
	spot.function = side_text(side, spot.function);
	spot.file = side_text(side, spot.file);
	spot.source = side_text(side, spot.source);
	spot.inlined = side_text(side, spot.inlined);
	if (spot.source) {
		arrput(reading->lines, spot);
		return;
	}
	arrput(reading->functions, spot);
	event->listed += spot.period;
	event->unnamed += equal(spot.function, "[unknown]") ? spot.period : 0;
}

void side_free(struct side *side)
{
	for_each(region, side->regions) {
		for_each(reading, region->readings) {
			arrfree(reading->measures);
			arrfree(reading->functions);
			arrfree(reading->lines);
		}
		arrfree(region->readings);
		words_free(&region->path);
		tally_clear(&region->stacks);
	}
	arrfree(side->regions);
	arrfree(side->runs);
	arrfree(side->events);
	words_free(&side->metrics);
	warnings_free(side->warnings);
	numbering_free(&side->keys);
	numbering_free(&side->texts);
}

void side_forget_runs(struct side *side)
{
	side_free(side);
	*side = (struct side){ side->path,
			       side->chosen,
			       side->force,
			       .with_lines = side->with_lines,
			       .with_stacks = side->with_stacks,
			       .may_be_empty = side->may_be_empty };
}
