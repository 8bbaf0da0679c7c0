// SPDX-License-Identifier: MIT
/* Messages, and small helpers for text. */
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <perfgate.h>

#include "util/util.h"

char **command_line;
static bool dying;

static void PRINTF(1, 0) say_list(const char *format, va_list args)
{
	fputs("perfgate: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
}

void say(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say_list(format, args);
	va_end(args);
}

#ifdef __SANITIZE_ADDRESS__
/* LeakSanitizer asks this at exit. What the callers of die() still hold is no leak. */
int __lsan_is_turned_off(void)
{
	return dying;
}
#endif

void die(const char *format, ...)
{
	va_list args;

	dying = true;
	va_start(args, format);
	say_list(format, args);
	va_end(args);
	exit(EXIT_TROUBLE);
}

void die_of_library_error(void)
{
	die("%s", perfgate_last_error());
}

void *allocated(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

char *vformatted(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		die("out of memory");
	return text;
}

char *formatted(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = vformatted(format, args);
	va_end(args);
	return text;
}

int finish_stdout(void)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write to stdout: %s", strerror(errno));
	return EXIT_SUCCESS;
}

bool equal(const char *a, const char *b)
{
	return a && b && strcmp(a, b) == 0;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) && equal(strchr(text, '\0') - strlen(suffix), suffix);
}

const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}

double milliseconds(unsigned long long nanoseconds)
{
	return (double)nanoseconds / 1e6;
}

void print_name(FILE *file, const char *name, size_t size)
{
	for (size_t i = 0; i < size && name[i]; i++)
		fputc(isprint((unsigned char)name[i]) ? name[i] : '?', file);
}

char *time_text(double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = nanoseconds;
	size_t unit = 0;

	for (; unit + 1 < ARRAY_SIZE(units) && fabs(value) >= 999.5; unit++)
		value /= 1000;
	return formatted("%.*f %s",
			 !unit || fabs(value) >= 99.95 ? 0 :
			 fabs(value) >= 9.995	       ? 1 :
							 2,
			 value, units[unit]);
}
