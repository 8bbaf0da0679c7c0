// SPDX-License-Identifier: MIT
/*
 * The Firefox Profiler's processed format. Its tables are printed a column at a time, without a copy.
 * A frame's number is its index in the tables of frames, functions and strings.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/formats.h"
#include "report/timeline.h"
#include "report/warnings.h"
#include "rows/figures.h"
#include "util/numbering.h"
#include "util/util.h"

/* The profiler upgrades older versions. */
#define PROCESSED_VERSION 60
#define GECKO_VERSION 33
#define RESOURCE_LIBRARY 1
#define PHASE_INTERVAL 1
#define NS_PER_MS 1000000

/* Prints "key":[...], with an element for each i below count. */
#define COLUMN(key, count, ...)                        \
	do {                                           \
		printf("\"%s\":[", key);               \
		for (size_t i = 0; i < (count); i++) { \
			if (i)                         \
				putchar_unlocked(','); \
			__VA_ARGS__;                   \
		}                                      \
		fputs("],", stdout);                   \
	} while (0)

static const char *const categories[][2] = {
	[FRAME_USER] = { "User", "yellow" },
	[FRAME_KERNEL] = { "Kernel", "orange" },
	[FRAME_REGION] = { "Region", "blue" },
	[FRAME_EVENT] = { "Other", "grey" },
};

static struct timeline timeline;
static const struct stack *event;

void take_for_firefox(const struct sample *sample, const struct stack *stack)
{
	timeline_add(&timeline, sample, stack);
}

/* Takes the value over. */
static void print_json(json_t *value)
{
	json_dumpf(value, stdout, JSON_COMPACT | JSON_ENCODE_ANY);
	json_decref(value);
}

static void print_constant(const char *key, size_t count, const char *value)
{
	COLUMN(key, count, fputs(value, stdout));
}

/* In milliseconds. There are millions of these, and printing a double takes several times as long. */
static void print_time(uint64_t time_ns)
{
	uint64_t since = time_ns > timeline.first_ns ? time_ns - timeline.first_ns : 0;

	printf("%" PRIu64 ".%06" PRIu64, since / NS_PER_MS, since % NS_PER_MS);
}

static void list_stacks(const struct stack **list, const struct stack *node)
{
	for (size_t i = 0; i < node->count; i++) {
		list[node->inner[i]->number - 1] = node->inner[i];
		list_stacks(list, node->inner[i]);
	}
}

static void print_prefix(const struct stack *node)
{
	if (node->frame->kind == FRAME_EVENT || node->outer->frame->kind == FRAME_EVENT)
		fputs("null", stdout);
	else
		printf("%zu", node->outer->number - 1);
}

static void print_stacks(const struct stack *root)
{
	const struct stack **list = allocated(calloc(root->number + 1, sizeof(struct stack *)));

	list_stacks(list, root);
	fputs("\"stackTable\":{", stdout);
	COLUMN("frame", root->number, printf("%zu", list[i]->frame->number));
	COLUMN("prefix", root->number, print_prefix(list[i]));
	printf("\"length\":%zu},", root->number);
	free((void *)list);
}

static long resource_of(struct numbering *files, const struct frame *frame)
{
	return frame->file[0] ? (long)number_of(files, frame->file) : -1;
}

