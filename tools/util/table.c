// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <string.h>

#include <libsmartcols/libsmartcols.h>

#include "util/containers.h"
#include "util/escape.h"
#include "util/table.h"

struct caption {
	size_t before; /* the number of a printed line */
	char *text;
};

struct table {
	struct libscols_table *cells;
	struct libscols_line *line; /* NULL between two lines */
	size_t column;
	struct caption *captions;
};

static void check(int error)
{
	if (error)
		die("cannot lay out a table: %s", strerror(-error));
}

struct table *table_new(const char *gap)
{
	struct table *table = allocated(calloc(1, sizeof(*table)));

	table->cells = allocated(scols_new_table());
	check(scols_table_set_column_separator(table->cells, gap));
	scols_table_set_termforce(table->cells, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(table->cells, true);
	scols_table_enable_noheadings(table->cells, true);
	return table;
}

void table_column(struct table *table, const char *heading, enum alignment alignment,
		  unsigned int min_width)
{
	allocated(scols_table_new_column(table->cells, heading ?: "", min_width,
					 alignment == ALIGN_RIGHT ? SCOLS_FL_RIGHT : 0));
	if (heading)
		scols_table_enable_noheadings(table->cells, false);
}

void table_end_line(struct table *table)
{
	table->line = NULL;
	table->column = 0;
}

void table_cell(struct table *table, const char *format, ...)
{
	va_list args;

	if (!table->line)
		table->line = allocated(scols_table_new_line(table->cells, NULL));
	va_start(args, format);
	check(scols_line_refer_data(table->line, table->column++, vformatted(format, args)));
	va_end(args);
	if (table->column == scols_table_get_ncols(table->cells))
		table_end_line(table);
}

void table_caption(struct table *table, const char *format, ...)
{
	struct caption caption = { .before = scols_table_get_nlines(table->cells) +
					     !scols_table_is_noheadings(table->cells) };
	va_list args;

	va_start(args, format);
	caption.text = vformatted(format, args);
	va_end(args);
	arrput(table->captions, caption);
}

/* The library goes by the locale for the width of a character. */
static char *laid_out(struct libscols_table *cells)
{
	locale_t old = use_utf8();
	size_t size;
	char *text;
	FILE *out = allocated(open_memstream(&text, &size));

	scols_table_set_stream(cells, out);
	check(scols_print_table(cells));
	uselocale(old);
	if (fclose(out))
		die("out of memory");
	return text;
}

void table_print_and_free(struct table *table, FILE *out)
{
	char *text = laid_out(table->cells), *rest = text;
	size_t next = 0;

	for (size_t number = 0; *rest || next < arrlenu(table->captions); number++) {
		size_t length = strcspn(rest, "\n"), kept = length;

		for (; next < arrlenu(table->captions) && table->captions[next].before <= number;
		     next++) {
			fprintf(out, "%s\n", table->captions[next].text);
			free(table->captions[next].text);
		}
		while (kept && rest[kept - 1] == ' ')
			kept--;
		if (*rest)
			fprintf(out, "%.*s\n", (int)kept, rest);
		rest += length + !!rest[length];
	}
	free(text);
	arrfree(table->captions);
	scols_unref_table(table->cells);
	free(table);
}
