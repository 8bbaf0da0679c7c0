// SPDX-License-Identifier: MIT
/* The slow calls of a region beside its typical ones, for people and for programs. */
#include <math.h>
#include <stdlib.h>

#include "report/call_output.h"
#include "report/formats.h"
#include "report/terminal.h"
#include "report/waits.h"
#include "report/warnings.h"
#include "rows/print.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/table.h"

/* A difference below this share of the calls' own is not worth a line. */
#define LEAST_SHARE 0.005
#define WAKERS_OF_A_CAUSE 3
#define PATHS_LISTED 3

static void print_time(const char *before, double nanoseconds)
{
	char *time = time_text(nanoseconds);

	printf("%s%s", before, time);
	free(time);
}

static void add_time(struct table *table, const char *sign, double nanoseconds, const char *mark)
{
	char *time = time_text(nanoseconds);

	table_cell(table, "%s%s%s", nanoseconds > 0 ? sign : "", time, mark);
	free(time);
}

static char *unexplained_text(const struct slow_calls *found)
{
	bool blocked = found->may_have_waited[PERFGATE_WAIT_BLOCKED];
	bool preempted = found->may_have_waited[PERFGATE_WAIT_PREEMPTED];

	if (found->may_have_left)
		return formatted("in spans or jobs of other paths, which the thread entered%s%s",
				 blocked || preempted ? ", or waiting" : "",
				 found->may_have_run ? ", or running but not sampled" : "");
	if (!blocked && !preempted)
		return formatted(
			"running but not sampled: in a mode that the event leaves out, taken by a hypervisor, or missed at so high a -F");
	return formatted("%s%s%s%s: to tell which, record with --waits", blocked ? "blocked" : "",
			 blocked && preempted ? " or " : "", preempted ? "preempted" : "",
			 found->may_have_run ? ", or running but not sampled" : "");
}

static char *suspended_text(const struct part *part)
{
	const char *const *inside = part->inside;
	char *text, *hindrance = hindrance_text(&part->hindrance, part->ns[SLOW]);
	size_t size;
	FILE *out = allocated(open_memstream(&text, &size));

	fputs(*inside	 ? "suspended in " :
	      *hindrance ? "suspended" :
			   "suspended: no thread was in the call, as at an await or in a queue",
	      out);
	for (const char *const *name = inside; *name; name++) {
		fputs(name > inside ? " > " : "", out);
		print_escaped(out, *name, "");
	}
	fputs(hindrance, out);
	free(hindrance);
	if (fclose(out))
		die("out of memory");
	return text;
}

static char *bare_part_text(const struct slow_calls *found, const struct part *part)
{
	const char *doubt = part->may_be_preempted ? ", or woken and waiting for a CPU" : "";
	char *name, *file, *text;

	if (part->kind == PART_UNEXPLAINED)
		return unexplained_text(found);
	if (part->kind == PART_SUSPENDED)
		return suspended_text(part);
	if (part->kind == PART_PREEMPTED)
		return formatted("preempted: ready to run, while other tasks had the CPU");
	if (part->kind == PART_BLOCKED && !part->name[0])
		return formatted("blocked%s: to see where, record with --waits", doubt);
	name = part->kind == PART_BLOCKED ? wait_summary(part->name) : escaped(part->name, "");
	file = escaped(part->file, "");
	if (part->kind == PART_BLOCKED && equal(name, "[unknown]"))
		text = formatted("blocked (no stack recorded)%s", doubt);
	else
		text = formatted("%s%s%s%s%s%s", part->kind == PART_BLOCKED ? "blocked in " : "",
				 name, *file ? " (" : "", file, *file ? ")" : "", doubt);
	free(file);
	free(name);
	return text;
}

