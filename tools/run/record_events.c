// SPDX-License-Identifier: MIT
/* Rewrites perf record's events for --split-contexts, --extrapolate, --timings and --durations. */
#include <stdlib.h>
#include <string.h>

#include "perf/events.h"
#include "rows/rows.h"
#include "run/record_events.h"
#include "util/util.h"

/* perf accepts few characters in a name. */
static void print_label(FILE *out, const struct event *event)
{
	struct text label = event->text;

	event_term(event, "name", &label);
	for (size_t i = 0; i < label.length; i++) {
		char c = label.start[i];
		bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');

		fputc(letter || (i && strchr("0123456789-.:=", c)) ? c : '_', out);
	}
	fputc('.', out);
}

/*
 * With a frequency, perf has a sink's samples carry their period whatever -c says. The source is
 * NULL for the default event, which gets no label, since it depends on the machine.
 */
static void print_sinks(FILE *out, const struct event *source, uint32_t contexts,
			const char *separator)
{
	for (uint32_t context = 0; context < PERFGATE_NR_CONTEXTS; context++) {
		if (contexts && !(contexts & 1U << context))
			continue;
		fprintf(out, "%sperfgate/event=%u,freq=1,branch_type=no,name='", separator,
			PERFGATE_PMU_SINK + context);
		if (source)
			print_label(out, source);
		fprintf(out, "%s'/", context_name(context));
		separator = ",";
	}
}

static void print_text(FILE *out, const char *start, const char *end)
{
	fwrite(start, 1, end - start, out);
}

/* The modifier S makes each sample carry the event's count and times. */
static void print_event(FILE *out, const struct event *event, const struct gate_options *options)
{
	const char *end = event->text.start + event->text.length;

	print_text(out, event->text.start, end);
	if (options->timings && !event_is(event, "dummy") && !event_has_modifier(event, 'S'))
		fputs(event->modifiers.length || end[-1] == '/' ? "S" : ":S", out);
}

static bool needs_sinks(const struct event *event, const struct gate_options *options)
{
	return (options->sampling & PERFGATE_SAMPLING_SPLIT) && event->kind != EVENT_GROUP &&
	       !event_is(event, "dummy");
}

/* perf stops a group's other members from sampling if its leader reads, so a dummy leads. */
static void print_group(FILE *out, const struct event *group, const struct gate_options *options)
{
	struct text members = group->members;
	const char *tail = members.start + members.length;
	const char *separator = "";
	struct event member;

	print_text(out, group->text.start, members.start);
	if (options->timings && !event_has_modifier(group, 'S'))
		fputs("dummy:u,", out);
	while (event_next(&members, &member)) {
		fputs(separator, out);
		print_event(out, &member, options);
		if (needs_sinks(&member, options))
			print_sinks(out, &member, options->contexts, ",");
		separator = ",";
	}
	print_text(out, tail, group->text.start + group->text.length);
}

struct buffer {
	FILE *out;
	char *text;
	size_t size;
};

static FILE *begin_event(struct buffer *buffer)
{
	buffer->out = allocated(open_memstream(&buffer->text, &buffer->size));
	return buffer->out;
}

static void end_event(struct buffer *buffer, struct words *command)
{
	if (fclose(buffer->out))
		die("out of memory");
	words_add(command, "-e");
	words_add(command, buffer->text);
	free(buffer->text);
}

/* A sink serves the event before it, and a filter applies to the -e before it. */
static void add_event(struct words *command, const struct event *event, bool labelled,
		      char **filters, char **filters_end, const struct gate_options *options)
{
	struct buffer buffer;

	(event->kind == EVENT_GROUP ? print_group : print_event)(begin_event(&buffer), event,
								 options);
	end_event(&buffer, command);
	words_add_until(command, filters, filters_end);
	if (needs_sinks(event, options)) {
		print_sinks(begin_event(&buffer), labelled ? event : NULL, options->contexts, "");
		end_event(&buffer, command);
	}
}

