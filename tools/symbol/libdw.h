/* SPDX-License-Identifier: MIT */
/* The calls of libdw. Most runs need none, and linking it would slow the start of each. */
#ifndef TOOLS_SYMBOL_LIBDW_H
#define TOOLS_SYMBOL_LIBDW_H

#include <elfutils/libdwfl.h>

struct libdw {
	typeof(dwarf_attr) *dwarf_attr;
	typeof(dwarf_attr_integrate) *dwarf_attr_integrate;
	typeof(dwarf_cfi_addrframe) *dwarf_cfi_addrframe;
	typeof(dwarf_cfi_end) *dwarf_cfi_end;
	typeof(dwarf_child) *dwarf_child;
	typeof(dwarf_cu_die) *dwarf_cu_die;
	typeof(dwarf_diename) *dwarf_diename;
	typeof(dwarf_filesrc) *dwarf_filesrc;
	typeof(dwarf_formref_die) *dwarf_formref_die;
	typeof(dwarf_formstring) *dwarf_formstring;
	typeof(dwarf_formudata) *dwarf_formudata;
	typeof(dwarf_frame_cfa) *dwarf_frame_cfa;
	typeof(dwarf_get_units) *dwarf_get_units;
	typeof(dwarf_getcfi_elf) *dwarf_getcfi_elf;
	typeof(dwarf_getsrc_die) *dwarf_getsrc_die;
	typeof(dwarf_getsrcfiles) *dwarf_getsrcfiles;
	typeof(dwarf_haspc) *dwarf_haspc;
	typeof(dwarf_lineno) *dwarf_lineno;
	typeof(dwarf_linesrc) *dwarf_linesrc;
	typeof(dwarf_next_cfi) *dwarf_next_cfi;
	typeof(dwarf_ranges) *dwarf_ranges;
	typeof(dwarf_siblingof) *dwarf_siblingof;
	typeof(dwarf_tag) *dwarf_tag;
	typeof(dwfl_begin) *dwfl_begin;
	typeof(dwfl_end) *dwfl_end;
	typeof(dwfl_module_getdwarf) *dwfl_module_getdwarf;
	typeof(dwfl_module_getsym_info) *dwfl_module_getsym_info;
	typeof(dwfl_module_getsymtab) *dwfl_module_getsymtab;
	typeof(dwfl_report_elf) *dwfl_report_elf;
	typeof(dwfl_report_end) *dwfl_report_end;
	typeof(dwfl_standard_find_debuginfo) *dwfl_standard_find_debuginfo;
};

/* Filled in by debug_info_load_libdw(). */
extern struct libdw dw;

#endif
