// SPDX-License-Identifier: MIT
/* Makes the file that a program maps: the recorder's code, and the arena. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "recording/clock.h"
#include "recording/memory.h"
#include "util/util.h"

__asm__(".pushsection .rodata; recorder_code: .incbin \"" RECORDER_CODE
	"\"; recorder_code_end: .popsection");
extern const char recorder_code[] __attribute__((visibility("hidden")));
extern const char recorder_code_end[] __attribute__((visibility("hidden")));

struct arena *arena;
static char *variable;

static uint64_t namespace_at(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : status.st_ino;
}

/* The kernel marks a robust mutex when its holder dies, however that happens. */
static void hold_for_life(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t kind;

	pthread_mutexattr_init(&kind);
	pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(mutex, &kind);
	pthread_mutex_lock(mutex);
	pthread_mutexattr_destroy(&kind);
}

static void set_rules(const struct rules *rules)
{
	arena->starts_open = rules->start == PERFGATE_START_OPEN;
	arena->names_measure = arena->starts_open || !(rules->flags & PERFGATE_CONFIG_IGNORE_NAMES);
	arena->has_strict_paths = rules->flags & PERFGATE_CONFIG_STRICT_PATHS;
	arena->keeps_rows = rules->keeps_rows;
	arena->logs_calls = rules->records_calls;
	arena->nr_selected = rules->selected.count;
	for (size_t i = 0; i < rules->selected.count; i++)
		strncpy(arena->selected[i], rules->selected.list[i], PERFGATE_MAX_NAME);
}

/* The limit on the size of files holds for memory too, and passing it is fatal. */
static bool set_size(int fd, rlim_t size)
{
	struct rlimit limit;
	int error;

	getrlimit(RLIMIT_FSIZE, &limit);
	if (limit.rlim_max < size)
		die("the limit on the size of files is below the %lu MB of memory that perfgate shares with the program. Raise ulimit -f, or set only its soft limit",
		    (unsigned long)(size >> 20) + 1);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
	error = ftruncate(fd, (off_t)size);
	setrlimit(RLIMIT_FSIZE, &limit);
	return !error;
}

/*
 * A daemon can outlive perfgate, and then another process can have its id. The token keeps a program
 * from running that one's file. The seals keep the program from taking the pages away under us.
 */
void memory_open(const struct rules *rules)
{
	int fd = memfd_create(RECORDER_FILE, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	char token[RECORDER_TOKEN_BYTES + 1], self[16] = { 0 }, *file;
	unsigned long long secret[2];

	require(fd >= 0 && set_size(fd, RECORDER_CODE_BYTES + ARENA_MAPPED) &&
			!fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) &&
			getrandom(secret, sizeof(secret), GRND_INSECURE) == sizeof(secret) &&
			readlink("/proc/self", self, sizeof(self) - 1) > 0,
		"make the memory for the program's regions");
	file = mmap(NULL, RECORDER_CODE_BYTES + ARENA_MAPPED, PROT_READ | PROT_WRITE, MAP_SHARED,
		    fd, 0);
	require(file != MAP_FAILED, "map the memory for the program's regions");
	snprintf(token, sizeof(token), "%016llx%016llx", secret[0], secret[1]);
	memcpy(file, recorder_code, (uintptr_t)recorder_code_end - (uintptr_t)recorder_code);
	memcpy(file, token, RECORDER_TOKEN_BYTES);
	variable = formatted("%s/proc/%s/fd/%d", token, self, fd);

	arena = (struct arena *)(file + RECORDER_CODE_BYTES);
	arena->used_bytes = (sizeof(*arena) + ARENA_PAGE - 1) / ARENA_PAGE * ARENA_PAGE;
	arena->pid_namespace = namespace_at("/proc/self/ns/pid");
	arena->time_namespace = namespace_at("/proc/self/ns/time");
	arena->clock = clock_begin();
	set_rules(rules);
	hold_for_life((pthread_mutex_t *)arena->mutex);
}

void memory_export(void)
{
	require(!setenv(RECORDER_VARIABLE, variable, 1), "set a variable");
}

void memory_end(void)
{
	SHARED_STORE(arena->has_ended, true);
}

void memory_release(void)
{
	size_t page = getpagesize(), first = roundup(sizeof(*arena), page);

	madvise((char *)arena + first, ARENA_BYTES - first, MADV_REMOVE);
}
