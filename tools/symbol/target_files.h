/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_TARGET_FILES_H
#define TOOLS_SYMBOL_TARGET_FILES_H

#include "perf/target.h"
#include "symbol/elf_file.h"

/* The code that a target is known to run. */
struct target_files {
	struct elf_file *programs;
	struct elf_file *libraries;
};

/* As execvp() searches. The caller frees the result, which is the command if nothing is found. */
char *target_search_path(const char *command);

/* The ELF file that runs when a command is given: for a script, its interpreter. */
struct elf_file *target_open_program(const char *command, const char **why);

/* False too if its program cannot be read any more. */
bool target_is_go(const struct target *target);

struct target_files target_open_files(const struct target *target);

/*
 * Opens a file that the user named by its path, or by a bare name such as libz.so.1, libz or
 * python3. One that is none of the target's own is added to *others.
 */
struct elf_file *target_find_file(const struct target_files *files, const char *name,
				  struct elf_file **others);

/* Whether that has a chance. */
bool target_has_file(const struct target_files *files, const char *name);

/* Adds to *others the libraries that such a file needs, unless they are the target's. */
void target_add_needed(const struct target_files *files, const struct elf_file *file,
		       struct elf_file **others);

/* Likewise GCC's unwinder, which comes with a plug-in in C++, or when a thread is cancelled. */
void target_add_unwinder(const struct target_files *files, struct elf_file **others);

#endif
