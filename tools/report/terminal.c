// SPDX-License-Identifier: MIT
/* What a report does for a terminal alone: colour, by the convention of NO_COLOR, and progress. */
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "report/terminal.h"
#include "util/escape.h"
#include "util/util.h"

#define QUIET_MS 1000
#define REFRESH_MS 200
#define BACKSLASH "\\x5c"
#define NEEDS_QUOTES " \t\n\"'\\$`&|;<>(){}*?[]#~!"
#define ERASE_LINE "\033[K"

static struct progress {
	bool is_wanted, is_shown;
	uint64_t count, total, next_ms;
} progress;

static bool takes_codes(int fd)
{
	return isatty(fd) && !equal(getenv("TERM") ?: "", "dumb");
}

const char *colour(enum colour wanted)
{
	static const char *const codes[] = { [PLAIN] = "\033[0m",
					     [HEADING] = "\033[1m",
					     [REGION] = "\033[36m",
					     [DETAIL] = "\033[2m",
					     [NOTABLE] = "\033[33m" };
	static int is_on = -1;

	if (is_on < 0)
		is_on = takes_codes(STDOUT_FILENO) && !*(getenv("NO_COLOR") ?: "");
	return is_on ? codes[wanted] : "";
}

char *excerpt(const char *text, size_t most_bytes)
{
	size_t length = strnlen(text, most_bytes);
	char *start, *safe;

	/* Not within a character of UTF-8. */
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	start = formatted("%.*s%s", (int)length, text, text[length] ? "..." : "");
	safe = escaped(start, "");
	for (char *at = safe; (at = strstr(at, BACKSLASH)); at++)
		memmove(at + 1, at + strlen(BACKSLASH), strlen(at + strlen(BACKSLASH)) + 1);
	free(start);
	return safe;
}

void put_shell_word(FILE *out, const char *word)
{
	if (*word && !strpbrk(word, NEEDS_QUOTES)) {
		fputs(word, out);
		return;
	}
	fputc('\'', out);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", out);
		fputc(*word, out);
	}
	fputc('\'', out);
}

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

void progress_begin(uint64_t total)
{
	progress = (struct progress){ takes_codes(STDERR_FILENO), .total = total,
				      .next_ms = now_ms() + QUIET_MS };
}

/* The cursor goes back, so that an error takes the line's place. */
void progress_step(void)
{
	progress.count++;
	if (!progress.is_wanted || now_ms() < progress.next_ms)
		return;
	progress.next_ms = now_ms() + REFRESH_MS;
	progress.is_shown = true;
	if (progress.count <= progress.total)
		fprintf(stderr, "perfgate: reading samples: %.0f%%" ERASE_LINE "\r",
			100 * (double)progress.count / (double)progress.total);
	else
		fprintf(stderr, "perfgate: reading samples: %llu" ERASE_LINE "\r",
			(unsigned long long)progress.count);
}

void progress_end(void)
{
	if (progress.is_shown)
		fputs(ERASE_LINE, stderr);
}