/* The caller frees it. */
static char *part_text(const struct slow_calls *found, const struct part *part)
{
	char *waker = holdups_summary(part->holdups, part->ns[SLOW]);
	char *bare = *waker && part->kind == PART_PREEMPTED ? NULL : bare_part_text(found, part);
	char *text = formatted("%s%s%s", bare ?: "preempted",
			       !*waker ? "" :
			       bare    ? ", " :
					 ": ",
			       waker);

	free(bare);
	free(waker);
	return text;
}

char *slow_calls_summary(const struct slow_calls *found)
{
	char *slow = time_text(found->mean_ns[SLOW]), *typical = time_text(found->mean_ns[TYPICAL]);
	char *more = time_text(part_difference(found->parts));
	char *cause = part_text(found, found->parts);
	char *text =
		formatted("%llu call%s took %s and the rest %s, on average. First cause: +%s %s%s",
			  (unsigned long long)found->calls[SLOW], plural(found->calls[SLOW]), slow,
			  typical, more, found->parts->kind == PART_FUNCTION ? "in " : "", cause);

	free(cause);
	free(more);
	free(typical);
	free(slow);
	return text;
}

static struct table *table_of_parts(const char *heading)
{
	struct table *table = table_new("  ");

	table_column(table, "difference ", ALIGN_RIGHT, 0);
	table_column(table, "slow", ALIGN_RIGHT, 0);
	table_column(table, "typical", ALIGN_RIGHT, 0);
	table_column(table, heading, ALIGN_LEFT, 0);
	return table;
}

static const char *heading_of_regions(const struct profile *profile, const struct slow_calls *found)
{
	if (profile->has_waits)
		return "inner region, per call";
	return found->has_spans ? "inner region, per call, running or suspended" :
				  "inner region, per call, without its waits";
}

/* Returns whether any was within the noise. */
static bool print_parts(const struct profile *profile, const struct slow_calls *found, bool regions,
			size_t top)
{
	const char *heading =
		regions ? heading_of_regions(profile, found) : "function or wait, per call";
	double least = LEAST_SHARE * slow_calls_gap(found);
	struct table *table = NULL;
	bool any_uncertain = false;
	size_t shown = 0;

	for (size_t i = 0; i < found->nr_parts && shown < top; i++) {
		const struct part *part = &found->parts[i];
		char *text;

		if ((part->kind == PART_REGION) != regions || fabs(part_difference(part)) < least)
			continue;
		table = table ?: table_of_parts(heading);
		text = part_text(found, part);
		add_time(table, "+", part_difference(part), part->certain ? " " : "?");
		add_time(table, "", part->ns[SLOW], "");
		add_time(table, "", part->ns[TYPICAL], "");
		table_cell(table, "%s%s%s",
			   colour(part->certain ? regions ? REGION : PLAIN : DETAIL), text,
			   colour(PLAIN));
		free(text);
		any_uncertain |= !part->certain;
		shown++;
	}
	if (table) {
		putchar('\n');
		table_print_and_free(table, stdout);
	}
	return any_uncertain;
}

static void print_holdups(const struct slow_calls *found, size_t top)
{
	struct table *table = NULL;

	for_each(holdup, found->holdups) {
		char *text;

		if (fabs(holdup_difference(holdup)) < LEAST_SHARE * slow_calls_gap(found))
			continue;
		if (!top--)
			break;
		table = table ?: table_of_parts("who ended the waits, per call");
		text = holdup_text(holdup);
		add_time(table, "+", holdup_difference(holdup), " ");
		add_time(table, "", holdup->ns[SLOW], "");
		add_time(table, "", holdup->ns[TYPICAL], "");
		table_cell(table, "%s", text);
		free(text);
	}
	if (table) {
		putchar('\n');
		table_print_and_free(table, stdout);
	}
}

