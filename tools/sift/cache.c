// SPDX-License-Identifier: MIT
/* perf buildid-cache takes files. What is no file is put where perf record would put it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/ask.h"
#include "sift/build_id.h"
#include "sift/cache.h"
#include "util/capture.h"
#include "util/util.h"

/* Well within what the kernel allows for one argument. */
#define LONGEST_LIST 65536

char *cache_folder(void)
{
	int error;
	char *settings = capture_try_output((char *[]){ (char *)perf_path(), "config", NULL },
					    false, &error);
	char *folder = formatted("%s/.debug", getenv("HOME") ?: ".");
	bool wanted = settings;

	for (char *rest = settings, *line; (line = strsep(&rest, "\n"));) {
		if (starts_with(line, "record.build-id="))
			wanted = ends_with(line, "=cache");
		if (starts_with(line, "buildid.dir=")) {
			free(folder);
			folder = formatted("%s", strchr(line, '=') + 1);
		}
	}
	free(settings);
	if (wanted && !equal(folder, "/dev/null"))
		return folder;
	free(folder);
	return NULL;
}

static void make_folders_for(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* It gets its name once it is whole. Only its owner may read it, since it may have the kernel's addresses. */
static bool store(char *path, const char *data, size_t size)
{
	char *draft = formatted("%s.XXXXXX", path);
	bool stored = false;
	int fd;

	make_folders_for(path);
	fd = mkstemp(draft);
	if (fd >= 0) {
		stored = write(fd, data, size) == (ssize_t)size;
		stored = !close(fd) && stored && !rename(draft, path);
		unlink(draft);
	}
	free(draft);
	return stored;
}

static void add_image(const char *folder, const char *name, const char *digits, char *link)
{
	bool is_vdso = equal(name, VDSO_NAME);
	char *path = formatted("%s/%s/%s/%s", folder, name, digits, is_vdso ? "vdso" : "kallsyms");
	char *target = formatted("../../%s/%s", name, digits);
	struct cursor vdso = vdso_image();
	size_t size = vdso.end - vdso.at;
	char *symbols = is_vdso ? NULL : capture_file("/proc/kallsyms", &size);

	if ((is_vdso || symbols) && store(path, symbols ?: vdso.at, size)) {
		make_folders_for(link);
		if (symlink(target, link))
			unlink(path);
	}
	free(symbols);
	free(target);
	free(path);
}

static void add_files(struct bytes *list)
{
	int error;

	if (!list->size)
		return;
	list->data[list->size - 1] = '\0';
	free(capture_try_output(
		(char *[]){ (char *)perf_path(), "buildid-cache", "--add", list->data, NULL }, true,
		&error));
	list->size = 0;
}

static void add_program(const char *folder, const char *name, struct bytes *list)
{
	struct build_id id = build_id_read(name);
	char digits[2 * sizeof(id.bytes) + 1] = "", *link;

	for (size_t i = 0; i < id.size; i++)
		snprintf(digits + 2 * i, sizeof("ff"), "%02x", id.bytes[i]);
	link = formatted("%s/.build-id/%.2s/%s", folder, digits, digits + 2);
	if (id.size && access(link, F_OK)) {
		if (name[0] != '/') {
			add_image(folder, name, digits, link);
		} else if (!strchr(name, ',')) {
			bytes_add(list, name, strlen(name));
			bytes_add(list, ",", 1);
		}
	}
	free(link);
}

void cache_programs(const struct words *names)
{
	char *folder = names->count ? cache_folder() : NULL;
	struct bytes list = { 0 };

	for (size_t i = 0; folder && i < names->count; i++) {
		add_program(folder, names->list[i], &list);
		if (list.size > LONGEST_LIST)
			add_files(&list);
	}
	add_files(&list);
	bytes_free(&list);
	free(folder);
}
