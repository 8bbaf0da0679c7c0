// SPDX-License-Identifier: MIT
/* Gets the libraries of userlib/preload/ into the workload, by way of the profiler's environment. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "../../userlib/preload/preload.h"
#include "symbol/target_files.h"
#include "trigger/preload.h"
#include "util/installed.h"
#include "util/shortage.h"
#include "util/util.h"

static char *from_main_library;
static char *markers_library;

/* LD_PRELOAD has no quoting, so an awkward path is reached through a descriptor of ours. */
static char *without_separators(char *path)
{
	char *name = strrchr(path, '/');
	char *self, *alias;
	int directory;

	if (!name || !strpbrk(path, " :$"))
		return path;
	*name++ = '\0';
	directory = open(path, O_PATH | O_CLOEXEC);
	if (directory < 0)
		die("cannot open '%s': %s. %s", path, strerror(errno),
		    shortage_advice(errno) ?: "Check that perfgate is installed whole");
	self = installed_resolve("/proc/self");
	alias = formatted("%s/fd/%d/%s", self, directory, name);
	free(self);
	free(path);
	return alias;
}

static const char *why_not_preloadable(const struct elf_file *program)
{
	if (!program->interpreter)
		return "it is linked statically";
	if (program->status.st_mode & (S_ISUID | S_ISGID))
		return "it is setuid or setgid";
	if (getuid() && fgetxattr(program->fd, "security.capability", NULL, 0) > 0)
		return "it has file capabilities";
	if (!elf_file_is_native(program))
		return "it is built for another kind of machine than perfgate";
	if (program->symbol_count && !elf_file_symbol(program, "__libc_start_main"))
		return "the C library does not start it";
	return NULL;
}

/* A program that cannot be read may still run. If it cannot, the profiler says so. */
static void check_workload(const char *workload)
{
	const char *why;
	struct elf_file *program = target_open_program(workload, &why);

	why = program ? why_not_preloadable(program) : NULL;
	if (why)
		die("--from-main cannot preload its library into '%s': %s. Use --function main",
		    program->name, why);
	elf_file_close(program);
}

void preload_markers(void)
{
	markers_library = without_separators(installed_library(PRELOAD_MARKERS));
}

void preload_from_main(const char *workload)
{
	if (workload)
		check_workload(workload);
	from_main_library = without_separators(installed_library(PRELOAD_FROM_MAIN));
}

static void set_variable(const char *name, char *value)
{
	if (setenv(name, value, 1))
		die("out of memory");
	free(value);
}

static void put_first(const char *library)
{
	const char *others = getenv("LD_PRELOAD") ?: "";

	set_variable("LD_PRELOAD", formatted("%s%s%s", library, others[0] ? ":" : "", others));
}

void preload_export(void)
{
	if (markers_library) {
		put_first(markers_library);
		set_variable("INTEL_LIBITTNOTIFY64", formatted("%s", markers_library));
		set_variable("INTEL_ITTNOTIFY_GROUPS", formatted("control"));
	}
	if (from_main_library) {
		put_first(from_main_library);
		set_variable(PRELOAD_PROFILER, formatted("%d", getpid()));
	}
}
