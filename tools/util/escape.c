// SPDX-License-Identifier: MIT
/* Text that a program or a file has chosen, in a form that no terminal or reader takes for more. */
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "util/escape.h"
#include "util/util.h"

/* These are printable, but reorder what follows them. */
static bool changes_direction(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

locale_t use_utf8(void)
{
	static locale_t utf8;

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return uselocale(utf8);
}

static char *escape(const char *text, const char *also, bool backslashes)
{
	size_t left = strlen(text), size;
	locale_t old = use_utf8();
	char *result;
	FILE *out = allocated(open_memstream(&result, &size));

	for (size_t length; left; text += length, left -= length) {
		wchar_t c;

		length = mbrtowc(&c, text, left, &(mbstate_t){ 0 });
		if (length <= left && iswprint(c) && !changes_direction(c) &&
		    (c != '\\' || !backslashes) && !strchr(also, *text)) {
			fwrite(text, 1, length, out);
		} else {
			fprintf(out, "\\x%02x", (unsigned char)*text);
			length = 1;
		}
	}
	uselocale(old);
	if (fclose(out))
		die("out of memory");
	return result;
}

char *escaped(const char *text, const char *also)
{
	return escape(text, also, true);
}

char *printable(const char *text)
{
	return escape(text, "", false);
}

void print_escaped(FILE *file, const char *text, const char *also)
{
	char *safe = escaped(text, also);

	fputs(safe, file);
	free(safe);
}

char *in_hexadecimal(const char *text)
{
	size_t length = strlen(text);
	char *digits = allocated(calloc(2 * length + 1, 1));

	for (size_t i = 0; i < length; i++)
		snprintf(digits + 2 * i, sizeof("ff"), "%02x", (unsigned char)text[i]);
	return digits;
}

size_t from_hexadecimal(char *digits)
{
	size_t size = strlen(digits) / 2;

	for (size_t i = 0; i < size; i++)
		digits[i] =
			(char)strtoul((char[]){ digits[2 * i], digits[2 * i + 1], 0 }, NULL, 16);
	digits[size] = '\0';
	return size;
}
