// SPDX-License-Identifier: MIT
/* Finds a build ID as the kernel does, in the notes that the program headers name. */
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sift/build_id.h"
#include "util/capture.h"
#include "util/util.h"

static struct build_id from_notes(struct cursor notes)
{
	struct build_id id = { 0 };

	while (!id.size && !notes.overrun) {
		uint64_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const char *name = cursor_take(&notes, (name_size + 3) / 4, 4);
		const char *value = cursor_take(&notes, (size + 3) / 4, 4);

		if (value && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(name, ELF_NOTE_GNU, name_size)) {
			id.size = size < sizeof(id.bytes) ? size : sizeof(id.bytes);
			memcpy(id.bytes, value, id.size);
		}
	}
	return id;
}

/* Ends the descriptor, which may be NULL. */
static struct build_id from_elf(Elf *elf)
{
	struct build_id id = { 0 };
	GElf_Phdr segment;

	for (int i = 0; !id.size && gelf_getphdr(elf, i, &segment); i++) {
		const Elf_Data *notes;

		if (segment.p_type != PT_NOTE)
			continue;
		notes = elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz,
					     ELF_T_BYTE);
		if (notes)
			id = from_notes(cursor_of(notes->d_buf, notes->d_size));
	}
	elf_end(elf);
	return id;
}

/* Its section headers come last. */
struct cursor vdso_image(void)
{
	const Elf64_Ehdr *top = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);

	return top ? cursor_of(top, top->e_shoff + (size_t)top->e_shnum * top->e_shentsize) :
		     cursor_of("", 0);
}

static struct build_id from_file(const char *path)
{
	struct build_id id = { 0 };
	struct stat status;
	int fd = -1;

	if (!stat(path, &status) && S_ISREG(status.st_mode))
		fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		id = from_elf(elf_begin(fd, ELF_C_READ, NULL));
		close(fd);
	}
	return id;
}

struct build_id build_id_read(const char *name)
{
	struct cursor vdso = vdso_image();
	struct bytes copy = { 0 };
	struct build_id id;

	elf_version(EV_CURRENT);
	if (equal(name, VDSO_NAME)) {
		bytes_add(&copy, vdso.at, vdso.end - vdso.at);
		id = from_elf(elf_memory(copy.data, copy.size));
	} else if (equal(name, KERNEL_NAME)) {
		copy.data = capture_file("/sys/kernel/notes", &copy.size);
		id = from_notes(cursor_of(copy.data, copy.size));
	} else {
		id = from_file(name);
	}
	bytes_free(&copy);
	return id;
}
