// SPDX-License-Identifier: MIT
/* Reads programs and libraries with libelf. Nothing in a file is trusted to be in range. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "symbol/debug_info.h"
#include "symbol/elf_file.h"
#include "util/shortage.h"
#include "util/util.h"

#define DAMAGED "it is truncated or damaged"

#ifdef __aarch64__
#define NATIVE_MACHINE EM_AARCH64
#else
#define NATIVE_MACHINE EM_X86_64
#endif

static bool fits(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	uint64_t total = file->status.st_size;

	return offset <= total && size <= total - offset;
}

static bool read_segments(struct elf_file *file)
{
	for (int i = 0; i < file->header.e_phnum; i++) {
		char path[PATH_MAX] = "";
		GElf_Phdr segment;

		if (!gelf_getphdr(file->elf, i, &segment) ||
		    !fits(file, segment.p_offset, segment.p_filesz))
			return false;
		if (segment.p_type != PT_INTERP || file->interpreter)
			continue;
		if (segment.p_filesz >= sizeof(path) ||
		    pread(file->fd, path, segment.p_filesz, segment.p_offset) < 0)
			return false;
		file->interpreter = allocated(strdup(path));
	}
	return true;
}

static struct symbol make_symbol(const char *name, const GElf_Sym *entry)
{
	int type = GELF_ST_TYPE(entry->st_info);
	bool imported = entry->st_shndx == SHN_UNDEF;

	return (struct symbol){
		.name = name,
		.address = entry->st_value,
		.size = entry->st_size,
		.is_function = !imported && (type == STT_FUNC || type == STT_GNU_IFUNC),
		.is_indirect = type == STT_GNU_IFUNC,
		.is_imported = imported,
		.is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL,
	};
}

static bool read_symbols(struct elf_file *file, Elf_Data *data, size_t strings)
{
	GElf_Sym entry;

	file->symbols = allocated(reallocarray(
		file->symbols, file->symbol_count + data->d_size / sizeof(Elf32_Sym) + 1,
		sizeof(*file->symbols)));
	for (int i = 1; gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(file->elf, strings, entry.st_name);

		if (!name)
			return false;
		file->symbols[file->symbol_count++] = make_symbol(name, &entry);
	}
	return true;
}

/* libc has an interpreter too, and a static position-independent program has none. */
static void read_dynamic(struct elf_file *file, Elf_Data *data)
{
	bool named = false, program = false;
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
		named |= entry.d_tag == DT_SONAME;
		program |= entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE);
	}
	file->is_library =
		file->header.e_type == ET_DYN && !program && (named || !file->interpreter);
}

static bool read_section(struct elf_file *file, Elf_Scn *section, size_t names)
{
	const char *name;
	GElf_Shdr header;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header))
		return false;
	name = elf_strptr(file->elf, names, header.sh_name);
	file->is_go |= equal(name, ".go.buildinfo") || equal(name, ".note.go.buildid") ||
		       equal(name, ".gopclntab");
	file->has_exception_table |= equal(name, ".gcc_except_table");
	file->has_symbol_table |= header.sh_type == SHT_SYMTAB;
	if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM &&
	    header.sh_type != SHT_DYNAMIC)
		return true;

	data = elf_getdata(section, NULL);
	if (!data)
		return false;
	if (header.sh_type != SHT_DYNAMIC)
		return read_symbols(file, data, header.sh_link);
	read_dynamic(file, data);
	return true;
}

