// SPDX-License-Identifier: MIT
/* Finds the files whose code a target runs. The search for libraries is left to the loader. */
#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "symbol/target_files.h"
#include "util/capture.h"
#include "util/shortage.h"
#include "util/util.h"

/* The kernel's limits on "#!". */
#define SCRIPT_LINE 256
#define SCRIPT_DEPTH 5

char *target_search_path(const char *command)
{
	const char *list = getenv("PATH") ?: "/bin:/usr/bin";

	while (!strchr(command, '/')) {
		int length = strcspn(list, ":");
		char *path = formatted("%.*s%s%s", length, list, length ? "/" : "", command);
		struct stat status;

		if (!stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK))
			return path;
		free(path);
		if (!list[length])
			break;
		list += length + 1;
	}
	return formatted("%s", command);
}

/* Returns NULL if the file is no script. */
static char *interpreter_of_script(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	char line[SCRIPT_LINE + 1] = "";
	char *word = NULL;

	if (fd < 0) {
		shortage_check(errno, "read", path);
		return NULL;
	}
	if (pread(fd, line, SCRIPT_LINE, 0) > 0 && starts_with(line, "#!"))
		word = strtok(line + strlen("#!"), " \t\n");
	close(fd);
	return word ? formatted("%s", word) : NULL;
}

struct elf_file *target_open_program(const char *command, const char **why)
{
	char *path = target_search_path(command);
	struct elf_file *file;
	char *next;

	for (int i = 0; i < SCRIPT_DEPTH && (next = interpreter_of_script(path)); i++) {
		free(path);
		path = next;
	}
	file = elf_file_open(path, path, why);
	free(path);
	return file;
}

static bool is_go(const char *command)
{
	const char *why;
	struct elf_file *program = target_open_program(command, &why);
	bool found = program && program->is_go;

	elf_file_close(program);
	return found;
}

bool target_is_go(const struct target *target)
{
	const char *ids = target->ids;
	bool found = !ids && target->workload && is_go(target->workload);

	for (pid_t id; !found && ids && (id = target_next_id(&ids));) {
		char *path = formatted("/proc/%d/exe", id);

		found = is_go(path);
		free(path);
	}
	return found;
}

/* Whether a file is meant by a bare name: libz and libz.so both mean libz.so.1. */
static bool is_called(const char *path, const char *name)
{
	const char *rest = basename(path);

	if (!starts_with(rest, name))
		return false;
	rest += strlen(name);
	if (strstr(name, ".so"))
		return !rest[0] || rest[0] == '.';
	return !rest[0] || starts_with(rest, ".so") ||
	       (rest[0] == '-' && isdigit((unsigned char)rest[1]) && strstr(rest, ".so"));
}

/* With a name, only a library for this machine that is called so. */
static void add_library(struct elf_file **list, const char *path, const char *name)
{
	struct elf_file *file = NULL;
	const char *why;

	if (!name || is_called(path, name))
		file = elf_file_open(path, path, &why);
	if (file && (!name || elf_file_is_native(file)))
		elf_file_add(list, file);
	else
		elf_file_close(file);
}

/* Runs a program that prints lines like "libz.so.1 => /lib/libz.so.1 (0x7f00)". */
static void add_listed(struct elf_file **list, char *const *argv, const char *name)
{
	int error;
	char *text = capture_output(argv, false, &error);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => ");
		char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");
		char *address = strstr(path, " (0x");

		if (address)
			*address = '\0';
		if (strchr(path, '/'))
			add_library(list, path, name);
	}
	free(text);
}

/* This runs the program's loader, as starting the program is about to. */
static void add_workload(struct target_files *files, const char *command)
{
	const char *why;
	struct elf_file *program = target_open_program(command, &why);
	char *path;

	if (!program)
		die("cannot read the program '%s': %s. Check its name", command, why);
	elf_file_add(&files->programs, program);
	/* $ORIGIN is where the program really is. */
	path = realpath(program->name, NULL);
	if (!path)
		shortage_check(errno, "find", program->name);
	if (path && program->interpreter && strchr(program->interpreter, '/'))
		add_listed(&files->libraries,
			   (char *[]){ program->interpreter, "--list", path, NULL }, NULL);
	free(path);
}

/* A link in /proc leads to the very file, even one that is deleted or in another container. */
static struct elf_file *open_link(pid_t id, const char *link, const char **why)
{
	char name[PATH_MAX] = "";
	struct elf_file *file;

	if (readlink(link, name, sizeof(name) - 1) < 0) {
		shortage_check(errno, "read", link);
		*why = strerror(errno);
		return NULL;
	}
	file = elf_file_open(link, name, why);
	/* Only root may follow the links to a process's libraries. */
	if (!file && geteuid()) {
		char *path = formatted("/proc/%d/root%s", id, name);
		const char *unused;

		file = elf_file_open(path, name, &unused);
		free(path);
	}
	if (file)
		file->process = id;
	return file;
}

