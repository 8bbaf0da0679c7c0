// SPDX-License-Identifier: MIT
/*
 * perf unwinds a copied stack with tables that lie outside a file's code, and finds them by their maps.
 * Having the kernel record all maps of data would cost a program that allocates much, so these are made up.
 */
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "flight/segments.h"

/* The file's name follows. */
struct map_record {
	struct perf_event_header head;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	char identity[24];
	uint32_t protection, flags;
};

static bool next_segment(Elf *elf, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(elf, (*index)++, segment)) {
		if (segment->p_type == PT_LOAD)
			return true;
	}
	return false;
}

static void add_for_file(struct bytes *records, struct cursor record, struct map_record map,
			 Elf *elf)
{
	uint64_t in_page = getpagesize() - 1, code_end = map.start + map.size,
		 code_start = map.start;
	GElf_Phdr segment;
	uint64_t bias;
	int index = 0;

	do {
		if (!next_segment(elf, &index, &segment))
			return;
	} while (!(segment.p_flags & PF_X) || (segment.p_offset & ~in_page) != map.offset);
	bias = map.start - (segment.p_vaddr & ~in_page);
	map.head.misc |= PERF_RECORD_MISC_MMAP_DATA;
	map.protection = PROT_READ;
	for (index = 0; next_segment(elf, &index, &segment);) {
		map.start = bias + (segment.p_vaddr & ~in_page);
		map.size = ((segment.p_vaddr & in_page) + segment.p_memsz + in_page) & ~in_page;
		map.offset = segment.p_offset & ~in_page;
		if (segment.p_flags == PF_R &&
		    (map.start >= code_end || map.start + map.size <= code_start))
			memcpy(bytes_add(records, record.at, map.head.size), &map, sizeof(map));
	}
}

void segments_add(struct bytes *records, struct cursor record)
{
	struct cursor name = record;
	struct map_record map;
	struct stat status;
	Elf *elf;
	int fd;

	if (record_head(record).type != PERF_RECORD_MMAP2 || !cursor_take(&name, 1, sizeof(map)))
		return;
	memcpy(&map, record.at, sizeof(map));
	if (!(map.protection & PROT_EXEC) || !memchr(name.at, '\0', name.end - name.at) ||
	    *name.at != '/' || stat(name.at, &status) || !S_ISREG(status.st_mode))
		return;
	fd = open(name.at, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	add_for_file(records, record, map, elf);
	elf_end(elf);
	close(fd);
}
