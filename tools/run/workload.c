// SPDX-License-Identifier: MIT
/* Finds out, before a run, what code it will run. */
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run/workload.h"
#include "util/util.h"

/* Each language's markers put this among a file's constants: see docs/marker-abi.md. */
#define HAS_NAMES "PERFGATE_HAS_NAMES"

/* The kernel's limit on "#!". */
#define SCRIPT_LINE 256
#define DEEPEST 8

/* Each runs a command that is among its arguments. */
static const char *const wrappers[] = { "chrt",	   "env",     "ionice",	 "mpiexec",
					"mpirun",  "nice",    "nohup",	 "numactl",
					"prlimit", "setarch", "setsid",	 "stdbuf",
					"taskset", "time",    "timeout", "xvfb-run" };

static bool is_wrapper(const char *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(wrappers); i++) {
		if (equal(basename(command), wrappers[i]))
			return true;
	}
	return false;
}

/* Returns NULL unless the word names an executable file. The caller frees the path. */
static char *find_command(const char *word)
{
	char *path = target_search_path(word);
	struct stat status;

	if (strchr(path, '/') && !stat(path, &status) && S_ISREG(status.st_mode) &&
	    !access(path, X_OK))
		return path;
	free(path);
	return NULL;
}

static struct words interpreter_of(const char *path)
{
	FILE *file = fopen(path, "re");
	struct words words = { 0 };
	char line[SCRIPT_LINE], *rest;

	if (!file)
		return words;
	if (fgets(line, sizeof(line), file) && starts_with(line, "#!")) {
		for (char *word = strtok_r(line + strlen("#!"), " \t\n", &rest); word;
		     word = strtok_r(NULL, " \t\n", &rest))
			words_add(&words, word);
	}
	fclose(file);
	return words;
}

/* Returns false if the first word is no command. */
static bool add_command(struct elf_file **programs, char **words, int depth)
{
	char *path = depth < DEEPEST ? find_command(words[0]) : NULL;
	struct elf_file *program;
	struct words interpreter;
	const char *why;

	if (!path)
		return false;
	interpreter = interpreter_of(path);
	program = interpreter.count ? NULL : elf_file_open(path, path, &why);
	if (interpreter.count)
		add_command(programs, interpreter.list, depth + 1);
	else if (program)
		elf_file_add(programs, program);
	words_free(&interpreter);
	free(path);
	if (is_wrapper(words[0])) {
		while (*++words && !add_command(programs, words, depth + 1))
			;
	}
	return true;
}

/* Otherwise it is for perf to say what is wrong. */
static bool can_read_processes(const char *ids)
{
	bool readable = true;

	for (pid_t id; readable && (id = target_next_id(&ids));) {
		char *path = formatted("/proc/%d/exe", id);
		const char *why;
		struct elf_file *program = elf_file_open(path, path, &why);

		readable = program;
		elf_file_close(program);
		free(path);
	}
	return readable;
}

struct target_files workload_open(const struct perf_args *scan)
{
	struct target target = perf_args_target(scan);
	struct target_files files = { 0 };
	struct elf_file *libraries = NULL;

	if (target.ids)
		return can_read_processes(target.ids) ? target_open_files(&target) : files;
	if (target.workload)
		add_command(&files.programs, scan->workload_words, 0);
	for (const struct elf_file *program = files.programs; program; program = program->next) {
		if (program->interpreter)
			target_add_needed(&files, program, &libraries);
	}
	files.libraries = libraries;
	return files;
}

void workload_close(struct target_files *files)
{
	elf_file_close(files->programs);
	elf_file_close(files->libraries);
	*files = (struct target_files){ 0 };
}

bool workload_file_gains_rights(const struct elf_file *program)
{
	const struct stat *status = &program->status;

	return geteuid() && (((status->st_mode & S_ISUID) && status->st_uid != geteuid()) ||
			     ((status->st_mode & S_ISGID) && status->st_gid != getegid()) ||
			     fgetxattr(program->fd, "security.capability", NULL, 0) > 0);
}

bool workload_file_has_names(const struct elf_file *file)
{
	return elf_file_has_text(file, HAS_NAMES);
}

bool workload_file_is_python(const struct elf_file *program)
{
	return elf_file_symbol(program, "Py_BytesMain") || elf_file_symbol(program, "Py_Main");
}
