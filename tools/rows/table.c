// SPDX-License-Identifier: MIT
/* Rows for people: an indented table, with a note for each mark in it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows/figures.h"
#include "rows/print.h"
#include "rows/ratios.h"
#include "util/escape.h"
#include "util/util.h"

#define NONE "-"

/* The cells, line by line. Each ends with its mark or a space. */
struct table {
	const struct rows *rows;
	const struct row_style *style;
	struct ratio *ratios;
	struct words cells;
	size_t columns;
	bool has_unfinished, has_overhead, has_scaled;
};

/* Takes the text over. */
static void add_cell(struct table *table, char *text, char mark)
{
	char *cell = formatted("%s%c", text, mark);

	words_add(&table->cells, cell);
	free(cell);
	free(text);
}

static void add_headings(struct table *table)
{
	static const char *const first[] = {
		"region", "calls", "total", "self", "p50", "p99", "max"
	};
	static const char *const waits[] = { "running", "blocked", "preempted" };

	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		add_cell(table, escaped(first[i], ""), ' ');
	for (size_t i = 0; table->style->waits && i < ARRAY_SIZE(waits); i++)
		add_cell(table, escaped(waits[i], ""), ' ');
	for (size_t i = 0; i < table->rows->counters.count; i++)
		add_cell(table, escaped(table->rows->counters.list[i], ""), ' ');
	for (const struct ratio *ratio = table->ratios; ratio->name; ratio++)
		add_cell(table, escaped(ratio->name, ""), ' ');
	table->columns = table->cells.count;
}

static char *count_text(double count)
{
	char *digits = formatted("%.*f", count == rint(count) || count >= 1000 ? 0 : 2, count);
	size_t whole = strcspn(digits, "."), size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	for (size_t i = 0; digits[i]; i++)
		fprintf(out, "%s%c", i && i < whole && !((whole - i) % 3) ? "," : "", digits[i]);
	if (fclose(out))
		die("out of memory");
	free(digits);
	return text;
}

static char *with_share(char *text, const char *before, double share, const char *after)
{
	char *longer = formatted("%s %s%.2f%%%s", text, before, 100 * share, after);

	free(text);
	return longer;
}

static char mark_if(struct table *table, bool much)
{
	table->has_overhead |= much;
	return much ? '!' : ' ';
}

static char overhead_mark(struct table *table, double overhead, double amount)
{
	return mark_if(table, is_much_overhead(overhead, amount));
}

static void add_time(struct table *table, bool known, double nanoseconds, char mark)
{
	add_cell(table, known ? time_text(nanoseconds) : formatted(NONE), mark);
}

static char *with_spread(const struct table *table, char *text, const struct figure *figure)
{
	return table->rows->runs > 1 ?
		       with_share(text, "+-", figure_spread(figure, table->style->per_call), "") :
		       text;
}

static void add_times(struct table *table, const struct row *row)
{
	static const double shares[] = { 0.5, 0.99, 1 };
	const struct figure *time = &row->figures[TIME];
	double divisor = row_divisor(row, table->style->per_call);
	bool timed = time->total && divisor;
	const struct figure *blocked = &row->figures[BLOCKED];
	struct figure running = row_running_time(row);

	if (timed)
		add_cell(table, with_spread(table, time_text(time->total / divisor), time),
			 overhead_mark(table, time->overhead, time->total));
	else
		add_time(table, false, 0, ' ');
	add_time(table, timed, time->self / divisor,
		 overhead_mark(table, time->self_overhead, time->self));
	for (size_t i = 0; i < ARRAY_SIZE(shares); i++)
		add_time(table, row_durations(row), row_percentile(row, shares[i]),
			 mark_if(table, percentile_has_much_overhead(row, shares[i])));
	if (!table->style->waits)
		return;
	add_time(table, timed, running.total / divisor,
		 overhead_mark(table, running.overhead, running.total));
	add_time(table, divisor, blocked->total / divisor,
		 overhead_mark(table, blocked->overhead, blocked->total));
	add_time(table, divisor, row->figures[PREEMPTED].total / divisor, ' ');
}

