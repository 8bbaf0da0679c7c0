// SPDX-License-Identifier: MIT
/* A comparison as one page, which needs no other file and no network. */
#include <math.h>
#include <string.h>

#include "diff/flame.h"
#include "diff/functions.h"
#include "diff/page.h"
#include "diff/phrases.h"
#include "diff/print.h"
#include "util/escape.h"

#define MOST_LINES 1000
#define MOST_CAUSES 100

/* The path is from the top of the source, where the compiler runs. */
#define EMBED(name, path) \
	asm(".pushsection .rodata; " #name ": .incbin \"" path "\"; .byte 0; .popsection")

EMBED(comparison_style, "tools/diff/page/comparison.css");
EMBED(comparison_script, "tools/diff/page/flame.js");

/* The markup is ours, and the text may be the user's. */
static void print_printable(const char *before, const char *text, const char *after)
{
	fputs(before, stdout);
	for (const char *c = text; *c; c++)
		printf(strchr("&<>\"", *c) ? "&#%d;" : "%c", *c);
	fputs(after, stdout);
}

static void print_text(const char *before, const char *text, const char *after)
{
	char *printable = escaped(text, "");

	print_printable(before, printable, after);
	free(printable);
}

static void print_path(const struct region *region)
{
	for (size_t i = 0; i < region->path->count; i++)
		print_text(i ? " &gt; <code>" : "<code>", region->path->list[i], "</code>");
}

static void print_head(const struct comparison *comparison)
{
	static const char *const classes[] = { "pass", "regression", "unknown" };
	char *verdict = phrase_verdict(comparison, "'");

	printf("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	       "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	       "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	       "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
	       "<title>perfgate comparison</title>\n<link rel=\"icon\" href=\"data:,\">\n"
	       "<style>\n%s</style>\n</head>\n<body>\n<p class=\"brand\">perfgate comparison</p>\n"
	       "<h1 class=\"%s\">",
	       comparison_style, verdict ? classes[comparison->outcome.status] : "plain");
	print_printable("", verdict ?: "Changes by region", "</h1>\n");
	for (int age = 0; age < NR_AGES; age++) {
		size_t runs = arrlenu(comparison->sides[age].runs);

		printf("<p class=\"faint\">%s, %zu run%s: ", age_name(age), runs, plural(runs));
		print_text("<code>", comparison->sides[age].path, "</code></p>\n");
	}
	free(verdict);
}

static void print_remarks(const struct outcome *outcome, bool obstacles)
{
	size_t count = 0;

	for_each(remark, outcome->remarks) {
		if (!remark->obstacle == obstacles)
			continue;
		if (!count++)
			printf("<section id=\"%s\">\n<h2>%s</h2>\n",
			       obstacles ? "obstacles" : "notes",
			       obstacles ? "Obstacles" : "Notes");
		print_text("<p><code>", remark->id, "</code> ");
		print_text("", remark->message, "</p>\n");
	}
	fputs(count ? "</section>\n" : "", stdout);
}

/* The limit is a quarter of the way from the middle, which is no change, to the right end. */
static double place_of(double change, double limit)
{
	return fmin(fmax(50 + 12.5 * change / fmax(limit, 0.01), 0), 100);
}

static void print_interval(const struct comparison *comparison, const struct change *change)
{
	double limit = comparison->limit, low = place_of(change->low, limit);

	fputs("<td>", stdout);
	if (change->judgement)
		printf("<div class=\"interval\" style=\"--limit: %.1f%%; --low: %.1f%%; --width: %.1f%%\"></div>",
		       place_of(limit, limit), fmin(low, 98), place_of(change->high, limit) - low);
	fputs("</td>", stdout);
}

static void print_cells(const struct comparison *comparison, const struct metric *metric,
			const struct region *region)
{
	struct words cells = phrase_cells(comparison, metric, region);

	for (size_t i = 0; i < cells.count; i++) {
		if (!column_is_shown(comparison, i))
			continue;
		print_text(region ? "<td>" : "<th>", cells.list[i], region ? "</td>" : "</th>");
		if (i == COLUMN_INTERVAL && region)
			print_interval(comparison, change_of(&comparison->outcome, region, metric));
		else if (i == COLUMN_INTERVAL)
			fputs("<th></th>", stdout);
	}
	puts("</tr>");
	words_free(&cells);
}

static void print_table(const struct comparison *comparison, const struct metric *metric)
{
	static const char *const classes[] = {
		[UNCOMPARED] = "",   [WITHIN] = "within", [NOISE] = "noise",
		[HIGHER] = "higher", [LOWER] = "lower",	  [INHERITED] = "inherited"
	};
	const struct region **lines = table_lines(comparison, metric, MOST_LINES);
	size_t left_out = arrlenu(comparison->outcome.regions) - arrlenu(lines);

	print_text("<section class=\"metric\">\n<h2>", metric->name,
		   phrase_basis(comparison, metric));
	fputs("</h2>\n<div class=\"scroll\"><table>\n<tr><th>region</th>", stdout);
	print_cells(comparison, metric, NULL);
	for_each(line, lines) {
		printf("<tr class=\"%s\"><td style=\"--level: %zu\">",
		       classes[change_of(&comparison->outcome, *line, metric)->judgement],
		       left_out ? 0 : (*line)->path->count - 1);
		if (left_out)
			print_path(*line);
		else
			print_text("<code>", region_name(*line), "</code>");
		fputs("</td>", stdout);
		print_cells(comparison, metric, *line);
	}
	puts("</table></div>");
	if (left_out)
		printf("<p class=\"faint\">The text and the JSON have %zu more.</p>\n", left_out);
	puts("</section>");
	arrfree(lines);
}

static void print_tables(const struct comparison *comparison, bool judged)
{
	for_each(metric, comparison->outcome.metrics) {
		if ((metric->role != SHOWN) == judged && metric_has_table(comparison, metric))
			print_table(comparison, metric);
	}
}

static void print_causes(const struct region *region)
{
	fputs("<section class=\"causes\">\n<h2>What changed in ", stdout);
	print_path(region);
	puts("</h2>");
	for_each(cause, region->causes) {
		char *difference = phrase_difference(cause), *line = phrase_line(cause);

		print_text("<p><b>", difference, "</b> ");
		print_text("", cause->name ? cause->metric : cause->kind, "");
		if (cause->name)
			print_text(" in <code>", cause->name, "</code>");
		if (line)
			print_text(", most at <code>", line, "</code>");
		printf("%s</p>\n", phrase_caveat(cause));
		free(difference);
		free(line);
	}
	puts("</section>");
}

static void print_frame(const struct flame_node *node, const char *event)
{
	char *old = phrase_amount(node->amounts[OLD], event);
	char *new = phrase_amount(node->amounts[NEW], event);

	printf("<button class=\"%s\" data-depth=\"%zu\" data-old=\"%g\" data-new=\"%g\" ",
	       node->is_region ? "region" : "function", node->depth, node->amounts[OLD],
	       node->amounts[NEW]);
	printf("data-amounts=\"%s to %s\">", old, new);
	print_text("", node->name, "</button>\n");
	free(old);
	free(new);
}

static void print_flame(const struct comparison *comparison)
{
	const char *event = functions_event(comparison);
	struct flame_node *nodes = event ? flame_of(comparison, event) : NULL;

	if (!nodes) {
		puts("<p class=\"faint\">There are no samples for a flame graph. For one, compare profiles of <code>perfgate record -g</code>.</p>");
		return;
	}
	print_text("<section>\n<h2>Flame graph of ", event, " per run</h2>\n");
	puts("<p class=\"bar\"><label>Widths of <select id=\"widths\"><option value=\"new\">the new build</option>\n"
	     "<option value=\"old\">the old build</option></select></label>\n"
	     "<button id=\"reset\">Zoom out</button>\n"
	     "<span class=\"key more\">more in the new</span> <span class=\"key less\">less</span></p>\n"
	     "<noscript><p>The flame graph needs JavaScript.</p></noscript>\n<div id=\"flame\" hidden>");
	for_each(node, nodes)
		print_frame(node, event);
	printf("</div>\n<p id=\"frame\" aria-live=\"polite\">Click a frame to zoom.</p>\n</section>\n"
	       "<script>\n%s</script>\n",
	       comparison_script);
	flame_free(nodes);
}

void print_diff_as_page(const struct comparison *comparison)
{
	size_t explained = 0;

	print_head(comparison);
	print_remarks(&comparison->outcome, true);
	print_tables(comparison, true);
	for_each(region, comparison->outcome.regions) {
		if (region->causes && explained++ < MOST_CAUSES)
			print_causes(region);
	}
	print_flame(comparison);
	print_tables(comparison, false);
	print_remarks(&comparison->outcome, false);
	puts("</body>\n</html>");
}
