// SPDX-License-Identifier: MIT
/*
 * Keeps a profile from getting the names of another build. perf checks a file against its build ID, but
 * if the profile has none, it takes whatever is at the path now. Then the file must have the inode that
 * was mapped, and must not have been touched since.
 */
#include <fcntl.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "report/builds.h"
#include "sift/cache.h"
#include "util/containers.h"

#define KERNEL "[kernel.kallsyms]"
#define VDSO "[vdso]"

struct build {
	char *path;
	int pid; /* of its latest mapping */
	char *id; /* NULL if the profile has none */
	bool in_header; /* perf read its build ID at the end of the run */
	bool is_foreign; /* any names that perf finds are another build's */
	bool has_names;
	uint64_t nameless_samples;
	uint64_t checked_inode, checked_generation; /* of its latest mapping */
	bool is_checked;
};

struct mapping {
	int pid;
	const char *id; /* up to a >; or NULL */
	uint64_t inode, generation; /* 0 if not known */
	const char *path;
};

struct known_build {
	char *key;
	struct build *value;
};

static struct known_build *builds; /* the kernel's is the first */
static struct statx_timestamp begun, ended;

static struct build *build_for(const char *path)
{
	struct build *build = shget(builds, path);

	if (!build) {
		build = allocated(calloc(1, sizeof(*build)));
		build->path = formatted("%s", path);
		shput(builds, build->path, build);
	}
	return build;
}

void builds_begin(const struct features *features)
{
	struct utsname now;
	bool other_kernel =
		features->release && !uname(&now) && !equal(features->release, now.release);

	begun = features->begun;
	ended = features->ended;
	build_for(KERNEL)->is_foreign = other_kernel && !features->kernel_identified;
	build_for(VDSO)->is_foreign = other_kernel && !words_have(&features->identified, VDSO);
	for (size_t i = 0; i < features->identified.count; i++) {
		struct build *build = build_for(features->identified.list[i]);

		build->in_header = true;
		build->id = build->id ?: formatted("%s", features->ids.list[i]);
	}
}

/*
 * PERF_RECORD_MMAP2 PID/TID: [START(SIZE) @ OFFSET MAJOR:MINOR INODE GENERATION]: r-xp PATH
 * A build ID, as <ID>, takes the place of the device and the inode. PERF_RECORD_MMAP has neither.
 */
static bool parse_mapping(struct mapping *mapping, const char *line)
{
	const char *offset = strstr(line, " @ "), *end = offset ? strstr(offset, "]: ") : NULL;
	const char *path = end ? strchr(end + strlen("]: "), ' ') : NULL, *id, *device;
	char *rest;

	if (!path)
		return false;
	*mapping = (struct mapping){ .pid = (int)strtol(strchr(line, ' '), NULL, 10),
				     .path = path + 1 };
	id = memchr(offset, '<', end - offset);
	mapping->id = id && id[1] != '>' ? id + 1 : NULL;
	device = memchr(offset, ':', end - offset);
	if (device) {
		mapping->inode = strtoull(strchr(device, ' '), &rest, 10);
		mapping->generation = strtoull(rest, NULL, 10);
	}
	return true;
}

/* Like perf, it looks in the container of a process that is still there. The caller frees it. */
static char *find_file(const struct mapping *mapping, struct statx *status)
{
	const unsigned int wanted = STATX_BASIC_STATS | STATX_BTIME;
	char *path = formatted("/proc/%d/root%s", mapping->pid, mapping->path);

	if (statx(AT_FDCWD, path, 0, wanted, status)) {
		free(path);
		if (statx(AT_FDCWD, mapping->path, 0, wanted, status))
			return NULL;
		path = formatted("%s", mapping->path);
	}
	return path;
}

/* A new file often gets the number of the one that it replaces, but with another generation. */
static bool is_same_inode(const struct mapping *mapping, const char *path, uint64_t inode)
{
	long generation = 0;
	int fd;

	/* overlayfs puts its layer in the high bits. */
	if (mapping->inode && (uint32_t)mapping->inode != (uint32_t)inode)
		return false;
	/* perf inject gives each file of generated code the generation 1. */
	fd = mapping->generation > 1 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
	if (fd < 0)
		return true;
	if (ioctl(fd, FS_IOC_GETVERSION, &generation))
		generation = 0;
	close(fd);
	return !generation || (uint32_t)generation == (uint32_t)mapping->generation;
}

/* Nothing is after a time that is not known. */
static bool is_after(struct statx_timestamp time, struct statx_timestamp other)
{
	return other.tv_sec && (time.tv_sec != other.tv_sec ? time.tv_sec > other.tv_sec :
							      time.tv_nsec > other.tv_nsec);
}

