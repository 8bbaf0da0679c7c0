// SPDX-License-Identifier: MIT
/* Rows for perf stat's -x: a line for each figure, with the fields that docs/counting.md lists. */
#include <math.h>
#include <stdlib.h>

#include "rows/figures.h"
#include "rows/print.h"
#include "rows/ratios.h"
#include "util/escape.h"
#include "util/util.h"

struct line {
	FILE *out;
	const struct rows *rows;
	const struct row *row;
	const struct row_style *style;
};

static void begin(const struct line *line, const char *name)
{
	const char *separator = line->style->separator, *names[PERFGATE_MAX_LEVELS];
	char *special = formatted(">%s", separator);
	size_t levels = row_path(line->row, names);

	if (line->style->interval)
		fprintf(line->out, "%s%s", line->style->interval, separator);
	for (size_t level = 0; level < levels; level++) {
		fputs(level ? ">" : "region:", line->out);
		print_escaped(line->out, names[level], special);
	}
	fputs(separator, line->out);
	if (line->rows->per_thread) {
		print_escaped(line->out, line->row->comm, separator);
		fprintf(line->out, "-%u", line->row->tid);
	}
	fputs(separator, line->out);
	print_escaped(line->out, name, separator);
	free(special);
}

/* An empty field stands for a number that is not known. */
static void add_number(const struct line *line, double number)
{
	fputs(line->style->separator, line->out);
	if (isfinite(number))
		fprintf(line->out, "%.*f", number == rint(number) ? 0 : 4, number);
}

static void add_text(const struct line *line, const char *text)
{
	fprintf(line->out, "%s%s", line->style->separator, text);
}

static void print_figure(const struct line *line, const char *name, const char *unit,
			 size_t quantity)
{
	const struct figure *figure = &line->row->figures[quantity];
	double divisor = quantity == CALLS ? 1 : row_divisor(line->row, line->style->per_call);

	begin(line, name);
	if (figure->running)
		add_number(line, figure->total / divisor);
	else
		add_text(line, "<not counted>");
	add_number(line, figure->running ? figure->self / divisor : NAN);
	add_text(line, unit);
	add_number(line,
		   line->rows->runs > 1 ?
			   100 * figure_spread(figure, quantity != CALLS && line->style->per_call) :
			   NAN);
	add_number(line, 100 * figure->running);
	if (quantity == CALLS)
		add_text(line, line->row->part.sums.unfinished ? "unfinished" : "");
	else
		add_text(line, is_much_overhead(figure->overhead, figure->total) ? "overhead" : "");
	fputc('\n', line->out);
}

static void print_value(const struct line *line, const char *name, const char *unit, double value,
			bool much_overhead)
{
	begin(line, name);
	add_number(line, value);
	add_text(line, "");
	add_text(line, unit);
	add_text(line, "");
	add_text(line, "");
	add_text(line, much_overhead ? "overhead" : "");
	fputc('\n', line->out);
}

static void print_row(const struct line *line, const struct ratio *ratios)
{
	const struct words *counters = &line->rows->counters;

	print_figure(line, "calls", "", CALLS);
	print_figure(line, "time", "ns", TIME);
	if (line->row->has_spans)
		print_value(line, "suspended", "ns",
			    line->row->figures[SUSPENDED].total /
				    row_divisor(line->row, line->style->per_call),
			    false);
	for (size_t i = 0; i < ARRAY_SIZE(percentiles); i++)
		print_value(line, percentiles[i].name, "ns", line->row->percentiles[i],
			    percentile_has_much_overhead(line->row, i));
	for (size_t i = 0; i < counters->count; i++)
		print_figure(line, counters->list[i],
			     counter_is_clock(counters->list[i]) ? "ns" : "", FIRST_COUNTER + i);
	for (; ratios->name; ratios++)
		print_value(line, ratios->name, "", ratio_of(ratios, line->row), false);
}

void rows_print_fields(FILE *out, const struct rows *rows, const struct row_style *style)
{
	struct ratio *ratios = ratios_find(rows);

	for (size_t i = 0; i < rows->nr_shown; i++)
		print_row(&(struct line){ out, rows, rows->shown[i], style }, ratios);
	ratios_free(ratios);
}
