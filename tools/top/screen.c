// SPDX-License-Identifier: MIT
/* Draws top's screen, and acts on its keys. */
#include <curses.h>
#include <langinfo.h>
#include <sys/param.h>
#include <wchar.h>

#include "top/output.h"
#include "top/screen.h"
#include "util/containers.h"
#include "util/escape.h"

#define CELL_WIDTH 10
#define LEAST_NAME_WIDTH 16
#define MOST_NAME_WIDTH 100
#define OUTPUT_LINES 3
#define KEYS "q quit  p pause  < > sort  r reverse  Enter fold  - + fold all  o output"

/* What the terminal's encoding lacks is escaped too. */
static char *safe_text(const char *text)
{
	char high[0x80 + 1] = "";

	for (int i = 0; i < 0x80 && !equal(nl_langinfo(CODESET), "UTF-8"); i++)
		high[i] = (char)(0x80 + i);
	return escaped(text, high);
}

/* The bytes of it that fit in so many columns. */
static int bytes_within(const char *text, int width)
{
	const char *at = text;
	wchar_t c;

	while (*at) {
		size_t length = mbrtowc(&c, at, MB_CUR_MAX, &(mbstate_t){ 0 });

		if (length > MB_CUR_MAX || wcwidth(c) > width)
			break;
		width -= MAX(wcwidth(c), 0);
		at += length;
	}
	return (int)(at - text);
}

/* Any text. One that is cut ends in a tilde. */
static void put(int y, int x, int width, const char *text)
{
	char *safe = safe_text(text);
	bool fits = !safe[bytes_within(safe, width)];

	if (width > 0 && move(y, x) == OK) {
		addnstr(safe, bytes_within(safe, width - !fits));
		addstr(fits ? "" : "~");
	}
	free(safe);
}

/* A narrow window loses the last columns. */
static int cells_that_fit(const struct tree *tree)
{
	return MIN((int)tree->nr_columns - 1, MAX(COLS - LEAST_NAME_WIDTH, 0) / CELL_WIDTH);
}

/* The last heading is the longest, and with the mark of the order takes more than a cell. */
static int cell_end(int column)
{
	return column * CELL_WIDTH + (column == TOP_SUSPENDED ? 3 : 0);
}

static int name_width(const struct tree *tree)
{
	return MIN(COLS - cell_end(cells_that_fit(tree)), MOST_NAME_WIDTH);
}

/* Takes the text over. */
static void put_cell(const struct tree *tree, int y, int column, char *text)
{
	int length = (int)strlen(text);

	put(y, name_width(tree) + cell_end(column) - length, length, text);
	free(text);
}

static void draw_headings(const struct tree *tree, int y)
{
	for (int column = 0; column <= cells_that_fit(tree); column++) {
		const char *mark = tree->is_reversed ? "^ " : "v ";
		char *text = formatted("%s%s ", column == (int)tree->order ? mark : "",
				       top_columns[column].heading);

		if (column) {
			put_cell(tree, y, column, text);
			continue;
		}
		put(y, 2, name_width(tree) - 2, text);
		free(text);
	}
	mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
}

static void draw_row(const struct tree *tree, int y, const struct row *row)
{
	int indent = MIN(2 * (int)row->level, name_width(tree) / 2);

	if (row->inner)
		put(y, indent, 1, tree_is_folded(tree, row) ? "+" : "-");
	put(y, indent + 2, name_width(tree) - indent - 2, row->name);
	for (int column = 1; column <= cells_that_fit(tree); column++)
		put_cell(tree, y, column, tree_cell(tree, row, column));
}

/* A row that has been folded away passes the selection outwards. */
static size_t selected_line(const struct screen *screen)
{
	for (const struct row *row = screen->selected; row; row = row->outer) {
		for_each(line, screen->tree.lines) {
			if (*line == row)
				return line - screen->tree.lines;
		}
	}
	return 0;
}

static void draw_tree(struct screen *screen, int top, int height)
{
	const struct tree *tree = &screen->tree;
	size_t count = arrlenu(tree->lines), selected = selected_line(screen);
	size_t page = MAX(height - 1, 1), first = screen->first_line;

	first = MIN(MIN(first, selected), count - MIN(count, page));
	first = selected >= first + page ? selected + 1 - page : first;
	screen->first_line = first;
	screen->page = page;
	draw_headings(tree, top);
	if (!count)
		put(top + 1, 2, COLS - 2, "No region has run yet.");
	for (size_t i = first; i < MIN(count, first + page); i++) {
		int y = top + 1 + (int)(i - first);

		draw_row(tree, y, tree->lines[i]);
		if (i == selected)
			mvchgat(y, 0, -1, A_BOLD | A_UNDERLINE, 0, NULL);
	}
}

