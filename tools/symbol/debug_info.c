// SPDX-License-Identifier: MIT
/* Has libdw find a file's debug information: in it, by build id, by debuglink or from debuginfod. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "symbol/debug_info.h"
#include "util/shortage.h"
#include "util/util.h"

/* libdw takes a file that it cannot open for one that is absent. A download needs sockets too. */
#define DESCRIPTORS_FOR_SEARCH 4
#define DESCRIPTORS_FOR_DOWNLOAD 16

struct debug_info {
	const char *name;
	Dwfl_Callbacks callbacks;
	char *directories;
	Dwfl *session;
	Dwfl_Module *module; /* NULL if libdw cannot read the file */
};

struct libdw dw;

#define FIND(handle, name) (dw.name = dlsym(handle, #name))

void debug_info_load_libdw(void)
{
	const char *why = "it is too old";
	static void *handle;

	if (handle)
		return;
	handle = shortage_dlopen("libdw.so.1", &why);
	if (!handle || !FIND(handle, dwarf_attr) || !FIND(handle, dwarf_attr_integrate) ||
	    !FIND(handle, dwarf_cfi_addrframe) || !FIND(handle, dwarf_cfi_end) ||
	    !FIND(handle, dwarf_frame_cfa) || !FIND(handle, dwarf_getcfi_elf) ||
	    !FIND(handle, dwarf_next_cfi) || !FIND(handle, dwarf_child) ||
	    !FIND(handle, dwarf_cu_die) || !FIND(handle, dwarf_diename) ||
	    !FIND(handle, dwarf_filesrc) || !FIND(handle, dwarf_formref_die) ||
	    !FIND(handle, dwarf_formstring) || !FIND(handle, dwarf_formudata) ||
	    !FIND(handle, dwarf_get_units) || !FIND(handle, dwarf_getsrcfiles) ||
	    !FIND(handle, dwarf_getsrc_die) || !FIND(handle, dwarf_lineno) ||
	    !FIND(handle, dwarf_linesrc) || !FIND(handle, dwarf_haspc) ||
	    !FIND(handle, dwarf_ranges) || !FIND(handle, dwarf_siblingof) ||
	    !FIND(handle, dwarf_tag) || !FIND(handle, dwfl_begin) || !FIND(handle, dwfl_end) ||
	    !FIND(handle, dwfl_module_getdwarf) || !FIND(handle, dwfl_module_getsym_info) ||
	    !FIND(handle, dwfl_module_getsymtab) || !FIND(handle, dwfl_report_elf) ||
	    !FIND(handle, dwfl_report_end) || !FIND(handle, dwfl_standard_find_debuginfo))
		die("cannot read debug information: %s. Install libdw (Debian: sudo apt install libdw1)",
		    why);
}

static void begin_search(const struct debug_info *debug)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	shortage_require_descriptors(servers && servers[0] ? DESCRIPTORS_FOR_DOWNLOAD :
							     DESCRIPTORS_FOR_SEARCH,
				     "read the debug information of", debug->name);
	errno = 0;
}

static void end_search(const struct debug_info *debug)
{
	shortage_check(errno, "read the debug information of", debug->name);
}

/* A process in a container has its debug files there, or here. libdw checks that one matches. */
static void report_file(struct debug_info *debug, int file, pid_t process)
{
	char *root = process ? formatted("/proc/%d/root", process) : formatted("%s", "");
	char *path = formatted("%s%s", root, debug->name);
	int fd = fcntl(file, F_DUPFD_CLOEXEC, 0);

	debug->directories = formatted(":.debug:/usr/lib/debug:%s/usr/lib/debug", root);
	debug->callbacks.debuginfo_path = &debug->directories;
	debug->callbacks.find_debuginfo = dw.dwfl_standard_find_debuginfo;
	debug->session = allocated(dw.dwfl_begin(&debug->callbacks));
	/* At base 0, addresses are those of the file's own symbols. */
	if (fd >= 0)
		debug->module = dw.dwfl_report_elf(debug->session, debug->name, path, fd, 0, true);
	if (fd >= 0 && !debug->module)
		close(fd);
	dw.dwfl_report_end(debug->session, NULL, NULL);
	free(path);
	free(root);
}

struct debug_info *debug_info_open(int fd, const char *name, pid_t process)
{
	struct debug_info *debug = allocated(calloc(1, sizeof(*debug)));

	debug_info_load_libdw();
	debug->name = name;
	begin_search(debug);
	report_file(debug, fd, process);
	if (!debug->module)
		end_search(debug);
	return debug;
}

int debug_info_symbol_count(const struct debug_info *debug)
{
	int count;

	if (!debug->module)
		return 0;
	count = dw.dwfl_module_getsymtab(debug->module);
	end_search(debug);
	return count < 0 ? 0 : count;
}

const char *debug_info_symbol(const struct debug_info *debug, int index, GElf_Sym *entry)
{
	GElf_Addr address = 0;
	const char *name =
		dw.dwfl_module_getsym_info(debug->module, index, entry, &address, NULL, NULL, NULL);

	entry->st_value = address;
	return name;
}

Dwarf *debug_info_dwarf(const struct debug_info *debug, Dwarf_Addr *bias)
{
	Dwarf *dwarf;

	if (!debug->module)
		return NULL;
	begin_search(debug);
	dwarf = dw.dwfl_module_getdwarf(debug->module, bias);
	if (!dwarf)
		end_search(debug);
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
