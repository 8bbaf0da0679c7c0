/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_TARGET_H
#define TOOLS_TARGET_H

#include <sys/types.h>

#include "elf_file.h"

enum target_kind {
	TARGET_LAUNCHED, /* whatever the profiler starts */
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_MACHINE,
};

/* What the profiler is to watch, as far as its arguments tell. */
struct target {
	enum target_kind kind;
	const char *ids; /* of the processes or threads, with commas between them */
	const char *workload; /* the program that it starts; NULL if none is known */
};

/* The code that a target is known to run. */
struct target_files {
	struct elf_file *programs;
	struct elf_file *libraries;
};

/* Takes the next id off a list like target->ids. Returns 0 at its end. */
pid_t target_next_id(const char **ids);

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

#endif
