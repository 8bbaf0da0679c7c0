// SPDX-License-Identifier: MIT
/* Rows for people: an indented table, with a note for each mark in it. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rows/figures.h"
#include "rows/print.h"
#include "rows/ratios.h"
#include "util/escape.h"
#include "util/table.h"
#include "util/util.h"

#define NONE "-"

struct sheet {
	struct table *table;
	const struct rows *rows;
	const struct row_style *style;
	struct ratio *ratios;
	bool has_spans, has_unfinished, has_overhead, has_scaled;
};

/* Takes the text over. Each cell ends with its mark or a space. */
static void add_cell(struct sheet *sheet, char *text, char mark)
{
	table_cell(sheet->table, "%s%c", text, mark);
	free(text);
}

static void add_column(struct sheet *sheet, const char *name)
{
	char *safe = escaped(name, ""), *heading = formatted("%s ", safe);

	table_column(sheet->table, heading, ALIGN_RIGHT, 0);
	free(heading);
	free(safe);
}

static void add_columns(struct sheet *sheet)
{
	static const char *const first[] = { "calls", "total", "self", "p50", "p99", "max" };
	static const char *const waits[] = { "running", "blocked", "preempted" };

	table_column(sheet->table, " region ", ALIGN_LEFT, 0);
	for (size_t i = 0; i < ARRAY_SIZE(first); i++)
		add_column(sheet, first[i]);
	for (size_t i = 0; sheet->style->waits && i < ARRAY_SIZE(waits); i++)
		add_column(sheet, waits[i]);
	if (sheet->has_spans)
		add_column(sheet, "suspended");
	for (size_t i = 0; i < sheet->rows->counters.count; i++)
		add_column(sheet, sheet->rows->counters.list[i]);
	for (const struct ratio *ratio = sheet->ratios; ratio->name; ratio++)
		add_column(sheet, ratio->name);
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

static char mark_if(struct sheet *sheet, bool much)
{
	sheet->has_overhead |= much;
	return much ? '!' : ' ';
}

static char overhead_mark(struct sheet *sheet, double overhead, double amount)
{
	return mark_if(sheet, is_much_overhead(overhead, amount));
}

static void add_time(struct sheet *sheet, bool known, double nanoseconds, char mark)
{
	add_cell(sheet, known ? time_text(nanoseconds) : formatted(NONE), mark);
}

static char *with_spread(const struct sheet *sheet, char *text, const struct figure *figure)
{
	return sheet->rows->runs > 1 ?
		       with_share(text, "+-", figure_spread(figure, sheet->style->per_call), "") :
		       text;
}

static void add_times(struct sheet *sheet, const struct row *row)
{
	static const enum percentile_id shown[] = { P50, P99, LONGEST };
	const struct figure *time = &row->figures[TIME];
	double divisor = row_divisor(row, sheet->style->per_call);
	/* A thread can work in spans that others end. */
	bool timed = (time->total || time->self) && divisor;
	const struct figure *blocked = &row->figures[BLOCKED];
	struct figure running = row_running_time(row);

	if (timed && time->total)
		add_cell(sheet, with_spread(sheet, time_text(time->total / divisor), time),
			 overhead_mark(sheet, time->overhead, time->total));
	else
		add_time(sheet, false, 0, ' ');
	add_time(sheet, timed, time->self / divisor,
		 overhead_mark(sheet, time->self_overhead, time->self));
	for (size_t i = 0; i < ARRAY_SIZE(shown); i++)
		add_time(sheet, !isnan(row->percentiles[shown[i]]), row->percentiles[shown[i]],
			 mark_if(sheet, percentile_has_much_overhead(row, shown[i])));
	if (!sheet->style->waits)
		return;
	add_time(sheet, timed, running.total / divisor,
		 overhead_mark(sheet, running.overhead, running.total));
	add_time(sheet, divisor, blocked->total / divisor,
		 overhead_mark(sheet, blocked->overhead, blocked->total));
	add_time(sheet, divisor, row->figures[PREEMPTED].total / divisor, ' ');
}

static void add_counter(struct sheet *sheet, const struct row *row, size_t index)
{
	const struct figure *figure = &row->figures[FIRST_COUNTER + index];
	double divisor = row_divisor(row, sheet->style->per_call);
	char *text;

	if (!divisor || !figure->running) {
		add_cell(sheet, formatted(divisor ? "<not counted>" : NONE), ' ');
		return;
	}
	text = (counter_is_clock(sheet->rows->counters.list[index]) ? time_text : count_text)(
		figure->total / divisor);
	text = with_spread(sheet, text, figure);
	if (figure->running < 1)
		text = with_share(text, "(", figure->running, ")");
	sheet->has_scaled |= figure->running < 1;
	add_cell(sheet, text, overhead_mark(sheet, figure->overhead, figure->total));
}

static void add_row(struct sheet *sheet, const struct row *row)
{
	const struct figure *calls = &row->figures[CALLS];
	char *name = escaped(row->name, "");
	char *count = count_text(calls->total);
	double spread = figure_spread(calls, false);

	table_cell(sheet->table, " %*s%s ", 2 * (int)(row->level + sheet->rows->per_thread), "",
		   name);
	free(name);
	add_cell(sheet, spread ? with_share(count, "+-", spread, "") : count,
		 row->part.sums.unfinished ? '*' : ' ');
	sheet->has_unfinished |= row->part.sums.unfinished;
	add_times(sheet, row);
	if (sheet->has_spans)
		add_time(sheet, row->has_spans && row_divisor(row, sheet->style->per_call) > 0,
			 row->figures[SUSPENDED].total / row_divisor(row, sheet->style->per_call),
			 ' ');
	for (size_t i = 0; i < sheet->rows->counters.count; i++)
		add_counter(sheet, row, i);
	for (const struct ratio *ratio = sheet->ratios; ratio->name; ratio++) {
		double value = ratio_of(ratio, row);

		add_cell(sheet, isnan(value) ? formatted(NONE) : formatted("%.2f", value), ' ');
	}
}

static void add_thread(struct sheet *sheet, const struct row *row)
{
	char *comm = escaped(row->comm, "");

	if (row->tid)
		table_caption(sheet->table, " %s-%u", comm, row->tid);
	else
		table_caption(sheet->table,
			      sheet->rows->is_crowded ? " (further threads)" : " (followers)");
	free(comm);
}

static void print_notes(FILE *out, const struct sheet *sheet)
{
	if (sheet->has_unfinished)
		fputs(" * includes unfinished calls, which count for their time so far and are in no percentile\n",
		      out);
	if (sheet->has_overhead)
		fputs(" ! over a tenth of this is the cost of entering and leaving regions, which is not subtracted\n",
		      out);
	if (sheet->has_scaled)
		fprintf(out, " (N%%) the counter ran for that share of the region, and is %s\n",
			sheet->rows->unscaled ? "not scaled" : "scaled up");
}

void rows_print_table(FILE *out, const struct rows *rows, const struct row_style *style)
{
	struct sheet sheet = { table_new(" "), rows, style, .ratios = ratios_find(rows) };

	for (size_t i = 0; i < rows->nr_shown; i++)
		sheet.has_spans |= rows->shown[i]->has_spans;
	add_columns(&sheet);
	for (size_t i = 0; i < rows->nr_shown; i++) {
		if (rows->per_thread && (!i || rows->shown[i]->tid != rows->shown[i - 1]->tid))
			add_thread(&sheet, rows->shown[i]);
		add_row(&sheet, rows->shown[i]);
	}
	table_print_and_free(sheet.table, out);
	print_notes(out, &sheet);
	ratios_free(sheet.ratios);
}