static void print_worst(const struct slow_calls *found)
{
	struct table *table = table_new("  ");
	const char *advice = NULL;

	table_column(table, "worst calls", ALIGN_RIGHT, 0);
	table_column(table, "thread", ALIGN_RIGHT, 0);
	table_column(table, "began at, in perf script's time", ALIGN_LEFT, 0);
	table_column(table, "main cause; --call=1 opens the first", ALIGN_LEFT, 0);
	for (const struct perfgate_call *call = found->worst;
	     call < found->worst + PERFGATE_WORST_CALLS &&
	     (double)call->duration_ns >= fmax(found->threshold_ns, 1);
	     call++) {
		char *cause = worst_call_text(found->opened[call - found->worst]);

		add_time(table, "", (double)call->duration_ns, "");
		table_cell(table, "%u", call->tid);
		table_cell(table, "%.6f", (double)call->start_ns / 1e9);
		table_cell(table, "%s", cause);
		free(cause);
		advice = advice ?: call_stack_advice(found->opened[call - found->worst]);
	}
	putchar('\n');
	table_print_and_free(table, stdout);
	if (advice)
		printf("\n%s\n", advice);
}

static void print_paths(const struct words *paths)
{
	printf("They are the calls of %zu paths. For one of them, give --region", paths->count);
	for (size_t i = 0; i < paths->count && i < PATHS_LISTED; i++) {
		fputs(!i ? " '" : i + 1 < paths->count ? ", '" : " or '", stdout);
		print_escaped(stdout, paths->list[i], "'");
		putchar('\'');
	}
	puts(paths->count > PATHS_LISTED ? " or another." : ".");
}

static void print_heading(const struct slow_calls *found)
{
	fputs(colour(HEADING), stdout);
	print_escaped(stdout, found->region + (starts_with(found->region, "> ") ? 2 : 0), "");
	printf(": %llu slow call%s, of", (unsigned long long)found->calls[SLOW],
	       plural(found->calls[SLOW]));
	print_time(" ", found->threshold_ns);
	printf(" or more, beside the other %llu%s\nThey take",
	       (unsigned long long)found->calls[TYPICAL], colour(PLAIN));
	print_time(" ", found->mean_ns[SLOW]);
	fputs(" and", stdout);
	print_time(" ", found->mean_ns[TYPICAL]);
	printf(" on average, and have %llu and %llu samples.\n",
	       (unsigned long long)found->samples[SLOW],
	       (unsigned long long)found->samples[TYPICAL]);
	if (found->asked_ns < found->threshold_ns) {
		fputs("The threshold was raised from", stdout);
		print_time(" ", found->asked_ns);
		puts(": there, a sample's own interrupt is enough to make a call slow.");
	}
	if (found->paths->count > 1)
		print_paths(found->paths);
	if (found->unfinished)
		printf("%llu unfinished call%s left out: one that hung or was killed is among those.\n",
		       (unsigned long long)found->unfinished,
		       found->unfinished == 1 ? " is" : "s are");
	if (found->has_followers)
		puts("Other threads worked for these calls meanwhile, so the lines can add up to more than the call.");
}

void print_text_of_slow(const struct profile *profile, const struct slow_calls *found, size_t top)
{
	print_heading(found);
	if (found->too_few_samples && found->asked_ns < found->threshold_ns) {
		puts("\nThe calls are too close to tell apart, and those that stand out have too few samples.");
	} else if (found->too_few_samples) {
		printf("\nThere are too few samples to tell why. Record for longer, or more often with -F%s.\n",
		       profile->has_waits ? "" : ", and with --waits");
	} else {
		bool uncertain = print_parts(profile, found, false, top);

		print_holdups(found, top);
		if (print_parts(profile, found, true, top) || uncertain)
			puts("\n ? within the noise of the samples");
	}
	print_worst(found);
}

static json_t *candidates_json(const struct slow_calls *found)
{
	json_t *list = json_array();

	for (int kind = 0; kind < PERFGATE_NR_WAITS; kind++) {
		if (found->may_have_waited[kind])
			put_element(list, text_json(wait_name(kind)));
	}
	if (found->may_have_run)
		put_element(list, text_json("running"));
	if (found->may_have_left)
		put_element(list, text_json("elsewhere"));
	return list;
}

