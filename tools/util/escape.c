// SPDX-License-Identifier: MIT
/* Text that a program or a file has chosen, in a form that no terminal or reader takes for more. */
#include <locale.h>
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

char *escaped(const char *text, const char *also)
{
	static locale_t utf8;
	size_t left = strlen(text), size;
	locale_t old;
	char *result;
	FILE *out = allocated(open_memstream(&result, &size));

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	old = uselocale(utf8);
	for (size_t length; left; text += length, left -= length) {
		wchar_t c;

		length = mbrtowc(&c, text, left, &(mbstate_t){ 0 });
		if (length <= left && iswprint(c) && !changes_direction(c) && c != '\\' &&
		    !strchr(also, *text)) {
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

void print_escaped(FILE *file, const char *text, const char *also)
{
	char *safe = escaped(text, also);

	fputs(safe, file);
	free(safe);
}
