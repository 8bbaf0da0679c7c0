// SPDX-License-Identifier: MIT
/* Finds out, before a run, what code it will run. */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "run/workload.h"
#include "util/escape.h"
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
static bool add_command(struct workload *workload, char **words, int depth)
{
	char *path = depth < DEEPEST ? find_command(words[0]) : NULL;
	struct elf_file *program;
	struct words interpreter;
	const char *why;

	if (!path)
		return false;
	words_add(&workload->commands, path);
	interpreter = interpreter_of(path);
	program = interpreter.count ? NULL : elf_file_open(path, path, &why);
	if (interpreter.count)
		add_command(workload, interpreter.list, depth + 1);
	else if (program)
		elf_file_add(&workload->files.programs, program);
	words_free(&interpreter);
	free(path);
	if (is_wrapper(words[0])) {
		while (*++words && !add_command(workload, words, depth + 1))
			;
	}
	return true;
}

/* As execve() would have it, or 0. */
static int error_of_file(const char *path)
{
	struct stat status;

	if (stat(path, &status) || access(path, X_OK))
		return errno;
	return S_ISREG(status.st_mode) ? 0 : EACCES;
}

/* The same for execvp(), which tells a file that it may not run from none. */
static int error_of_search(const char *name)
{
	char *list = formatted("%s", getenv("PATH") ?: "/bin:/usr/bin");
	int error = ENOENT;

	for (char *rest = list, *folder; *name && (folder = strsep(&rest, ":"));) {
		char *path = formatted("%s/%s", *folder ? folder : ".", name);

		if (error && !access(path, F_OK))
			error = error_of_file(path);
		free(path);
	}
	free(list);
	return error;
}

static void require_runnable(const char *program, const char *interpreter, int error)
{
	if (!error)
		return;
	if (interpreter)
		say("cannot run '%s': its interpreter '%s': %s. Correct its #! line",
		    escaped(program, ""), escaped(interpreter, ""), strerror(error));
	else
		say("cannot run '%s': %s. %s", escaped(program, ""), strerror(error),
		    error == ENOENT ? "Check its name and PATH" :
				      "Check that it is a program that you may run");
	_exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void workload_require(const char *program)
{
	char *path = find_command(program);
	struct words interpreter;

	if (!path) {
		require_runnable(program, NULL,
				 strchr(program, '/') ? error_of_file(program) :
							error_of_search(program));
		return;
	}
	interpreter = interpreter_of(path);
	if (interpreter.count)
		require_runnable(program, interpreter.list[0], error_of_file(interpreter.list[0]));
	words_free(&interpreter);
	free(path);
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

struct workload workload_open(const struct perf_args *scan)
{
	struct target target = perf_args_target(scan);
	struct workload workload = { 0 };
	struct target_files *files = &workload.files;
	struct elf_file *libraries = NULL;

	if (target.ids) {
		if (can_read_processes(target.ids))
			*files = target_open_files(&target);
		return workload;
	}
	if (target.workload)
		add_command(&workload, scan->workload_words, 0);
	for (const struct elf_file *program = files->programs; program; program = program->next) {
		if (program->interpreter)
			target_add_needed(files, program, &libraries);
	}
	files->libraries = libraries;
	return workload;
}

void workload_close(struct workload *workload)
{
	elf_file_close(workload->files.programs);
	elf_file_close(workload->files.libraries);
	words_free(&workload->commands);
}

static bool any_file(const struct elf_file *file, bool (*test)(const struct elf_file *file))
{
	while (file && !test(file))
		file = file->next;
	return file;
}

bool workload_has_names(const struct workload *workload)
{
	return any_file(workload->files.programs, workload_file_has_names) ||
	       any_file(workload->files.libraries, workload_file_has_names);
}

static bool is_openmp_runtime(const struct elf_file *file)
{
	return elf_file_has_text(file, "OMP_WAIT_POLICY");
}

bool workload_has_openmp(const struct workload *workload)
{
	return any_file(workload->files.programs, is_openmp_runtime) ||
	       any_file(workload->files.libraries, is_openmp_runtime);
}

bool workload_runs(const struct workload *workload, const char *name)
{
	for (size_t i = 0; i < workload->commands.count; i++) {
		if (equal(basename(workload->commands.list[i]), name))
			return true;
	}
	return false;
}

const char *workload_python(const struct workload *workload)
{
	for (const struct elf_file *file = workload->files.programs; file; file = file->next) {
		if (workload_file_is_python(file))
			return file->name;
	}
	/* A version manager puts a script of that name in its place. */
	for (size_t i = 0; i < workload->commands.count; i++) {
		const char *name = basename(workload->commands.list[i]);

		if (equal(name, "python") || equal(name, "python3") ||
		    !fnmatch("python3.*[0-9t]", name, 0))
			return workload->commands.list[i];
	}
	return NULL;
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