static json_t *part_json(const struct slow_calls *found, const struct part *part)
{
	static const char *const kinds[] = {
		[PART_FUNCTION] = "function",	[PART_BLOCKED] = "blocked",
		[PART_PREEMPTED] = "preempted", [PART_UNEXPLAINED] = "unexplained",
		[PART_SUSPENDED] = "suspended", [PART_REGION] = "region",
	};
	json_t *object = json_object();

	put_member(object, "kind", text_json(kinds[part->kind]));
	if (part->kind == PART_FUNCTION || part->kind == PART_REGION)
		put_member(object, "name", text_json(part->name));
	if (part->kind == PART_FUNCTION)
		put_member(object, "file", text_json(part->file));
	if (part->kind == PART_BLOCKED)
		put_member(object, "stack", wait_stack_json(part->name));
	if (part->kind == PART_SUSPENDED)
		put_member(object, "inside", words_json((char **)part->inside));
	hindrance_add_json(object, &part->hindrance, part->ns[SLOW]);
	if (part->kind == PART_UNEXPLAINED)
		put_member(object, "may_be", candidates_json(found));
	if (part->holdups)
		put_member(object, "wakers", holdups_json(part->holdups, WAKERS_OF_A_CAUSE));
	if (part->may_be_preempted)
		put_member(object, "may_be", json_pack("[ss]", "blocked", "preempted"));
	put_member(object, "difference_ns", number_json(rint(part_difference(part))));
	put_member(object, "slow_ns", number_json(rint(part->ns[SLOW])));
	put_member(object, "typical_ns", number_json(rint(part->ns[TYPICAL])));
	put_member(object, "certain", json_boolean(part->certain));
	return object;
}

json_t *slow_calls_json(const struct slow_calls *found, size_t top)
{
	json_t *report = json_object(), *paths, *causes, *regions, *worst;

	put_member(report, "format", count_json(JSON_FORMAT));
	put_member(report, "version", text_json(perfgate_version()));
	put_member(report, "region", text_json(found->region));
	paths = put_member(report, "paths", json_array());
	for (size_t i = 0; i < found->paths->count; i++)
		put_element(paths, text_json(found->paths->list[i]));
	put_member(report, "event", text_json(found->event));
	put_member(report, "threshold_ns", number_json(found->threshold_ns));
	put_member(report, "asked_threshold_ns", number_json(found->asked_ns));
	for (int pace = 0; pace < NR_PACES; pace++) {
		json_t *side = put_member(report, pace == SLOW ? "slow" : "typical", json_object());

		put_member(side, "calls", count_json(found->calls[pace]));
		put_member(side, "mean_ns", number_json(rint(found->mean_ns[pace])));
		put_member(side, "samples", count_json(found->samples[pace]));
	}
	put_member(report, "unfinished", count_json(found->unfinished));
	put_member(report, "too_few_samples", json_boolean(found->too_few_samples));
	causes = put_member(report, "causes", json_array());
	regions = put_member(report, "inner_regions", json_array());
	for (size_t i = 0; i < found->nr_parts; i++) {
		json_t *list = found->parts[i].kind == PART_REGION ? regions : causes;

		if (json_array_size(list) < top)
			put_element(list, part_json(found, &found->parts[i]));
	}
	put_member(report, "wakers", holdups_json(found->holdups, top));
	worst = put_member(report, "worst", json_array());
	for (size_t i = 0; i < PERFGATE_WORST_CALLS &&
			   (double)found->worst[i].duration_ns >= fmax(found->threshold_ns, 1);
	     i++)
		worst_call_add_json(put_element(worst, call_json(&found->worst[i])),
				    found->opened[i]);
	return report;
}

void print_json_of_slow(const struct profile *profile, const struct slow_calls *found, size_t top)
{
	json_t *report = slow_calls_json(found, top);

	put_member(report, "warnings", profile_warnings_json(profile));
	print_and_free_json(stdout, report);
}
