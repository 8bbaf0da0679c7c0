// SPDX-License-Identifier: MIT
/* One call, for people. */
#include <math.h>

#include "report/call_output.h"
#include "report/function_names.h"
#include "report/terminal.h"
#include "report/waits.h"
#include "util/containers.h"
#include "util/escape.h"
#include "util/table.h"

#define STEPS_FOR_EACH_CAUSE 3
#define ENOUGH_SAMPLES 20

struct text {
	FILE *out;
	char *text;
	size_t size;
};

static FILE *text_begin(struct text *text)
{
	return text->out = allocated(open_memstream(&text->text, &text->size));
}

static char *text_end(struct text *text)
{
	if (fclose(text->out))
		die("out of memory");
	return text->text;
}

static void put_and_free(FILE *out, const char *before, char *text)
{
	fprintf(out, "%s%s", before, text);
	free(text);
}

static void add_cell(struct table *table, const char *before, char *text)
{
	table_cell(table, "%s%s", before, text);
	free(text);
}

static void put_path(FILE *out, const char *before, const struct piece_path *path, size_t first)
{
	for (size_t level = first; path && level < path->levels; level++) {
		fputs(level == first ? before : " > ", out);
		print_escaped(out, path->names[level], "");
	}
}

static void put_function(FILE *out, const char *before, const struct frame *function)
{
	put_and_free(out, before, escaped(function_shown(function->signature), ""));
	put_and_free(out, " (", escaped(function->file, ""));
	fputc(')', out);
}

static void put_stack(FILE *out, const char *before, const char *stack)
{
	char *summary = wait_summary(stack ?: "");

	if (!equal(summary, "[unknown]"))
		fprintf(out, "%s%s", before, summary);
	free(summary);
}

static void put_wakers(FILE *out, const struct wakers *wakers)
{
	if (wakers->count)
		put_and_free(out, wakers->chain->flags & PERFGATE_WAKER_PREEMPTS ? ": " : ", ",
			     wakers_text(wakers->chain, wakers->count));
}

static void put_candidates(FILE *out, unsigned int may_be)
{
	static const char *const names[] = { "blocked", "preempted", "running but not sampled",
					     "in spans or jobs of other paths" };

	for (size_t bit = 0; bit < ARRAY_SIZE(names); bit++) {
		if (may_be >> bit & 1)
			fprintf(out, "%s%s", may_be & ((1U << bit) - 1) ? " or " : "", names[bit]);
	}
}

static void put_part(FILE *out, const struct one_call *call, const struct call_part *part)
{
	size_t first = call->timeline.record.path->levels;

	if (part->function)
		put_function(out, "", part->function);
	else if (part->kind == PART_UNEXPLAINED)
		put_candidates(out, part->may_be);
	else if (part->kind != PART_REGION)
		fputs(part->kind == PART_BLOCKED   ? "blocked" :
		      part->kind == PART_PREEMPTED ? "preempted" :
						     "suspended",
		      out);
	put_stack(out, " in ", part->stack);
	put_path(out,
		 part->kind == PART_REGION     ? "the region " :
		 part->function || part->stack ? ", in the region " :
						 " in the region ",
		 part->path, first);
	put_wakers(out, &part->wakers);
	put_and_free(out, "", hindrance_text(&part->hindrance, part->ns));
	if (part->stack && part->may_be)
		fputs(", or woken and waiting for a CPU", out);
	if (part->meanwhile)
		put_function(out, ", while other threads ran ", part->meanwhile);
}

static void put_cause(FILE *out, const struct one_call *call)
{
	if (!call->ranked.record) {
		fputs("it has no record", out);
	} else if (!call->has_cause) {
		fputs(call->parts.samples < ENOUGH_SAMPLES ? "too few samples to tell why" :
							     "no one cause stands out",
		      out);
	} else {
		put_and_free(out, "", time_text(call->cause.ns));
		fputs(call->cause.function || call->cause.kind == PART_REGION ? " in " : " ", out);
		put_part(out, call, &call->cause);
	}
}

static void put_note(FILE *out, const char *before, const struct piece *record, const char *after)
{
	struct perfgate_note note = piece_note(record);

	if (!*note.text)
		return;
	put_and_free(out, before, escaped(note.text, ""));
	fputs(after, out);
}

char *worst_call_text(const struct one_call *call)
{
	struct text text;

	fputs(call->is_open ? "still open: " : "", text_begin(&text));
	put_cause(text.out, call);
	put_note(text.out, "; note: ", &call->timeline.record, "");
	return text_end(&text);
}

