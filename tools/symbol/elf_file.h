/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_SYMBOL_ELF_FILE_H
#define TOOLS_SYMBOL_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct symbol {
	const char *name;
	char *readable; /* such as "ns::solve(int)"; NULL until demangle_file() */
	uint64_t address;
	uint64_t size; /* 0 if it is not known */
	bool is_function; /* and defined in this file */
	bool is_indirect; /* an IFUNC: the address is that of its resolver */
	bool is_imported;
	bool is_local;
};

/* An open program or shared library. */
struct elf_file {
	struct elf_file *next;
	char *name; /* its path, as people know it */
	pid_t process; /* under whose root directory that path is; 0 for our own */
	int fd;
	struct stat status;
	Elf *elf;
	GElf_Ehdr header;
	char *interpreter; /* NULL if it is linked statically, as for most libraries */
	bool is_library;
	bool is_go;
	bool has_exception_table;
	bool has_symbol_table; /* the full one, which stripping removes */
	struct symbol *symbols; /* of both tables, so some appear twice */
	size_t symbol_count;
	struct debug_info *debug; /* NULL until elf_file_load_debug() */
};

/* The first instruction of a function, one of its exits, or the place of a USDT probe. */
struct entry_point {
	const struct elf_file *file;
	const char *symbol;
	const char *given; /* its name in --function; one pointer for all entries of a function */
	uint64_t address;
	uint64_t offset;
	uint64_t semaphore; /* the offset of the count that tells a probe's code to run it, or 0 */
	const char *arguments; /* of a USDT probe, as its note has them */
};

struct places {
	struct entry_point *list;
};

/* What the loader puts in an entry of the global offset table. */
struct got_entry {
	const char *name; /* of the symbol that it looks up; NULL if it needs none */
	uint64_t address;
	bool is_indirect; /* the address is that of an IFUNC's resolver */
};

/* Returns NULL, and the reason in *why, unless it is a sound program or library. */
struct elf_file *elf_file_open(const char *path, const char *name, const char **why);

/* Closes a whole list. */
void elf_file_close(struct elf_file *list);

/* The member of a list that is the same file, if any. */
struct elf_file *elf_file_find(struct elf_file *list, const struct elf_file *file);

/* Appends a file to a list, or closes it if it is there already. Returns the member. */
struct elf_file *elf_file_add(struct elf_file **list, struct elf_file *file);

/* Whether it is built for the same kind of machine as perfgate. */
bool elf_file_is_native(const struct elf_file *file);

/* Adds the functions that only its debug file names. The first call moves file->symbols. */
void elf_file_load_debug(struct elf_file *file);

const struct symbol *elf_file_symbol(const struct elf_file *file, const char *name);

/* The contents of a section, or NULL. They last as long as the file. */
const Elf_Data *elf_file_section(const struct elf_file *file, const char *name, uint64_t *address);

/* Whether its constants have these bytes. */
bool elf_file_has_text(const struct elf_file *file, const char *text);

/* Finds where in the file an address is. Returns false if no code is there. */
bool elf_file_code_offset(const struct elf_file *file, uint64_t address, uint64_t *offset);

/* The same for data that a program can write. */
bool elf_file_data_offset(const struct elf_file *file, uint64_t address, uint64_t *offset);

/* Reads from a segment that has that access, such as PF_X. Returns how many bytes it got. */
size_t elf_file_read(const struct elf_file *file, uint32_t access, uint64_t address, void *to,
		     size_t size);

/* Returns false if the address is not in the global offset table. */
bool elf_file_got_entry(const struct elf_file *file, uint64_t address, struct got_entry *entry);

#endif