/* Returns what is wrong with the file, if anything. */
static const char *read_file(struct elf_file *file)
{
	const GElf_Ehdr *header = &file->header;
	char magic[SELFMAG] = "";
	Elf_Scn *section = NULL;
	size_t names;

	if (file->fd < 0 || fstat(file->fd, &file->status))
		return strerror(errno);
	if (!S_ISREG(file->status.st_mode))
		return "it is not a regular file";
	if (pread(file->fd, magic, SELFMAG, 0) < 0 || memcmp(magic, ELFMAG, SELFMAG) != 0)
		return "it is not an ELF file";

	/* Not mapped, since a file that shrinks would then raise SIGBUS. */
	file->elf = elf_begin(file->fd, ELF_C_READ, NULL);
	if (!file->elf || !gelf_getehdr(file->elf, &file->header))
		return DAMAGED;
	if (header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return "it is neither a program nor a shared library";
	/* libelf takes a file whose section table is cut off for one that has none. */
	if (!fits(file, header->e_shoff, (uint64_t)header->e_shnum * header->e_shentsize) ||
	    !read_segments(file) || elf_getshdrstrndx(file->elf, &names))
		return DAMAGED;
	while ((section = elf_nextscn(file->elf, section))) {
		if (!read_section(file, section, names))
			return DAMAGED;
	}
	return NULL;
}

struct elf_file *elf_file_open(const char *path, const char *name, const char **why)
{
	struct elf_file *file = allocated(calloc(1, sizeof(*file)));

	elf_version(EV_CURRENT);
	file->name = allocated(strdup(name));
	errno = 0;
	/* Opening a FIFO would wait for a writer. */
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	*why = read_file(file);
	if (!*why)
		return file;
	shortage_check(errno, "read", name);
	elf_file_close(file);
	return NULL;
}

void elf_file_load_debug(struct elf_file *file)
{
	int count;

	if (file->debug)
		return;
	file->debug = debug_info_open(file->fd, file->name, file->process);
	count = file->has_symbol_table ? 0 : debug_info_symbol_count(file->debug);
	if (count)
		file->symbols = allocated(reallocarray(file->symbols, file->symbol_count + count,
						       sizeof(*file->symbols)));
	for (int i = 1; i < count; i++) {
		GElf_Sym entry;
		const char *name = debug_info_symbol(file->debug, i, &entry);

		if (name && make_symbol(name, &entry).is_function)
			file->symbols[file->symbol_count++] = make_symbol(name, &entry);
	}
}

void elf_file_close(struct elf_file *list)
{
	while (list) {
		struct elf_file *next = list->next;

		debug_info_free(list->debug);
		elf_end(list->elf);
		if (list->fd >= 0)
			close(list->fd);
		for (size_t i = 0; i < list->symbol_count; i++)
			free(list->symbols[i].readable);
		free(list->symbols);
		free(list->interpreter);
		free(list->name);
		free(list);
		list = next;
	}
}

struct elf_file *elf_file_find(struct elf_file *list, const struct elf_file *file)
{
	while (list && (list->status.st_dev != file->status.st_dev ||
			list->status.st_ino != file->status.st_ino))
		list = list->next;
	return list;
}

struct elf_file *elf_file_add(struct elf_file **list, struct elf_file *file)
{
	struct elf_file *known = elf_file_find(*list, file);

	if (known) {
		elf_file_close(file);
		return known;
	}
	while (*list)
		list = &(*list)->next;
	*list = file;
	return file;
}

bool elf_file_is_native(const struct elf_file *file)
{
	return file->header.e_machine == NATIVE_MACHINE &&
	       file->header.e_ident[EI_CLASS] == ELFCLASS64;
}

const struct symbol *elf_file_symbol(const struct elf_file *file, const char *name)
{
	for (size_t i = 0; i < file->symbol_count; i++) {
		if (equal(file->symbols[i].name, name))
			return &file->symbols[i];
	}
	return NULL;
}

const Elf_Data *elf_file_section(const struct elf_file *file, const char *name, uint64_t *address)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names))
		return NULL;
	while ((section = elf_nextscn(file->elf, section))) {
		const Elf_Data *data;

		if (!gelf_getshdr(section, &header) ||
		    !equal(elf_strptr(file->elf, names, header.sh_name), name))
			continue;
		*address = header.sh_addr;
		data = elf_getdata(section, NULL);
		return data && data->d_buf ? data : NULL;
	}
	return NULL;
}

bool elf_file_has_text(const struct elf_file *file, const char *text)
{
	uint64_t address;
	const Elf_Data *data = elf_file_section(file, ".rodata", &address);

	return data && memmem(data->d_buf, data->d_size, text, strlen(text));
}

static bool find_offset(const struct elf_file *file, uint32_t access, uint64_t address,
			uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & access) &&
		    address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz) {
			*offset = address - segment.p_vaddr + segment.p_offset;
			return true;
		}
	}
	return false;
}

bool elf_file_code_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	return find_offset(file, PF_X, address, offset);
}

bool elf_file_data_offset(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	return find_offset(file, PF_W, address, offset);
}

size_t elf_file_read(const struct elf_file *file, uint32_t access, uint64_t address, void *to,
		     size_t size)
{
	uint64_t offset;
	ssize_t got =
		find_offset(file, access, address, &offset) ? pread(file->fd, to, size, offset) : 0;

	return got < 0 ? 0 : got;
}

static bool section_holds(const struct elf_file *file, const char *name, uint64_t address)
{
	uint64_t start;
	const Elf_Data *data = elf_file_section(file, name, &start);

	return data && address - start < data->d_size;
}

static const char *symbol_name(const struct elf_file *file, size_t table, size_t index)
{
	Elf_Scn *section = elf_getscn(file->elf, table);
	GElf_Shdr header;
	GElf_Sym entry;

	if (!index || !gelf_getshdr(section, &header) ||
	    !gelf_getsym(elf_getdata(section, NULL), index, &entry))
		return NULL;
	return elf_strptr(file->elf, header.sh_link, entry.st_name);
}

static void relocate(const struct elf_file *file, Elf_Scn *section, uint64_t address,
		     struct got_entry *entry)
{
	int machine = file->header.e_machine;
	unsigned int indirect = machine == EM_AARCH64 ? R_AARCH64_IRELATIVE :
				machine == EM_386     ? R_386_IRELATIVE :
							R_X86_64_IRELATIVE;
	GElf_Shdr header;
	Elf_Data *data;
	GElf_Rela rela;
	GElf_Rel rel;

	if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
	    (header.sh_type != SHT_RELA && header.sh_type != SHT_REL))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0;; i++) {
		if (gelf_getrel(data, i, &rel))
			rela = (GElf_Rela){ rel.r_offset, rel.r_info, entry->address };
		else if (!gelf_getrela(data, i, &rela))
			return;
		if (rela.r_offset == address)
			*entry = (struct got_entry){
				symbol_name(file, header.sh_link, GELF_R_SYM(rela.r_info)),
				rela.r_addend, GELF_R_TYPE(rela.r_info) == indirect
			};
	}
}

bool elf_file_got_entry(const struct elf_file *file, uint64_t address, struct got_entry *entry)
{
	Elf_Scn *section = NULL;

	if (!section_holds(file, ".got", address) && !section_holds(file, ".got.plt", address))
		return false;
	*entry = (struct got_entry){ 0 };
	elf_file_read(file, PF_R, address, &entry->address,
		      file->header.e_machine == EM_386 ? sizeof(uint32_t) : sizeof(uint64_t));
	while ((section = elf_nextscn(file->elf, section)))
		relocate(file, section, address, entry);
	return true;
}
