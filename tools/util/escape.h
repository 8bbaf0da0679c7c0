/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_UTIL_ESCAPE_H
#define TOOLS_UTIL_ESCAPE_H

#include <locale.h>
#include <stdio.h>

/* Makes this thread read text as UTF-8. Returns the locale to go back to, with uselocale(). */
locale_t use_utf8(void);

/* Has \xNN for each byte that is no printable UTF-8, for a backslash, and for those in also. */
char *escaped(const char *text, const char *also);
void print_escaped(FILE *file, const char *text, const char *also);

/* The same, but backslashes stay, for text that has escaped parts. */
char *printable(const char *text);

/* Two hexadecimal digits for each byte; and back, in place, which returns the number of bytes. */
char *in_hexadecimal(const char *text);
size_t from_hexadecimal(char *digits);

#endif
