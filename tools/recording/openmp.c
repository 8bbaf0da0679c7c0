// SPDX-License-Identifier: MIT
/*
 * Recognises the workers of an OpenMP team by their start routine. glibc keeps that in a thread's descriptor,
 * a little after the head of its robust list; just where depends on the version.
 */
#include <inttypes.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "recording/openmp.h"
#include "symbol/elf_file.h"
#include "util/capture.h"
#include "util/containers.h"

#define WINDOW_OFFSET 0x330
#define WINDOW_WORDS 10

struct mapping {
	uint64_t start, end, offset, inode;
	const char *path;
};

static bool is_runtime(const char *name)
{
	static const char *const stems[] = { "libgomp", "libomp", "libiomp5" };

	for (size_t i = 0; i < ARRAY_SIZE(stems); i++) {
		if (starts_with(name, stems[i]) && strspn(name + strlen(stems[i]), ".-"))
			return true;
	}
	return false;
}

static TABLE_OF(uint64_t, uint64_t) offsets;

/* Where the routine is in a file that has the runtime linked in; or 0. */
static uint64_t find_in_file(uint32_t tid, const struct mapping *mapping)
{
	static const char *const names[] = { "gomp_thread_start", "_ZL19__kmp_launch_workerPv" };
	struct elf_file *file;
	uint64_t offset = 0;
	const char *why;
	char *path;

	if (hmgeti(offsets, mapping->inode) >= 0)
		return hmget(offsets, mapping->inode);
	path = formatted("/proc/%u/root%s", tid, mapping->path);
	file = elf_file_open(path, mapping->path, &why);
	for (size_t i = 0; file && i < ARRAY_SIZE(names); i++) {
		const struct symbol *symbol = elf_file_symbol(file, names[i]);

		if (symbol)
			elf_file_code_offset(file, symbol->address, &offset);
	}
	if (file)
		hmput(offsets, mapping->inode, offset);
	elf_file_close(file);
	free(path);
	return offset;
}

/* The mappings of files' code. Their paths point into the text. */
static struct mapping *parse_maps(char *text)
{
	struct mapping *list = NULL, each;
	char *line, rights[5];

	while ((line = strsep(&text, "\n"))) {
		each.path = strchr(line, '/');
		if (each.path &&
		    sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64,
			   &each.start, &each.end, rights, &each.offset, &each.inode) == 5 &&
		    strchr(rights, 'x'))
			arrput(list, each);
	}
	return list;
}

static const struct mapping *find_mapping(const struct mapping *list, uint64_t address)
{
	for_each(each, list) {
		if (address >= each->start && address < each->end)
			return each;
	}
	return NULL;
}

/* Its argument follows it, and may be code too. */
static bool learn(struct start_routine **known, uint32_t tid, const uint64_t *words)
{
	char *path = formatted("/proc/%u/maps", tid), *text = capture_file(path, NULL);
	struct mapping *list = parse_maps(text);
	const struct mapping *mapping = NULL;
	struct start_routine routine = { 0 };

	for (size_t i = 0; !mapping && i < WINDOW_WORDS; i++) {
		routine.address = words[i];
		mapping = find_mapping(list, routine.address);
	}
	if (mapping) {
		routine.is_workers = is_runtime(basename(mapping->path)) ||
				     routine.address - mapping->start + mapping->offset ==
					     find_in_file(tid, mapping);
		arrput(*known, routine);
	}
	arrfree(list);
	free(text);
	free(path);
	return routine.is_workers;
}

uint64_t openmp_robust_list(uint32_t tid)
{
	uint64_t head = 0;
	size_t size;

	return syscall(SYS_get_robust_list, tid, &head, &size) ? 0 : head;
}

bool openmp_is_worker(struct start_routine **known, uint32_t tid, uint64_t robust_list)
{
	uint64_t words[WINDOW_WORDS];
	struct iovec here = { words, sizeof(words) },
		     there = { (void *)(robust_list + WINDOW_OFFSET), sizeof(words) };

	if (!robust_list || process_vm_readv((pid_t)tid, &here, 1, &there, 1, 0) != sizeof(words))
		return false;
	for (size_t i = 0; i < WINDOW_WORDS; i++) {
		for_each(routine, *known) {
			if (routine->address == words[i])
				return routine->is_workers;
		}
	}
	return learn(known, tid, words);
}
