/* SPDX-License-Identifier: MIT */
/* The calls of libdw. Most runs need none, and linking it would slow the start of each. */
#ifndef TOOLS_SYMBOL_LIBDW_H
#define TOOLS_SYMBOL_LIBDW_H

#include <elfutils/libdwfl.h>

/* clang-format off */
#define LIBDW_CALLS(each) \
	each(dwarf_attr) each(dwarf_attr_integrate) each(dwarf_child) each(dwarf_cu_die) \
	each(dwarf_diename) each(dwarf_filesrc) each(dwarf_formref_die) each(dwarf_formstring) \
	each(dwarf_formudata) each(dwarf_get_units) each(dwarf_getsrcfiles) each(dwarf_haspc) \
	each(dwarf_ranges) each(dwarf_siblingof) each(dwarf_tag) each(dwfl_begin) each(dwfl_end) \
	each(dwfl_module_getdwarf) each(dwfl_module_getsym_info) each(dwfl_module_getsymtab) \
	each(dwfl_report_elf) each(dwfl_report_end) each(dwfl_standard_find_debuginfo)
/* clang-format on */

#define LIBDW_POINTER(name) typeof(name) *name;

struct libdw {
	LIBDW_CALLS(LIBDW_POINTER)
};

/* Filled in by the first debug_info_open(). */
extern struct libdw dw;

#endif
