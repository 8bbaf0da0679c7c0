/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_FRAMES_H
#define TOOLS_REPORT_FRAMES_H

#include <stddef.h>

enum frame_kind {
	FRAME_USER,
	FRAME_KERNEL,
	FRAME_REGION,
	FRAME_EVENT,
};

/* One step of a stack. There is one for each kind, name and file, and it lasts until the exit. */
struct frame {
	enum frame_kind kind;
	const char *name; /* see frames_use_shown_names() */
	const char *signature; /* the name that it was made with */
	const char *file; /* without its folder; empty unless it is a function */
	const char *key; /* FILE/SIGNATURE */
	size_t number; /* from 0 */
};

const struct frame *frame_for(enum frame_kind kind, const char *name, const char *file);
const struct frame *frame_numbered(size_t number);
size_t frames_count(void);

/* A line for each function, which begins with k or u for its mode. The caller frees it. */
char *frames_text(const struct frame *const *list, size_t count);

/*
 * While samples are read, a function's name is its signature. Only then is it known which are
 * overloaded, and each name becomes that of function_shown().
 */
void frames_use_signatures(void);
void frames_use_shown_names(void);

#endif