static void add_process(struct target_files *files, pid_t id)
{
	char path[96], *line = NULL;
	struct elf_file *file;
	const char *why;
	size_t size = 0;
	FILE *maps;

	snprintf(path, sizeof(path), "/proc/%d/exe", id);
	file = open_link(id, path, &why);
	if (!file)
		die("cannot read the program of process %d: %s. Check that it is running", id, why);
	elf_file_add(&files->programs, file);

	snprintf(path, sizeof(path), "/proc/%d/maps", id);
	maps = fopen(path, "re");
	if (!maps)
		shortage_check(errno, "read", path);
	while (maps && getline(&line, &size, maps) > 0) {
		unsigned long start, end;
		char access[5];

		if (sscanf(line, "%lx-%lx %4s", &start, &end, access) != 3 || !strchr(access, 'x'))
			continue;
		snprintf(path, sizeof(path), "/proc/%d/map_files/%lx-%lx", id, start, end);
		file = open_link(id, path, &why);
		if (file && !elf_file_find(files->programs, file))
			elf_file_add(&files->libraries, file);
		else
			elf_file_close(file);
	}
	if (maps && !feof(maps))
		shortage_check(errno, "read", "/proc/PID/maps");
	free(line);
	if (maps)
		fclose(maps);
}

struct target_files target_open_files(const struct target *target)
{
	struct target_files files = { 0 };
	const char *ids = target->ids;

	for (pid_t id; ids && (id = target_next_id(&ids));)
		add_process(&files, id);
	if (!ids && target->workload)
		add_workload(&files, target->workload);
	return files;
}

static void add_from_directory(struct elf_file **list, const char *directory, const char *name)
{
	DIR *entries = opendir(directory);

	if (!entries) {
		shortage_check(errno, "read", directory);
		return;
	}
	for (struct dirent *entry; (entry = readdir(entries));) {
		char *path = formatted("%s/%s", directory, entry->d_name);

		add_library(list, path, name);
		free(path);
	}
	closedir(entries);
}

/* Where dlopen() would look. */
static struct elf_file *find_installed(const char *name)
{
	char *directories = formatted("%s", getenv("LD_LIBRARY_PATH") ?: "");
	struct elf_file *found = NULL;
	char *rest = directories;

	while (rest && !found)
		add_from_directory(&found, strsep(&rest, ":;"), name);
	free(directories);
	if (!found)
		add_listed(&found, (char *[]){ "/sbin/ldconfig", "-p", NULL }, name);
	if (found && found->next)
		die("'%s' could be '%s' or '%s'. Give its path", name, found->name,
		    found->next->name);
	return found;
}

static struct elf_file *find_called(struct elf_file *list, const char *name)
{
	while (list && !is_called(list->name, name))
		list = list->next;
	return list;
}

/* Returns the target's own copy of a file, or else the one in *others. */
static struct elf_file *keep(const struct target_files *files, struct elf_file *file,
			     struct elf_file **others)
{
	struct elf_file *known =
		elf_file_find(files->programs, file) ?: elf_file_find(files->libraries, file);

	if (!known)
		return elf_file_add(others, file);
	elf_file_close(file);
	return known;
}

struct elf_file *target_find_file(const struct target_files *files, const char *name,
				  struct elf_file **others)
{
	struct elf_file *file = NULL, *known;
	const char *why = NULL;

	if (!strchr(name, '/')) {
		known = find_called(files->programs, name) ?: find_called(files->libraries, name);
		if (known)
			return known;
		file = find_installed(name);
	}
	if (!file) {
		char *path = target_search_path(name);

		file = elf_file_open(path, path, &why);
		free(path);
	}
	if (!file)
		die("cannot read symbols from '%s': %s. Give the path of a program or a shared library",
		    name, why);
	return keep(files, file, others);
}

bool target_has_file(const struct target_files *files, const char *name)
{
	struct elf_file *installed;
	char *path;
	bool found;

	if (strchr(name, '/') || find_called(files->programs, name) ||
	    find_called(files->libraries, name))
		return true;
	installed = find_installed(name);
	path = target_search_path(name);
	found = installed || !access(path, F_OK);
	elf_file_close(installed);
	free(path);
	return found;
}

static void keep_all(const struct target_files *files, struct elf_file *list,
		     struct elf_file **others)
{
	for (struct elf_file *next; list; list = next) {
		next = list->next;
		list->next = NULL;
		keep(files, list, others);
	}
}

/* With our own loader: the one that the file names is a program that nobody has asked to run. */
void target_add_needed(const struct target_files *files, const struct elf_file *file,
		       struct elf_file **others)
{
	char *path = realpath(file->name, NULL);
	struct elf_file *needed = NULL;
	Dl_info loader;

	if (path && elf_file_is_native(file) && (file->interpreter || file->is_library) &&
	    dladdr((void *)getauxval(AT_BASE), &loader))
		add_listed(&needed, (char *[]){ (char *)loader.dli_fname, "--list", path, NULL },
			   NULL);
	keep_all(files, needed, others);
	free(path);
}

void target_add_unwinder(const struct target_files *files, struct elf_file **others)
{
	const char *why;
	void *library = shortage_dlopen("libgcc_s.so.1", &why);
	struct elf_file *found = NULL;
	Dl_info place;

	if (library && dladdr(dlsym(library, "_Unwind_Resume"), &place))
		add_library(&found, place.dli_fname, NULL);
	keep_all(files, found, others);
}
