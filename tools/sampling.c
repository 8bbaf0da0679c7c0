// SPDX-License-Identifier: MIT
/* What --split-contexts, --extrapolate and --timings do to perf record's command line. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture.h"
#include "event_list.h"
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

static bool perf_is_at_least(const char *perf, long wanted_major, long wanted_minor)
{
	int error;
	char *text = capture_output((char *[]){ (char *)perf, "--version", NULL }, false, &error);
	long major, minor;
	char *end;

	major = strtol(text + strcspn(text, "0123456789"), &end, 10);
	minor = *end ? strtol(end + 1, NULL, 10) : 0;
	free(text);
	return major > wanted_major || (major == wanted_major && minor >= wanted_minor);
}

static void prepare_timings(struct profile *profile, struct perf_args *scan, const char *perf)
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
	profile->mixes_threads = !perf_is_at_least(perf, 6, 13);
}

static void prepare_split(const struct perf_args *scan, const char *perf)
{
	if (scan->traits & TRAIT_WILDCARD)
		die("--split-contexts needs to know each event. Name them without wildcards");
	/* A sink serves the event before it, so another order would swap the labels. */
	if ((scan->traits & TRAIT_GROUP) && perf_is_at_least(perf, 6, 3))
		die("this perf sorts the members of a group, which --split-contexts cannot follow. Name the events without braces, or use --context");
}

void sampling_prepare(struct profile *profile, struct perf_args *scan, const char *perf)
{
	const struct gate_options *options = &profile->options;

	if (options->timings)
		prepare_timings(profile, scan, perf);
	if (options->sampling && (scan->traits & TRAIT_CGROUP_LIST))
		die("perf pairs a list of cgroups with events by position, and perfgate has to add events. Give -G one cgroup, after the events");
	if (options->sampling & PERFGATE_SAMPLING_SPLIT)
		prepare_split(scan, perf);
}

/* perf accepts few characters in a name. The default event has none: it depends on the machine. */
static void print_label(FILE *out, struct text event)
{
	const char *name = memmem(event.start, event.length, "name=", strlen("name="));

	if (name) {
		event.start = name + strlen("name=");
		event.start += *event.start == '\'';
		event.length = strcspn(event.start, "',/");
	}
	for (size_t i = 0; i < event.length; i++) {
		char c = event.start[i];
		bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');

		fputc(letter || (i && strchr("0123456789-.:=", c)) ? c : '_', out);
	}
	if (event.length)
		fputc('.', out);
}

/* With a frequency, perf has a sink's samples carry their period whatever -c says. */
static void print_sinks(FILE *out, struct text label, uint32_t contexts, const char *separator)
{
	for (uint32_t context = 0; context < PERFGATE_NR_CONTEXTS; context++) {
		if (contexts && !(contexts & 1U << context))
			continue;
		fprintf(out, "%sperfgate/event=%u,freq=1,branch_type=no,name='", separator,
			PERFGATE_PMU_SINK + context);
		print_label(out, label);
		fprintf(out, "%s'/", context_name(context));
		separator = ",";
	}
}

/* Adds the modifier that makes each sample carry the event's count and times. */
static void print_with_read(FILE *out, struct text event)
{
	fprintf(out, "%.*s%s", (int)event.length, event.start,
		!event_has_modifiers(event) && event.start[event.length - 1] != '/' ? ":S" : "S");
}

static void print_event(FILE *out, struct text event, const struct gate_options *options)
{
	if (options->timings && !event_is_dummy(event) && !event_reads(event))
		print_with_read(out, event);
	else
		fprintf(out, "%.*s", (int)event.length, event.start);
}

/* perf stops a group's other members from sampling if its leader reads, so a dummy leads. */
static void print_group(FILE *out, struct text group, const struct gate_options *options)
{
	struct text members = event_group_members(group), member;
	const char *tail = members.start + members.length;
	const char *separator = "";

	fprintf(out, "%.*s", (int)(members.start - group.start), group.start);
	if (options->timings && !event_reads(group))
		fputs("dummy:u,", out);
	while (event_list_next(&members, &member)) {
		fputs(separator, out);
		print_event(out, member, options);
		if ((options->sampling & PERFGATE_SAMPLING_SPLIT) && !event_is_dummy(member))
			print_sinks(out, member, options->contexts, ",");
		separator = ",";
	}
	fprintf(out, "%.*s", (int)(group.start + group.length - tail), tail);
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
static void add_event(struct words *command, struct text event, struct text label, char **filters,
		      char **filters_end, const struct gate_options *options)
{
	bool group = event_is_group(event);
	struct buffer buffer;

	(group ? print_group : print_event)(begin_event(&buffer), event, options);
	end_event(&buffer, command);
	words_add_until(command, filters, filters_end);
	if ((options->sampling & PERFGATE_SAMPLING_SPLIT) && !group && !event_is_dummy(event)) {
		print_sinks(begin_event(&buffer), label, options->contexts, "");
		end_event(&buffer, command);
	}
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
	struct text list = { option->value, strlen(option->value) }, event;
	char **filters = option->word + (option->value == option->word[1] ? 2 : 1);
	char **end = skip_filters(filters);

	/* The flags that came before the e in a cluster such as -age. */
	if (option->flags) {
		char *flags = allocated(strndup(*option->word, option->flags + 1));

		words_add(command, flags);
		free(flags);
	}
	while (event_list_next(&list, &event))
		add_event(command, event, event, filters, end, options);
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
	if (extrapolate && (scan->traits & TRAIT_FIXED_PERIOD))
		words_add(command, "--period");

	if (!(scan->traits & TRAIT_EVENTS))
		add_event(command, (struct text){ DEFAULT_EVENT, strlen(DEFAULT_EVENT) },
			  (struct text){ "", 0 }, NULL, NULL, options);
	for (size_t i = 0; i < scan->nr_events; i++) {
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