static void add_default_event(struct words *command, const struct gate_options *options)
{
	struct text list = text_of(DEFAULT_EVENT);
	struct event event;

	event_next(&list, &event);
	add_event(command, &event, false, NULL, NULL, options);
}

static char **skip_filters(char **args)
{
	for (;;) {
		if (equal(args[0], "--filter") && args[1])
			args += 2;
		else if (equal(args[0], "--exclude-perf") ||
			 (args[0] && starts_with(args[0], "--filter=")))
			args++;
		else
			return args;
	}
}

/* Rewrites one -e option, and returns the first word that it has not dealt with. */
static char **add_event_option(struct words *command, const struct event_option *option,
			       const struct gate_options *options)
{
	struct text list = text_of(option->value);
	char **filters = option->word + (option->value == option->word[1] ? 2 : 1);
	char **end = skip_filters(filters);
	struct event event;

	/* The flags that came before the e in a cluster such as -age. */
	if (option->flags) {
		char *flags = allocated(strndup(*option->word, option->flags + 1));

		words_add(command, flags);
		free(flags);
	}
	while (event_next(&list, &event))
		add_event(command, &event, true, filters, end, options);
	return end;
}

/* With a frequency, perf has the samples carry their period. A wait is of no use without its stack. */
static void add_helpers_for_durations(struct plan *plan, const struct perf_args *scan)
{
	bool has_stacks = perf_args_find(scan, "-g") || perf_args_find(scan, "call-graph");
	const char *stacks = has_stacks ? "" : "call-graph=fp,";
	bool is_light = plan->options.light_waits;
	struct buffer buffer;

	fprintf(begin_event(&buffer),
		"perfgate/event=%u,freq=1,branch_type=no,call-graph=no,name='gate-calls'/u",
		PERFGATE_PMU_CALLS);
	for (unsigned int kind = 0; plan->options.waits && kind < PERFGATE_NR_WAITS; kind++)
		fprintf(buffer.out, ",perfgate/event=%u,freq=1,branch_type=no,%sname='%s'/%s",
			PERFGATE_PMU_WAITS + kind,
			is_light && kind != PERFGATE_WAIT_BLOCKED ? "call-graph=no," : stacks,
			wait_name(kind), plan->user_waits ? "u" : "");
	/* The kernel's part of a waker's stack would cost most, and say little. */
	if (plan->options.waits && !is_light)
		fprintf(buffer.out,
			",perfgate/event=%u,freq=1,branch_type=no,%sname='gate-wakeups'/u",
			PERFGATE_PMU_WAKEUPS, stacks);
	end_event(&buffer, &plan->command);
}

void record_events_rewrite(struct plan *plan, const struct perf_args *scan, char **args)
{
	struct words *command = &plan->command;
	const struct gate_options *options = &plan->options;
	bool extrapolate = options->sampling & PERFGATE_SAMPLING_EXTRAPOLATE;

	if (options->timings)
		words_add(command, "--running-time");
	if (options->timings && plan->cpu_wide)
		words_add(command, "--no-inherit");
	/* Or perf would take the dummy that leads a group, and is switched with it, for its own. */
	if (options->timings && plan->cpu_wide && (scan->traits & TRAIT_GROUP)) {
		words_add(command, "-e");
		words_add(command, "dummy");
	}
	/* Even without -c: the name of an event can bring a fixed period with it. */
	if (extrapolate)
		words_add(command, "--period");

	if (!(scan->traits & TRAIT_EVENTS))
		add_default_event(command, options);
	for (size_t i = 0; i < scan->nr_events; i++) {
		if (!perf_args_is_event_list(&scan->events[i]))
			continue;
		words_add_until(command, args, scan->events[i].word);
		args = add_event_option(command, &scan->events[i], options);
	}
	if (extrapolate) {
		struct buffer buffer;

		fprintf(begin_event(&buffer), "perfgate/event=%u,branch_type=no,name='gate-scale'/",
			PERFGATE_PMU_SCALE);
		end_event(&buffer, command);
	}
	if (plan->rows.wanted)
		add_helpers_for_durations(plan, scan);
	words_add_until(command, args, NULL);
}
