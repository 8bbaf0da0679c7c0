/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_UTIL_H
#define TOOLS_UTIL_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(string, first) __attribute__((format(printf, string, first)))

/* The last three are those of env(1) and timeout(1), which also pass on a command's status. */
#define EXIT_REGRESSION 1
#define EXIT_NO_VERDICT 2
#define EXIT_NO_REGION 3
#define EXIT_TROUBLE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* In place of an exit status: main() prints the help. */
#define STATUS_WANTS_HELP (-1)

/* As main() was given it. */
extern char **command_line;

/* A line on stderr, after the command's name. */
void say(const char *format, ...) PRINTF(1, 2);
_Noreturn void die(const char *format, ...) PRINTF(1, 2);
_Noreturn void die_of_library_error(void);

/* Returns what an allocator returned, unless that is NULL. */
void *allocated(void *memory);

/* The caller frees the text. */
char *formatted(const char *format, ...) PRINTF(1, 2);
char *vformatted(const char *format, va_list args) PRINTF(1, 0);

/* Returns the exit status of a command whose result is on stdout. */
int finish_stdout(void);

bool equal(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
const char *plural(unsigned long long count);
double milliseconds(unsigned long long nanoseconds);

/* With three digits and a unit, as 12.3 ms. The caller frees it. */
char *time_text(double nanoseconds);

/* Prints a name that another user may have chosen, so without its control characters. */
void print_name(FILE *file, const char *name, size_t size);

#endif