static bool is_foreign(const struct build *build, const struct mapping *mapping, const char *path,
		       const struct statx *status)
{
	/* A file that took the place of this one during the run gave the header its own ID. */
	if (build->in_header)
		return !is_after(begun, status->stx_btime) && is_after(ended, begun) &&
		       !is_after(status->stx_btime, ended) &&
		       !is_same_inode(mapping, path, status->stx_ino);
	return is_after(status->stx_ctime, ended) || !is_same_inode(mapping, path, status->stx_ino);
}

static void check_file(struct build *build, const struct mapping *mapping)
{
	struct statx status;
	char *path = find_file(mapping, &status);

	if (path && S_ISREG(status.stx_mode))
		build->is_foreign |= is_foreign(build, mapping, path, &status);
	free(path);
}

void builds_note_mapping(const char *line)
{
	struct mapping mapping;
	struct build *build;

	if (!parse_mapping(&mapping, line))
		return;
	build = build_for(mapping.path);
	build->pid = mapping.pid;
	if (mapping.id) {
		build->id = build->id ?: allocated(strndup(mapping.id, strcspn(mapping.id, ">")));
		if (starts_with(mapping.path, KERNEL))
			builds_kernel()->is_foreign = false;
		return;
	}
	if (mapping.path[0] != '/' || (build->is_checked && build->checked_inode == mapping.inode &&
				       build->checked_generation == mapping.generation))
		return;
	build->is_checked = true;
	build->checked_inode = mapping.inode;
	build->checked_generation = mapping.generation;
	check_file(build, &mapping);
}

struct build *builds_find(const char *path)
{
	return shget(builds, path);
}

struct build *builds_kernel(void)
{
	return builds[0].value;
}

bool build_note_frame(struct build *build, bool named, bool is_innermost)
{
	if (!build)
		return named;
	named &= !build->is_foreign;
	build->has_names |= named;
	build->nameless_samples += is_innermost && !named;
	return named;
}

const char *build_path(const struct build *build)
{
	return build->path;
}

char *build_id_of_file(const struct elf_file *file)
{
	const size_t before_id = sizeof(GElf_Nhdr) + sizeof(ELF_NOTE_GNU);
	uint64_t address;
	const Elf_Data *note = elf_file_section(file, ".note.gnu.build-id", &address);

	return note && note->d_size > before_id ?
		       build_id_text((uint8_t *)note->d_buf + before_id, note->d_size - before_id) :
		       NULL;
}

/* perf pads a short ID with zeros. */
static bool has_other_id(const struct elf_file *file, const char *id)
{
	char *present = build_id_of_file(file);
	bool is_other = present && !starts_with(id, present);

	free(present);
	return is_other;
}

/* Takes the path over. Returns NULL if another build is there. */
static struct elf_file *open_at(const struct build *build, char *path)
{
	const char *why;
	struct elf_file *file = path ? elf_file_open(path, build->path, &why) : NULL;
	char *id = file && build->id ? build_id_of_file(file) : NULL;

	if (file && build->id && !(id && starts_with(build->id, id))) {
		elf_file_close(file);
		file = NULL;
	}
	free(id);
	free(path);
	return file;
}

/* The cache goes by the ID at its own length: 20 bytes from GNU ld, or 16 or 8 from other linkers. */
static struct elf_file *open_cached(const struct build *build)
{
	static const int digits[] = { 40, 32, 16 };
	char *folder = build->id && strlen(build->id) > 2 ? cache_folder() : NULL;
	struct elf_file *file = NULL;

	for (size_t i = 0; folder && !file && i < ARRAY_SIZE(digits); i++)
		file = open_at(build, formatted("%s/.build-id/%.2s/%.*s/elf", folder, build->id,
						digits[i] - 2, build->id + 2));
	free(folder);
	return file;
}

struct elf_file *build_open(const struct build *build)
{
	struct mapping mapping = { .pid = build->pid, .path = build->path };
	struct statx status;

	if (build->is_foreign || build->path[0] != '/')
		return NULL;
	return open_at(build, find_file(&mapping, &status)) ?: open_cached(build);
}

/* One that has names was found in perf's cache. */
static bool has_changed(const struct build *build)
{
	struct elf_file *file;
	const char *why;
	bool is_other;

	if (build->is_foreign || !build->id || build->has_names || build->path[0] != '/')
		return build->is_foreign;
	file = elf_file_open(build->path, build->path, &why);
	is_other = file && has_other_id(file, build->id);
	elf_file_close(file);
	return is_other;
}

struct changed_builds builds_end(void)
{
	struct changed_builds changed = { 0 };
	uint64_t most = 0;

	for (ptrdiff_t i = 0; i < shlen(builds); i++) {
		struct build *build = builds[i].value;

		if (build->nameless_samples && has_changed(build)) {
			changed.samples += build->nameless_samples;
			if (build->nameless_samples > most) {
				most = build->nameless_samples;
				free(changed.path);
				changed.path = formatted("%s", build->path);
			}
		}
		free(build->path);
		free(build->id);
		free(build);
	}
	shfree(builds);
	return changed;
}