/* Above the last line. Returns how many lines it took. */
static int draw_output(int most, bool always)
{
	struct words tail = held_output_tail(MAX(most, 0));
	int count = (int)tail.count, top = always ? 1 : LINES - 2 - count;

	if (!count && !always)
		return 0;
	put(top, 2, COLS - 2, "output");
	mvchgat(top, 0, -1, A_REVERSE, 0, NULL);
	for (int i = 0; i < count; i++)
		put(top + 1 + i, 0, COLS, tail.list[i]);
	words_free(&tail);
	return count + 1;
}

static void draw_title(const struct screen *screen)
{
	size_t count = arrlenu(screen->tree.lines);
	char *state = formatted("  %s%zu row%s in %.1f s", screen->is_paused ? "PAUSED  " : "",
				count, plural(count), screen->tree.interval_ns / 1e9);
	int width = screen->tree.interval_ns || screen->is_paused ? (int)strlen(state) : 0;

	width = MIN(width, COLS);
	put(0, 0, COLS - width, screen->title);
	put(0, COLS - width, width, state);
	free(state);
}

void screen_draw(struct screen *screen)
{
	tree_arrange(&screen->tree);
	erase();
	draw_title(screen);
	if (screen->shows_output)
		draw_output(LINES - 3, true);
	else
		draw_tree(screen, 1, LINES - 2 - draw_output(MIN(OUTPUT_LINES, LINES / 8), false));
	if (LINES > 3)
		put(LINES - 1, 0, COLS, screen->notice ?: KEYS);
	refresh();
}

static void move_by(struct screen *screen, ptrdiff_t lines)
{
	ptrdiff_t line = (ptrdiff_t)selected_line(screen) + lines;

	line = MIN(line, arrlen(screen->tree.lines) - 1);
	screen->selected = line > 0 ? screen->tree.lines[line] : NULL;
}

static void fold_all(struct tree *tree, struct row **siblings, bool folds)
{
	for_each(row, siblings) {
		tree_fold(tree, *row, folds);
		fold_all(tree, (*row)->inner, folds);
	}
}

static void fold_selected(struct screen *screen, int key)
{
	struct tree *tree = &screen->tree;
	const struct row *row = tree->lines ? tree->lines[selected_line(screen)] : NULL;

	if (!row)
		return;
	if (key == KEY_LEFT && row->outer && (!row->inner || tree_is_folded(tree, row)))
		screen->selected = row->outer;
	else
		tree_fold(tree, row,
			  key == KEY_LEFT || (key != KEY_RIGHT && !tree_is_folded(tree, row)));
}

static void take_key(struct screen *screen, int key)
{
	struct tree *tree = &screen->tree;

	switch (key) {
	case 'p':
	case ' ':
		screen->is_paused = !screen->is_paused;
		break;
	case '<':
	case '>':
		tree->order =
			(tree->order + tree->nr_columns + (key == '<' ? -1 : 1)) % tree->nr_columns;
		break;
	case 'r':
		tree->is_reversed = !tree->is_reversed;
		break;
	case 'o':
		screen->shows_output = !screen->shows_output;
		break;
	case '-':
	case '+':
		fold_all(tree, tree->rows->outermost, key == '-');
		break;
	case '\n':
	case KEY_ENTER:
	case KEY_LEFT:
	case KEY_RIGHT:
		fold_selected(screen, key);
		break;
	case 'k':
	case KEY_UP:
		move_by(screen, -1);
		break;
	case 'j':
	case KEY_DOWN:
		move_by(screen, 1);
		break;
	case KEY_PPAGE:
	case KEY_NPAGE:
		move_by(screen, (key == KEY_PPAGE ? -1 : 1) * (ptrdiff_t)screen->page);
		break;
	case KEY_HOME:
	case KEY_END:
		move_by(screen, (key == KEY_HOME ? -1 : 1) * arrlen(tree->lines));
		break;
	case 'L' & 0x1f:
		clearok(curscr, true);
		break;
	default:
		break;
	}
}

bool screen_take_keys(struct screen *screen)
{
	for (int key; (key = getch()) != ERR;) {
		if (key == 'q')
			return true;
		take_key(screen, key);
		tree_arrange(&screen->tree);
	}
	return false;
}