static void print_frames(void)
{
	size_t count = frames_count(), nr_files;
	struct numbering files = { 0 };

	fputs("\"frameTable\":{", stdout);
	COLUMN("func", count, printf("%zu", i));
	COLUMN("category", count, printf("%d", frame_numbered(i)->kind));
	print_constant("subcategory", count, "0");
	print_constant("address", count, "-1");
	print_constant("inlineDepth", count, "0");
	print_constant("innerWindowID", count, "0");
	print_constant("nativeSymbol", count, "null");
	print_constant("line", count, "null");
	print_constant("column", count, "null");
	printf("\"length\":%zu},\"funcTable\":{", count);
	COLUMN("name", count, printf("%zu", i));
	COLUMN("resource", count, printf("%ld", resource_of(&files, frame_numbered(i))));
	print_constant("isJS", count, "false");
	print_constant("relevantForJS", count, "false");
	print_constant("source", count, "null");
	print_constant("lineNumber", count, "null");
	print_constant("columnNumber", count, "null");
	printf("\"length\":%zu},\"resourceTable\":{", count);
	nr_files = files.texts.count;
	COLUMN("name", nr_files, printf("%zu", count + i));
	COLUMN("type", nr_files, printf("%d", RESOURCE_LIBRARY));
	print_constant("lib", nr_files, "null");
	print_constant("host", nr_files, "null");
	printf("\"length\":%zu},", nr_files);
	COLUMN("stringArray", count + nr_files,
	       print_json(text_json(i < count ? frame_numbered(i)->name :
						files.texts.list[i - count])));
	fputs("\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[],\"length\":0},",
	      stdout);
	fputs("\"sources\":{\"uuid\":[],\"filename\":[],\"length\":0}", stdout);
	numbering_free(&files);
}

/* The weights of samples add up to their number. Those of waits are milliseconds. */
static void print_samples(const struct moment *const *list, size_t count)
{
	fputs("\"samples\":{", stdout);
	COLUMN("stack", count, printf("%zu", list[i]->stack->number - 1));
	COLUMN("time", count, print_time(list[i]->time_ns));
	if (!event || !event->uneven)
		fputs("\"weight\":null,", stdout);
	else
		COLUMN("weight", count,
		       printf("%.9g", event->is_wait ? milliseconds(list[i]->amount) :
						       (double)list[i]->amount *
							       (double)event->total.samples /
							       (double)event->total.period));
	printf("\"weightType\":\"%s\",\"length\":%zu},",
	       event && event->is_wait ? "tracing-ms" : "samples", count);
}

static const struct frame *marker_frame(const struct moment *moment)
{
	return moment->region ?: moment->stack->event->frame;
}

static json_t *details_json(const struct call_details *details)
{
	json_t *data = allocated(json_pack("{s:s}", "type", "Region"));

	if (details->is_span)
		put_member(data, "suspended", json_real(milliseconds(details->suspended_ns)));
	if (details->note[0])
		put_member(data, "note", text_json(details->note));
	return data;
}

static void print_payload(const struct moment *moment)
{
	if (moment->details)
		print_json(details_json(moment->details));
	else if (moment->region)
		fputs("{\"type\":\"Region\"}", stdout);
	else
		printf("{\"type\":\"Wait\",\"cause\":{\"stack\":%zu}}", moment->stack->number - 1);
}

static void print_markers(const struct moment *const *list, size_t count)
{
	fputs("\"markers\":{", stdout);
	COLUMN("name", count, printf("%zu", marker_frame(list[i])->number));
	COLUMN("category", count, printf("%d", marker_frame(list[i])->kind));
	COLUMN("startTime", count,
	       print_time(list[i]->time_ns > list[i]->amount ? list[i]->time_ns - list[i]->amount :
							       0));
	COLUMN("endTime", count, print_time(list[i]->time_ns));
	COLUMN("phase", count, printf("%d", PHASE_INTERVAL));
	COLUMN("data", count, print_payload(list[i]));
	printf("\"length\":%zu},", count);
}

static void print_thread(const struct thread *thread)
{
	const struct moment **samples = allocated(calloc(thread->count, sizeof(struct moment *)));
	const struct moment **markers = allocated(calloc(thread->count, sizeof(struct moment *)));
	size_t nr_samples = 0, nr_markers = 0;

	for (const struct moment *moment = thread->moments;
	     moment < thread->moments + thread->count; moment++) {
		const struct stack *of = moment->stack ? moment->stack->event : NULL;

		if (of && of == event)
			samples[nr_samples++] = moment;
		if (!of || of->is_wait)
			markers[nr_markers++] = moment;
	}
	putchar('{');
	print_samples(samples, nr_samples);
	print_markers(markers, nr_markers);
	fputs("\"name\":", stdout);
	print_json(text_json(thread->comm));
	if (thread->pid == thread->tid) {
		fputs(",\"processName\":", stdout);
		print_json(text_json(thread->comm));
	}
	printf(",\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,", thread->pid, thread->tid,
	       thread->pid == thread->tid ? "true" : "false");
	fputs("\"processType\":\"default\",\"showMarkersInTimeline\":true,\"pausedRanges\":[],",
	      stdout);
	fputs("\"processStartupTime\":0,\"processShutdownTime\":null,", stdout);
	fputs("\"registerTime\":0,\"unregisterTime\":null}", stdout);
	free((void *)samples);
	free((void *)markers);
}

