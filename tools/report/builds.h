/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_REPORT_BUILDS_H
#define TOOLS_REPORT_BUILDS_H

#include <stdint.h>

#include "report/features.h"
#include "symbol/elf_file.h"

/* A program, a library or the kernel, as a profile had it. */
struct build;

/* The samples that have no function's name because their builds have been replaced. */
struct changed_builds {
	uint64_t samples;
	char *path; /* of the build with the most; NULL if there is none */
};

void builds_begin(const struct features *features);

/* Takes a line of perf script --show-mmap-events. */
void builds_note_mapping(const char *line);

/* NULL if no such file was mapped. */
struct build *builds_find(const char *path);
struct build *builds_kernel(void);

/* Returns whether the frame has a name that is the build's own. The build may be NULL. */
bool build_note_frame(struct build *build, bool named, bool is_innermost);

const char *build_path(const struct build *build);

/* Finds the very file that was recorded, at its path or in perf's cache. NULL if it is in neither. */
struct elf_file *build_open(const struct build *build);

/* In hexadecimal, or NULL. The caller frees it. */
char *build_id_of_file(const struct elf_file *file);

/* The caller frees the path. */
struct changed_builds builds_end(void);

#endif
