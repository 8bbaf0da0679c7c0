// SPDX-License-Identifier: MIT
/* Has libdw find a file's debug information: in it, by build id, by debuglink or from debuginfod. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "debug_info.h"
#include "shortage.h"
#include "util.h"

/* libdw takes a file that it cannot open for one that is absent. A download needs sockets too. */
#define DESCRIPTORS_FOR_SEARCH 4
#define DESCRIPTORS_FOR_DOWNLOAD 16

struct debug_info {
	Dwfl_Callbacks callbacks;
	char *directories;
	Dwfl *session;
	Dwfl_Module *module; /* NULL if libdw cannot read the file */
};

struct libdw dw;

#define FIND(name) found = found && (dw.name = dlsym(handle, #name));

static void load_libdw(void)
{
	const char *why = "it is too old";
	static void *handle;
	bool found;

	if (handle)
		return;
	handle = shortage_dlopen("libdw.so.1", &why);
	found = handle;
	LIBDW_CALLS(FIND)
	if (!found)
		die("cannot read debug information: %s. Install libdw (Debian: sudo apt install libdw1)",
		    why);
}

static void begin_search(const struct elf_file *file)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	shortage_require_descriptors(servers && servers[0] ? DESCRIPTORS_FOR_DOWNLOAD :
							     DESCRIPTORS_FOR_SEARCH,
				     "read the debug information of", file->name);
	errno = 0;
}

static void end_search(const struct elf_file *file)
{
	shortage_check(errno, "read the debug information of", file->name);
}

/* A process in a container has its debug files there, or here. libdw checks that one matches. */
static void report_file(struct debug_info *debug, const struct elf_file *file)
{
	char *root =
		file->process ? formatted("/proc/%d/root", file->process) : formatted("%s", "");
	char *path = formatted("%s%s", root, file->name);
	int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

	debug->directories = formatted(":.debug:/usr/lib/debug:%s/usr/lib/debug", root);
	debug->callbacks.debuginfo_path = &debug->directories;
	debug->callbacks.find_debuginfo = dw.dwfl_standard_find_debuginfo;
	debug->session = allocated(dw.dwfl_begin(&debug->callbacks));
	/* At base 0, addresses are those of the file's own symbols. */
	if (fd >= 0)
		debug->module = dw.dwfl_report_elf(debug->session, file->name, path, fd, 0, true);
	if (fd >= 0 && !debug->module)
		close(fd);
	dw.dwfl_report_end(debug->session, NULL, NULL);
	free(path);
	free(root);
}

static void add_functions(struct elf_file *file, Dwfl_Module *module)
{
	int count = dw.dwfl_module_getsymtab(module);

	end_search(file);
	if (count <= 0)
		return;
	file->symbols = allocated(
		reallocarray(file->symbols, file->symbol_count + count, sizeof(*file->symbols)));
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Sym entry;
		const char *name =
			dw.dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
		struct symbol symbol;

		if (!name)
			continue;
		entry.st_value = address;
		symbol = elf_file_make_symbol(name, &entry);
		if (symbol.is_function)
			file->symbols[file->symbol_count++] = symbol;
	}
}

void debug_info_load(struct elf_file *file)
{
	if (file->debug)
		return;
	load_libdw();
	file->debug = allocated(calloc(1, sizeof(*file->debug)));
	begin_search(file);
	report_file(file->debug, file);
	if (!file->debug->module)
		end_search(file);
	else if (!file->has_symbol_table)
		add_functions(file, file->debug->module);
}

Dwarf *debug_info_dwarf(const struct elf_file *file, Dwarf_Addr *bias)
{
	Dwarf *dwarf;

	if (!file->debug->module)
		return NULL;
	begin_search(file);
	dwarf = dw.dwfl_module_getdwarf(file->debug->module, bias);
	if (!dwarf)
		end_search(file);
	return dwarf;
}

void debug_info_free(struct debug_info *debug)
{
	if (!debug)
		return;
	dw.dwfl_end(debug->session);
	free(debug->directories);
	free(debug);
}