static json_t *field_json(const char *key, const char *label, const char *format)
{
	return json_pack("{s:s, s:s, s:s}", "key", key, "label", label, "format", format);
}

static json_t *schema_json(const char *name, const char *description, json_t *fields)
{
	return json_pack("{s:s, s:s, s:[sss], s:o}", "name", name, "description", description,
			 "display", "marker-chart", "marker-table", "timeline-overview", "fields",
			 fields);
}

static void add_fact(json_t *list, const char *label, const char *text)
{
	put_element(list, json_pack("{s:s, s:s, s:o}", "label", label, "format", "string", "value",
				    text_json(text)));
}

static json_t *facts_json(const struct profile *profile)
{
	json_t *facts = json_array(), *warnings = profile_warnings_json(profile), *warning;
	size_t i;

	if (event)
		add_fact(facts, "Event", event->frame->name);
	json_array_foreach(warnings, i, warning)
		add_fact(facts, "Warning", text_member(warning, "message"));
	json_decref(warnings);
	return json_pack("[{s:s, s:o}]", "label", "perfgate", "entries", facts);
}

static json_t *meta_json(const struct profile *profile)
{
	bool is_clock = event && event->total.period && counter_is_clock(event->frame->name);
	json_t *meta = allocated(json_pack(
		"{s:i, s:i, s:f, s:i, s:i, s:i, s:s, s:b, s:b, s:b, s:b}", "version", GECKO_VERSION,
		"preprocessedProfileVersion", PROCESSED_VERSION, "interval",
		is_clock ? milliseconds(event->total.period) / (double)event->total.samples : 1.0,
		"startTime", 0, "processType", 0, "stackwalk", 0, "product", "perfgate",
		"symbolicated", 1, "symbolicationNotSupported", 1, "usesOnlyOneStackType", 1,
		"sourceCodeIsNotOnSearchfox", 1));
	json_t *list = put_member(meta, "categories", json_array());

	for (size_t i = 0; i < ARRAY_SIZE(categories); i++)
		put_element(list, json_pack("{s:s, s:s, s:[s]}", "name", categories[i][0], "color",
					    categories[i][1], "subcategories", "Other"));
	list = put_member(meta, "markerSchema", json_array());
	put_element(
		list,
		schema_json(
			"Region",
			"One call. Only the slower calls, and those that a sample or a wait has hit, are recorded.",
			json_pack("[oo]", field_json("note", "Note", "string"),
				  field_json("suspended", "Suspended", "duration"))));
	put_element(list, schema_json("Wait", "The thread was not running.", json_array()));
	put_member(meta, "extra", facts_json(profile));
	return meta;
}

void print_firefox_report(const struct profile *profile, size_t top)
{
	(void)top;
	event = stacks_pick_event(&profile->stacks, profile->selection.event);
	fputs("{\"meta\":", stdout);
	print_json(meta_json(profile));
	putchar(',');
	COLUMN("threads", timeline.count, print_thread(timeline.threads[i]));
	fputs("\"libs\":[],\"shared\":{", stdout);
	print_stacks(&profile->stacks);
	print_frames();
	puts("}}");
	if (profile->rows)
		say("the timeline has the slower calls, and those that a sample or a wait has hit. For all calls, see perfgate report");
	timeline_free(&timeline);
}