static void print_first_line(const struct one_call *call)
{
	const struct call_set *set = call->set;
	const char *region = set->study->region;
	size_t bucket = ranking_bucket(set->ranking, call->ranked.rank);

	fputs(colour(HEADING), stdout);
	if (call->ranked.record)
		put_path(stdout, "", call->timeline.record.path, 0);
	else
		print_escaped(stdout, region + (starts_with(region, "> ") ? 2 : 0), "");
	if (call->ranked.call.duration_ns) {
		put_and_free(stdout, call->is_open ? " was still open after " : " took ",
			     time_text((double)call->ranked.call.duration_ns));
	} else {
		put_and_free(stdout, " took ", time_text((double)PERFGATE_BUCKET_START_NS(bucket)));
		put_and_free(stdout, " to ",
			     time_text((double)PERFGATE_BUCKET_START_NS(bucket + 1)));
	}
	fputs(": ", stdout);
	put_cause(stdout, call);
	puts(colour(PLAIN));
}

static void print_standing(const struct one_call *call)
{
	const struct call_set *set = call->set;
	const struct ranked_call *ranked = &call->ranked;

	printf("Rank %llu", (unsigned long long)ranked->rank);
	if (ranked->last_rank > ranked->rank)
		printf(" to %llu", (unsigned long long)ranked->last_rank);
	printf(" of %llu call%s, the slowest first.", (unsigned long long)set->ranking->calls,
	       plural(set->ranking->calls));
	if (call->has_typical)
		put_and_free(stdout, " A typical one takes ", time_text(set->typical_ns));
	puts(call->has_typical ? "." : "");
	if (ranked->last_rank > ranked->rank)
		printf("Its rank is not exact: %llu call%s within 3%% of its duration %s no record.\n",
		       (unsigned long long)(ranked->last_rank - ranked->rank),
		       plural(ranked->last_rank - ranked->rank),
		       ranked->last_rank - ranked->rank == 1 ? "has" : "have");
	if (call->is_open && !ranked->call.tid && set->hung.count > 1)
		printf("Open spans have no records, so these are the means of the %llu that were open.\n",
		       (unsigned long long)set->hung.count);
	if (set->study->unfinished && !call->is_open && !set->hung.count)
		printf("%llu unfinished call%s no rank.%s\n",
		       (unsigned long long)set->study->unfinished,
		       set->study->unfinished == 1 ? " has" : "s have",
		       saved_by_flight_recorder(set->profile) ?
			       "" :
			       " To open one that hangs, record with --save-slower-than.");
	if (ranked->call.tid)
		printf("It began at %.6f, in perf script's time, %s thread %u.\n",
		       (double)ranked->call.start_ns / 1e9,
		       call->timeline.record.span.has_ended && !call->is_open ? "and ended on" :
										"on",
		       ranked->call.tid);
	put_note(stdout, "Note: ", &call->timeline.record, "\n");
}

static void print_nearest(const struct one_call *call)
{
	uint64_t slower = ranking_nearest(call->set->ranking, call->ranked.rank, true);
	uint64_t quicker = ranking_nearest(call->set->ranking, call->ranked.rank, false);

	fputs("\nA call has a record if a sample or a wait hit it, or if it stood out.", stdout);
	if (slower || quicker)
		printf(" The nearest: --call=%llu", (unsigned long long)(slower ?: quicker));
	if (slower && quicker)
		printf(" and --call=%llu", (unsigned long long)quicker);
	putchar('\n');
}

static void print_parts(const struct one_call *call, size_t top)
{
	struct table *table = NULL;
	struct text text;

	for_each(part, call->parts.parts) {
		if (!call_part_is_among(&call->parts, part, top))
			continue;
		if (!table) {
			table = table_new("  ");
			table_column(table, "this call", ALIGN_RIGHT, 0);
			table_column(table, "typical", ALIGN_RIGHT, 0);
			table_column(table, "samples", ALIGN_RIGHT, 0);
			table_column(table, "function or wait", ALIGN_LEFT, 0);
		}
		add_cell(table, "", time_text(part->ns));
		add_cell(table, "",
			 call->has_typical ? time_text(part->typical_ns) : formatted("-"));
		table_cell(table, "%.0llu", (unsigned long long)(part->function ? part->count : 0));
		put_part(text_begin(&text), call, part);
		add_cell(table, "", text_end(&text));
	}
	if (!table)
		return;
	putchar('\n');
	table_print_and_free(table, stdout);
	if (arrlenu(call->parts.parts) > top)
		printf("and %zu smaller; --top lists more\n", arrlenu(call->parts.parts) - top);
}

static bool is_listed(const struct call_step *step)
{
	return !step->is_outside && step->kind != STEP_FUNCTION;
}

