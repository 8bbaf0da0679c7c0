// SPDX-License-Identifier: MIT
/*
 * PyTorch's emit_nvtx() names a range in getNvtxStr(), with each field optional:
 *
 *   aten::mm, seq = 7, op_id = 42, sizes = [[2, 3], [3, 4]], input_op_ids = [(40,0), (41,0)]
 *
 * The sizes are there only on request and are the same for like calls, so they stay.
 */
#include <stdio.h>
#include <string.h>

#include "pytorch.h"

#define SIZES ", sizes = ["
#define INPUTS ", input_op_ids = ["

static const char *after(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

static const char *skip_numbers(const char *text)
{
	/* The first is from PyTorch 1.0. */
	static const char *const fields[] = { ", stashed seq=", ", seq = ", ", op_id = " };

	for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
		const char *number = after(text, fields[i]);
		size_t digits = number ? strspn(number, "0123456789") : 0;

		if (digits)
			text = number + digits;
	}
	return text;
}

char *pytorch_without_ids(const char *name)
{
	for (const char *comma = strchr(name, ','); comma; comma = strchr(comma + 1, ',')) {
		const char *sizes = skip_numbers(comma), *end = sizes;
		char *copy;

		if (after(sizes, SIZES))
			end = strstr(sizes, INPUTS) ?: strchr(sizes, '\0');
		if (*end ? !after(end, INPUTS) : sizes == comma)
			continue;
		if (asprintf(&copy, "%.*s%.*s", (int)(comma - name), name, (int)(end - sizes),
			     sizes) < 0)
			return NULL;
		return copy;
	}
	return NULL;
}
