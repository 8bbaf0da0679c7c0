/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_RUN_WORKLOAD_H
#define TOOLS_RUN_WORKLOAD_H

#include "perf/args.h"
#include "symbol/target_files.h"

struct workload {
	struct target_files files;
	struct words commands; /* the paths of its programs, scripts and interpreters */
};

/*
 * The code that perf is to watch: that of -p or -t, or else the program's. Behind a wrapper such as
 * taskset or env, that is the wrapped program too. What cannot be read is left out.
 */
struct workload workload_open(const struct perf_args *scan);
void workload_close(struct workload *workload);

/* Exits with 127 or 126, as a shell would, if the program cannot be run. */
void workload_require(const char *program);

bool workload_has_names(const struct workload *workload);
bool workload_has_openmp(const struct workload *workload);
bool workload_runs(const struct workload *workload, const char *name);

/* The path of its Python, or NULL if it has none. */
const char *workload_python(const struct workload *workload);

/* Whether it is setuid or setgid, or has capabilities, beyond this user's own. */
bool workload_file_gains_rights(const struct elf_file *program);

/* Whether it pushes named regions. */
bool workload_file_has_names(const struct elf_file *file);

/* Whether it is Python's own program, and not one that embeds the interpreter. */
bool workload_file_is_python(const struct elf_file *program);

#endif
