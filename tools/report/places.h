/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_PLACES_H
#define TOOLS_REPORT_PLACES_H

#include <time.h>

#include "report/builds.h"
#include "report/frames.h"

/* All of these last until the exit. */

/* A program or a library whose addresses are known. */
struct binary {
	char *path, *id; /* its build ID can be NULL */
	uint64_t start, size; /* the address of its first byte, and its length */
	struct timespec changed;
};

/* A line of a function. There is one for each function, outer function, path and number. */
struct source_line {
	const struct frame *function;
	const struct frame *outer; /* the one that has a symbol: itself, unless it is inlined */
	bool is_inlined;
	const char *path; /* NULL if the line is not known */
	unsigned int number;
	const struct binary *binary; /* that it was last seen in, if it has a path */
	const char *key;
};

/* An instruction that a sample was taken at, or a call that led there. */
struct place {
	const struct binary *binary; /* NULL if the address is not known */
	uint64_t address; /* as the binary's own symbols have it */
	const struct source_line **lines; /* outermost first; the others are of inlined functions */
	size_t nr_lines; /* at least one */
	size_t number; /* from 0 */
};

/* A frame as perf gives it. */
struct sighting {
	const struct frame *frame;
	struct build *build; /* NULL if it has no symbol in a file of its own */
	const char *symbol;
	uint64_t offset, address;
	bool is_return_address;
};

const struct place *place_for(const struct sighting *seen);

/* Whether the debug information says that a function which has been seen begins a region. */
bool places_have_marker(const struct frame *function);

/* Call before builds_end(). */
void places_close_files(void);

#endif
