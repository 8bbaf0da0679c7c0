// SPDX-License-Identifier: MIT
/* What --split-contexts, --extrapolate and --timings do to perf record's command line. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "ask_perf.h"
#include "perf_events.h"
#include "sampling.h"
#include "util.h"

#define USE_EXTRAPOLATE "Use --extrapolate instead, or add -a or --no-inherit"

/* Asks the kernel, since distributions backport. Other failures are for perf to report. */
static bool kernel_inherits_reads(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID,
		.disabled = 1,
		.inherit = 1,
		.exclude_kernel = 1,
	};
	long fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return errno != EINVAL;
	close((int)fd);
	return true;
}

static void prepare_timings(struct profile *profile, struct perf_args *scan)
{
	if (profile->options.sampling || profile->options.contexts)
		die("--timings makes events that are gated by disabling them, which --context, --split-contexts and --extrapolate cannot act on. Use one or the other");
	scan->traits |= TRAIT_SWITCHED;
	if (profile->cpu_wide || (scan->traits & (TRAIT_NO_INHERIT | TRAIT_PER_THREAD)))
		return;
	if (!kernel_inherits_reads())
		die("this kernel cannot record --timings for events that new threads inherit. " USE_EXTRAPOLATE);
	if (scan->traits & TRAIT_GROUP)
		die("perf cannot record --timings for a group that new threads inherit. " USE_EXTRAPOLATE);
	/* An older perf takes the difference between the counts of two threads for a period. */
	profile->mixes_threads = !ask_perf_tells_threads_apart();
}

static bool perf_sorts_groups(void)
{
	/* This loads the module if need be, and perf must find its PMU. */
	struct perfgate_session *session = perfgate_session_open();

	if (!session)
		die_of_library_error();
	perfgate_session_close(session);
	return ask_perf_sorts_groups();
}

static void prepare_split(const struct perf_args *scan)
{
	if (scan->traits & TRAIT_WILDCARD)
		die("--split-contexts needs to know each event. Name them without wildcards");
	/*
	 * A sink serves the event before it, so another order would swap the labels. perf sorts only
	 * within one -e option, and each event and its sinks get options of their own, but for a group.
	 */
	if ((scan->traits & TRAIT_GROUP) && perf_sorts_groups())
		die("this perf sorts the members of a group, which --split-contexts cannot follow. Name the events without braces, or use --context");
}

void sampling_prepare(struct profile *profile, struct perf_args *scan)
{
	const struct gate_options *options = &profile->options;

	if (options->timings)
		prepare_timings(profile, scan);
	if (options->sampling && (scan->traits & TRAIT_CGROUP_LIST))
		die("perf pairs a list of cgroups with events by position, and perfgate has to add events. Give -G one cgroup, after the events");
	if (options->sampling & PERFGATE_SAMPLING_SPLIT)
		prepare_split(scan);
}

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

void sampling_add_args(struct words *command, const struct profile *profile,
		       const struct perf_args *scan, char **args)
{
	const struct gate_options *options = &profile->options;
	bool extrapolate = options->sampling & PERFGATE_SAMPLING_EXTRAPOLATE;

	if (options->timings)
		words_add(command, "--running-time");
	if (options->timings && profile->cpu_wide)
		words_add(command, "--no-inherit");
	/* Or perf would take the dummy that leads a group, and is switched with it, for its own. */
	if (options->timings && profile->cpu_wide && (scan->traits & TRAIT_GROUP)) {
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
	words_add_until(command, args, NULL);
}
