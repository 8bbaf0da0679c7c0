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
#include "trigger/bridge_notes.h"
#include "trigger/families.h"
#include "trigger/preload.h"
#include "util/installed.h"
#include "util/shortage.h"
#include "util/util.h"

static char *from_main_library;
static char *markers_library;
static char *bridge_library;
static char *bridge_notes;
static uint32_t chosen;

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
		die("--from-main cannot preload its library into '%s': %s. Use --function main, with the module; or --start=open",
		    program->name, why);
	elf_file_close(program);
}

void preload_markers(uint32_t chosen_families)
{
	chosen = chosen_families;
	if (chosen & CONTROL_FAMILY)
		markers_library = without_separators(installed_library(PRELOAD_MARKERS));
	if (!(chosen & ~CONTROL_FAMILY))
		return;
	bridge_library = without_separators(installed_library(BRIDGE_LIBRARY));
	bridge_notes = bridge_notes_open();
}

/* What the variable is to be, or NULL if no chosen family has it. */
static const char *tool_for(const char *variable)
{
	for (int family = 0; family < FAMILY_COUNT; family++) {
		for (const char *const *each = families[family].variables; *each; each++) {
			if ((chosen & 1U << family) && equal(*each, variable))
				return bridge_library ?: markers_library;
		}
	}
	return NULL;
}

bool preload_replaces(const char *variable)
{
	const char *ours = tool_for(variable), *users = getenv(variable);

	return ours && users && users[0] && !equal(users, ours);
}

void preload_from_main(const char *workload)
{
	if (workload)
		check_workload(workload);
	from_main_library = without_separators(installed_library(PRELOAD_FROM_MAIN));
}

void preload_nothing(void)
{
	from_main_library = markers_library = bridge_library = NULL;
	chosen = 0;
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

static void name_tools(void)
{
	bool control = chosen & CONTROL_FAMILY, tasks = chosen & 1U << FAMILY_ITT;

	for (int family = 0; family < FAMILY_COUNT; family++) {
		for (const char *const *each = families[family].variables; *each; each++) {
			if (tool_for(*each))
				set_variable(*each, formatted("%s", tool_for(*each)));
		}
	}
	if (control || tasks)
		set_variable("INTEL_ITTNOTIFY_GROUPS",
			     formatted("%s%s%s", control ? "control" : "",
				       control && tasks ? "," : "", tasks ? "structure" : ""));
}

void preload_export(void)
{
	name_tools();
	if (markers_library)
		put_first(markers_library);
	/* Also for the families that load it: its thread-local data is of the quick kind. */
	if (bridge_library) {
		put_first(bridge_library);
		set_variable(BRIDGE_FAMILIES, formatted("%u", chosen));
		set_variable(BRIDGE_NOTES, bridge_notes);
	}
	if (from_main_library) {
		put_first(from_main_library);
		set_variable(PRELOAD_PROFILER, formatted("%d", getpid()));
	}
}
