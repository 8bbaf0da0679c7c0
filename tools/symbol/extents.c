// SPDX-License-Identifier: MIT
/* Where a file's functions start and end: from its symbols, and from .eh_frame, which stripping keeps. */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/debug_info.h"
#include "symbol/extents.h"
#include "util/util.h"

struct extents {
	const struct elf_file *file;
	Dwarf_CFI *cfi; /* NULL if it has no unwind table */
	struct extent *list; /* by their starts */
	size_t count;
};

/* A start and a length, in the one encoding that compilers use outside the large code model. */
struct fde_range {
	int32_t start;
	uint32_t length;
};

static bool has_usual_encoding(const Dwarf_CIE *cie)
{
	return strchr(cie->augmentation, 'R') && cie->augmentation_data_size &&
	       cie->augmentation_data[cie->augmentation_data_size - 1] ==
		       (DW_EH_PE_pcrel | DW_EH_PE_sdata4);
}

static void add_unwind_table(struct extents *extents, Elf_Data *data, uint64_t address)
{
	const unsigned char *ident = extents->file->header.e_ident;
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off at = 0, unused;

	while (!dw.dwarf_next_cfi(ident, data, true, at, &at, &entry)) {
		struct fde_range range;
		uint64_t start;

		if (dwarf_cfi_cie_p(&entry) ||
		    entry.fde.end - entry.fde.start < (ptrdiff_t)sizeof(range) ||
		    dw.dwarf_next_cfi(ident, data, true, entry.fde.CIE_pointer, &unused, &common) ||
		    !dwarf_cfi_cie_p(&common) || !has_usual_encoding(&common.cie))
			continue;
		memcpy(&range, entry.fde.start, sizeof(range));
		start = address + (entry.fde.start - (const uint8_t *)data->d_buf) + range.start;
		/* That of a signal's trampoline starts a byte early, inside another instruction. */
		if (range.length && !strchr(common.cie.augmentation, 'S'))
			extents->list[extents->count++] =
				(struct extent){ start, start + range.length,
						 strchr(common.cie.augmentation, 'L') };
	}
}

static int compare_starts(const void *a, const void *b)
{
	const struct extent *one = a, *other = b;

	return (one->start > other->start) - (one->start < other->start);
}

static void sort_and_merge(struct extents *extents)
{
	struct extent *list = extents->list;
	size_t kept = 0;

	qsort(list, extents->count, sizeof(*list), compare_starts);
	for (size_t i = 0; i < extents->count; i++) {
		if (!kept || list[i].start >= list[kept - 1].end)
			list[kept++] = list[i];
		if (list[i].end > list[kept - 1].end)
			list[kept - 1].end = list[i].end;
		list[kept - 1].has_landing_pads |= list[i].has_landing_pads;
	}
	extents->count = kept;
}

struct extents *extents_read(const struct elf_file *file)
{
	struct extents *extents = allocated(calloc(1, sizeof(*extents)));
	uint64_t address;
	const Elf_Data *table = elf_file_section(file, ".eh_frame", &address);
	size_t most = file->symbol_count + (table ? table->d_size / sizeof(struct fde_range) : 0);

	debug_info_load_libdw();
	extents->file = file;
	extents->cfi = dw.dwarf_getcfi_elf(file->elf);
	extents->list = allocated(calloc(most + 1, sizeof(*extents->list)));
	if (table)
		add_unwind_table(extents, (Elf_Data *)table, address);
	for (size_t i = 0; i < file->symbol_count; i++) {
		const struct symbol *symbol = &file->symbols[i];

		if (symbol->is_function && symbol->size)
			extents->list[extents->count++] =
				(struct extent){ symbol->address, symbol->address + symbol->size,
						 false };
	}
	sort_and_merge(extents);
	return extents;
}

void extents_free(struct extents *extents)
{
	if (extents->cfi)
		dw.dwarf_cfi_end(extents->cfi);
	free(extents->list);
	free(extents);
}

static size_t count_before(const struct extents *extents, uint64_t address)
{
	size_t low = 0, high = extents->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (extents->list[middle].start < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct extent *extents_find(const struct extents *extents, uint64_t address)
{
	size_t count = count_before(extents, address + 1);

	return count && address < extents->list[count - 1].end ? &extents->list[count - 1] : NULL;
}

const struct extent *extents_from(const struct extents *extents, uint64_t address)
{
	size_t count = count_before(extents, address);

	return count < extents->count ? &extents->list[count] : NULL;
}

/* With no frame, the canonical frame address is the stack pointer before the call. */
static bool is_bare(const Dwarf_Op *rule, int machine)
{
	if (machine == EM_AARCH64)
		return rule->number == 31 && rule->number2 == 0;
	if (machine == EM_386)
		return rule->number == 4 && rule->number2 == sizeof(uint32_t);
	return rule->number == 7 && rule->number2 == sizeof(uint64_t);
}

bool extents_has_frame(const struct extents *extents, uint64_t address)
{
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;
	bool found = !dw.dwarf_cfi_addrframe(extents->cfi, address, &frame) &&
		     !dw.dwarf_frame_cfa(frame, &rule, &count) && count == 1 &&
		     rule->atom == DW_OP_bregx && !is_bare(rule, extents->file->header.e_machine);

	free(frame);
	return found;
}