static void add_counter(struct table *table, const struct row *row, size_t index)
{
	const struct figure *figure = &row->figures[FIRST_COUNTER + index];
	double divisor = row_divisor(row, table->style->per_call);
	char *text;

	if (!divisor || !figure->running) {
		add_cell(table, formatted(divisor ? "<not counted>" : NONE), ' ');
		return;
	}
	text = (counter_is_clock(table->rows->counters.list[index]) ? time_text : count_text)(
		figure->total / divisor);
	text = with_spread(table, text, figure);
	if (figure->running < 1)
		text = with_share(text, "(", figure->running, ")");
	table->has_scaled |= figure->running < 1;
	add_cell(table, text, overhead_mark(table, figure->overhead, figure->total));
}

static void add_row(struct table *table, const struct row *row)
{
	const struct figure *calls = &row->figures[CALLS];
	char *name = escaped(row->name, "");
	char *count = count_text(calls->total);
	double spread = figure_spread(calls, false);

	add_cell(table,
		 formatted("%*s%s", 2 * (int)(row->level + table->rows->per_thread), "", name),
		 ' ');
	free(name);
	add_cell(table, spread ? with_share(count, "+-", spread, "") : count,
		 row->span.sums.unfinished ? '*' : ' ');
	table->has_unfinished |= row->span.sums.unfinished;
	add_times(table, row);
	for (size_t i = 0; i < table->rows->counters.count; i++)
		add_counter(table, row, i);
	for (const struct ratio *ratio = table->ratios; ratio->name; ratio++) {
		double value = ratio_of(ratio, row);

		add_cell(table, isnan(value) ? formatted(NONE) : formatted("%.2f", value), ' ');
	}
}

static void print_line(FILE *out, char **cells, const int *widths, size_t columns)
{
	fprintf(out, " %s%*s", cells[0], widths[0] - escaped_width(cells[0]), "");
	for (size_t i = 1; i < columns; i++) {
		int length = (int)strlen(cells[i]);

		if (i == columns - 1 && cells[i][length - 1] == ' ')
			length--;
		fprintf(out, " %*s%.*s", widths[i] - escaped_width(cells[i]), "", length, cells[i]);
	}
	fputc('\n', out);
}

static void print_thread(FILE *out, const struct row *row)
{
	fputc(' ', out);
	print_escaped(out, row->tid ? row->comm : "(followers)", "");
	fprintf(out, row->tid ? "-%u\n" : "\n", row->tid);
}

static void print_notes(FILE *out, const struct table *table)
{
	if (table->has_unfinished)
		fputs(" * includes unfinished calls, which count for their time so far and are in no percentile\n",
		      out);
	if (table->has_overhead)
		fputs(" ! over a tenth of this is the cost of the boundaries themselves, which is not subtracted\n",
		      out);
	if (table->has_scaled)
		fprintf(out, " (N%%) the counter ran for that share of the region, and is %s\n",
			table->rows->unscaled ? "not scaled" : "scaled up");
}

void rows_print_table(FILE *out, const struct rows *rows, const struct row_style *style)
{
	struct table table = { .rows = rows, .style = style, .ratios = ratios_find(rows) };
	int *widths;

	add_headings(&table);
	for (size_t i = 0; i < rows->nr_shown; i++)
		add_row(&table, rows->shown[i]);
	widths = allocated(calloc(table.columns, sizeof(*widths)));
	for (size_t i = 0; i < table.cells.count; i++) {
		if (escaped_width(table.cells.list[i]) > widths[i % table.columns])
			widths[i % table.columns] = escaped_width(table.cells.list[i]);
	}

	print_line(out, table.cells.list, widths, table.columns);
	for (size_t i = 0; i < rows->nr_shown; i++) {
		if (rows->per_thread && (!i || rows->shown[i]->tid != rows->shown[i - 1]->tid))
			print_thread(out, rows->shown[i]);
		print_line(out, table.cells.list + (i + 1) * table.columns, widths, table.columns);
	}
	print_notes(out, &table);
	free(widths);
	words_free(&table.cells);
	ratios_free(table.ratios);
}