static char *step_text(const struct one_call *call, const struct call_step *step)
{
	const struct piece *piece = &step->piece;
	size_t first = call->timeline.record.path->levels;
	struct wakers wakers = piece_wakers(piece);
	struct text text;
	FILE *out = text_begin(&text);

	if (step->kind == STEP_REGION) {
		fputs(colour(REGION), out);
		put_path(out, "", piece->path, first);
		fputs(colour(PLAIN), out);
		if (piece->span.suspended_ns)
			put_and_free(out, ", suspended for ",
				     time_text((double)piece->span.suspended_ns));
		put_note(out, "; note: ", piece, "");
		return text_end(&text);
	}
	put_path(out, "", piece->path, first);
	fprintf(out, "%s%s", piece->path->levels > first ? ": " : "", step_kind_name(step->kind));
	put_stack(out, " in ", piece->stack);
	put_wakers(out, &wakers);
	return text_end(&text);
}

static int compare_times(const void *a, const void *b)
{
	return (*(const double *)a < *(const double *)b) -
	       (*(const double *)a > *(const double *)b);
}

static void add_step(struct table *table, const struct one_call *call, const struct call_step *step)
{
	struct wakers wakers = piece_wakers(&step->piece);
	char *place = wait_summary(wakers.count ? wakers.chain->stack : "");
	double usual_ns = step_usual_ns(call, step);

	add_cell(table, "", time_text(fmax(step->at_ns, 0)));
	add_cell(table, "", time_text(step->ns));
	add_cell(table, "", isnan(usual_ns) ? formatted("%s", "") : time_text(usual_ns));
	table_cell(table, "%.0u", step->tid);
	add_cell(table, "", step_text(call, step));
	if (!equal(place, "[unknown]")) {
		for (int column = 0; column < 4; column++)
			table_cell(table, "%s", "");
		table_cell(table, "%s  the wakeup came from %s%s", colour(DETAIL), place,
			   colour(PLAIN));
	}
	free(place);
}

static void print_steps(const struct one_call *call, size_t most)
{
	uint64_t left_out = call->timeline.left_out;
	double *lengths = NULL, least_ns;
	struct table *table;
	size_t ties = 0;

	for_each(step, call->timeline.steps) {
		if (is_listed(step))
			arrput(lengths, step->ns);
	}
	if (!lengths || !most) {
		arrfree(lengths);
		return;
	}
	qsort(lengths, arrlenu(lengths), sizeof(*lengths), compare_times);
	most = most < arrlenu(lengths) ? most : arrlenu(lengths);
	least_ns = lengths[most - 1];
	for (size_t i = 0; i < most; i++)
		ties += lengths[i] == least_ns;
	left_out += arrlenu(lengths) - most;
	table = table_new("  ");
	table_column(table, "at", ALIGN_RIGHT, 0);
	table_column(table, "took", ALIGN_RIGHT, 0);
	table_column(table, "typical", ALIGN_RIGHT, 0);
	table_column(table, "thread", ALIGN_RIGHT, 0);
	table_column(table, "inner region or wait, in order", ALIGN_LEFT, 0);
	for_each(step, call->timeline.steps) {
		if (!is_listed(step) || step->ns < least_ns || (step->ns == least_ns && !ties))
			continue;
		ties -= step->ns == least_ns;
		add_step(table, call, step);
	}
	putchar('\n');
	table_print_and_free(table, stdout);
	if (left_out)
		printf("and %llu shorter; --top lists more\n", (unsigned long long)left_out);
	arrfree(lengths);
}

static bool lacks_waits(const struct one_call *call)
{
	const struct call_part *cause = &call->cause;

	return !call->set->profile->has_waits && call->has_cause &&
	       (cause->kind == PART_BLOCKED || cause->kind == PART_PREEMPTED ||
		cause->may_be & (MAY_BE_RUNNING - 1));
}

const char *call_stack_advice(const struct one_call *call)
{
	char *summary = wait_summary(call->cause.stack ?: "");
	bool lacks_stack =
		call->has_cause && call->cause.kind == PART_BLOCKED && equal(summary, "[unknown]");

	free(summary);
	if (!lacks_stack || !saved_without_waits_option(call->set->profile))
		return NULL;
	return "To see where short blocks were too, record with --waits.";
}

void print_text_of_call(const struct one_call *call, size_t top)
{
	print_first_line(call);
	print_standing(call);
	if (!call->ranked.record) {
		print_nearest(call);
		return;
	}
	print_parts(call, top);
	print_steps(call, STEPS_FOR_EACH_CAUSE * top);
	if (lacks_waits(call))
		puts("\nTo see each wait and who ended it, record with --waits.");
	else if (call_stack_advice(call))
		printf("\n%s\n", call_stack_advice(call));
}
