// SPDX-License-Identifier: MIT
/*
 * Studies a text file in two phases, and asks for only the second to be profiled. `perf record`
 * shows both; `perfgate record` shows phase2_compare_lines alone.
 *
 * Usage: phases [FILE]
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <perfgate/region.h>

#define DEFAULT_FILE "/usr/share/common-licenses/GPL-3"
#define MAX_BYTES (1 << 20)
#define MAX_LINES 20000
#define MIN_WIDTH 40
#define MAX_WIDTH 200
#define BYTES_BACK 640
#define LINES_BACK 32

/* So that each phase keeps its name in a profile. */
#define PHASE __attribute__((noinline))

struct line {
	const char *text;
	int width;
};

struct pair {
	const struct line *first, *second;
	int edits;
};

static char text[MAX_BYTES];
static struct line lines[MAX_LINES];

static int min(int a, int b)
{
	return a < b ? a : b;
}

/* The longest passage that repeats a recent one, as a compressor would look for it. */
PHASE int phase1_find_repeats(int size)
{
	int longest = 0;

	for (int here = 1; here < size; here++) {
		for (int there = here - min(here, BYTES_BACK); there < here; there++) {
			int length = 0;

			while (here + length < size && length < MAX_WIDTH &&
			       text[there + length] == text[here + length])
				length++;
			if (length > longest)
				longest = length;
		}
	}
	return longest;
}

static inline __attribute__((always_inline)) int edit_distance(const struct line *a,
							       const struct line *b)
{
	int row[MAX_WIDTH + 1] = { 0 };

	for (int j = 0; j <= b->width; j++)
		row[j] = j;
	for (int i = 0; i < a->width; i++) {
		int diagonal = row[0]++;

		for (int j = 0; j < b->width; j++) {
			int replace = diagonal + (a->text[i] != b->text[j]);

			diagonal = row[j + 1];
			row[j + 1] = min(replace, min(row[j], row[j + 1]) + 1);
		}
	}
	return row[b->width];
}

/* The two nearby lines that are the fewest edits apart. */
PHASE struct pair phase2_compare_lines(int count)
{
	struct pair best = { .edits = MAX_WIDTH + 1 };

	for (int here = 1; here < count; here++) {
		for (int there = here - min(here, LINES_BACK); there < here; there++) {
			int edits = edit_distance(&lines[there], &lines[here]);

			if (edits < best.edits)
				best = (struct pair){ &lines[there], &lines[here], edits };
		}
	}
	return best;
}

static int read_text(const char *path)
{
	FILE *file = fopen(path, "r");
	size_t size;

	if (!file)
		err(EXIT_FAILURE, "cannot open %s", path);
	size = fread(text, 1, sizeof(text), file);
	if (ferror(file))
		err(EXIT_FAILURE, "cannot read %s", path);
	fclose(file);
	return size;
}

static int find_long_lines(int size)
{
	int count = 0, start = 0;

	for (int end = 0; end <= size && count < MAX_LINES; end++) {
		if (end < size && text[end] != '\n')
			continue;
		if (end - start >= MIN_WIDTH)
			lines[count++] = (struct line){ text + start, min(end - start, MAX_WIDTH) };
		start = end + 1;
	}
	return count;
}

int main(int argc, char **argv)
{
	const char *path = argc > 1 ? argv[1] : DEFAULT_FILE;
	int size = read_text(path);
	int count = find_long_lines(size);
	struct pair closest;

	printf("%s: read %d bytes\n", path, size);
	printf("phase 1: the longest repeat has %d bytes\n", phase1_find_repeats(size));

	perfgate_region_open();
	closest = phase2_compare_lines(count);
	perfgate_region_close();

	if (!closest.first) {
		puts("phase 2: there are no two long lines to compare");
		return 0;
	}
	printf("phase 2: the closest lines are %d edits apart\n  %.*s\n  %.*s\n", closest.edits,
	       closest.first->width, closest.first->text, closest.second->width,
	       closest.second->text);
	return 0;
}
