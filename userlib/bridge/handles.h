/* SPDX-License-Identifier: MIT */
#ifndef BRIDGE_HANDLES_H
#define BRIDGE_HANDLES_H

#include <stddef.h>

/* The handles of one type that a family gives out: one for each text, for the life of the process. */
struct handles {
	size_t size;
	void (*fill)(void *handle, const char *text); /* a zeroed one; the text lasts as well */
};

/* NULL for no text, and if there is no memory. */
void *handle_for(const struct handles *type, const char *text);

/* NULL unless handle_for() has made it. */
void *handle_find(const struct handles *type, const char *text);

/* The same as handle_for(), for a handle that is only the text. */
const char *handle_text(const char *text);

#endif
