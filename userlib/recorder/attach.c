// SPDX-License-Identifier: MIT
/*
 * The recorder's way into a program. A program maps this code from perfgate's file, as the kernel maps the
 * vDSO, so it serves static programs too. It has no C library, no relocation and no variable.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "../syscall.h"
#include "local.h"

#define PRIVATE_PAGES (MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK) /* the last keeps huge pages away */
#define READ_WRITE (PROT_READ | PROT_WRITE)

extern const char code_start[];

static void *map(size_t size, int flags, long fd, long offset)
{
	long address = raw_syscall(__NR_mmap, 0, (long)size, READ_WRITE, flags, fd, offset);

	return address < 0 ? NULL : (void *)address;
}

static struct local *add_local(struct process *process, struct local **chain, uintptr_t pointer)
{
	struct local *local = map(sizeof(*local), PRIVATE_PAGES, -1, 0);

	if (!local)
		return NULL;
	local->thread_pointer = pointer;
	local->next = SHARED_LOAD(*chain);
	local->process = process;
	local->arena = process->arena;
	local->incarnation = process->incarnation;
	local->clock = process->arena->clock;
	while (!__atomic_compare_exchange_n(chain, &local->next, local, true, __ATOMIC_RELEASE,
					    __ATOMIC_ACQUIRE))
		;
	return local;
}

/* The last of a chain, since a signal handler may have added one while its thread was doing so. */
static struct local *find_local(struct local **chain, uintptr_t pointer)
{
	struct local *found = NULL;

	for (struct local *local = SHARED_LOAD(*chain); local; local = local->next)
		found = local->thread_pointer == pointer ? local : found;
	return found;
}

/* A later thread can have the same stack, and once ids wrap, the same id. */
static bool is_own(const struct local *local, uint32_t tid)
{
	const struct thread *thread = local->thread;

	return local->tid == tid &&
	       (!thread || (SHARED_LOAD(thread->tid) == tid && thread->made_ns == local->made_ns));
}

/* After a fork, the one thread that the child has goes on with its block. */
static bool may_be_parents(const struct local *local, uint32_t tid)
{
	return local->thread && local->number != local->incarnation->number &&
	       tid == short_syscall(__NR_getpid, 0, 0, 0, 0);
}

static void start_afresh(struct local *local, uint32_t tid)
{
	__builtin_memset(&local->block, 0, sizeof(local->block));
	local->block.self = (uintptr_t)&local->block;
	local->block.hook =
		(uintptr_t)(local->arena->nr_counters ? hook_without_signals : hook_boundary);
	local->block.notify = PERFGATE_MARKER_SLOTS;
	local->block.hears_spans = PERFGATE_MARKER_SLOTS;
	local->quick_number = NOT_QUICK;
	local->thread = NULL;
	local->is_adopted = local->has_handlers = false;
	local->nr_passed = 0;
	local->busy = local->nr_deferred = local->nr_dropped = local->nr_names = 0;
	local->number = local->incarnation->number;
	SHARED_STORE(local->tid, tid);
}

static struct perfgate_marker *find_block(struct process *process)
{
	uintptr_t pointer = (uintptr_t)__builtin_thread_pointer();
	struct local **chain =
		&process->chains[(pointer * 0x9e3779b97f4a7c15 >> 32) % LOCAL_CHAINS];
	uint32_t tid = identity_tid(process);
	struct local *local = find_local(chain, pointer);

	if (!local && add_local(process, chain, pointer))
		local = find_local(chain, pointer);
	if (!local)
		return NULL;
	if (may_be_parents(local, tid))
		local->is_adopted = true;
	else if (!is_own(local, tid))
		start_afresh(local, tid);
	return &local->block;
}

static bool has_text(const char *line, const char *text)
{
	for (; *line; line++) {
		size_t same = 0;

		while (text[same] && text[same] == line[same])
			same++;
		if (!text[same])
			return true;
	}
	return false;
}

static struct process *process_in(const char *line)
{
	uintptr_t address = 0;

	if (!has_text(line, " rw-p ") || !has_text(line, "/memfd:" RECORDER_FILE))
		return NULL;
	for (; *line != '-'; line++)
		address = 16 * address + (*line <= '9' ? *line - '0' : *line - 'a' + 10);
	return (struct process *)address;
}

/* Each library with markers comes here. The first leaves a private mapping of the file for the others. */
static struct process *find_process(void)
{
	long maps = short_syscall(__NR_openat, AT_FDCWD, (long)"/proc/self/maps", O_CLOEXEC, 0),
	     got;
	struct process *found = NULL;
	char chunk[1024] = { 0 }, line[160];
	size_t length = 0;

	while (!found &&
	       (got = short_syscall(__NR_read, maps, (long)chunk, sizeof(chunk), 0)) > 0) {
		for (long i = 0; !found && i < got; i++) {
			line[length] = chunk[i] == '\n' ? '\0' : chunk[i];
			found = chunk[i] == '\n' ? process_in(line) : NULL;
			length = chunk[i] == '\n' ? 0 : length + (length < sizeof(line) - 1);
		}
	}
	short_syscall(__NR_close, maps, 0, 0, 0);
	return found;
}

static struct process *add_process(long fd, uintptr_t vdso)
{
	struct arena *arena = map(ARENA_MAPPED, MAP_SHARED, fd, RECORDER_CODE_BYTES);
	struct incarnation *incarnation = map(sizeof(*incarnation), PRIVATE_PAGES, -1, 0);
	struct process *process = NULL;

	if (arena && incarnation && request_is_heard(arena) && identity_is_shared(arena) &&
	    !short_syscall(__NR_madvise, (long)incarnation, 1, MADV_WIPEONFORK, 0))
		process = map(sizeof(*process), MAP_PRIVATE, fd, 0);
	if (!process) {
		short_syscall(__NR_munmap, (long)arena, arena ? ARENA_MAPPED : 0, 0, 0);
		short_syscall(__NR_munmap, (long)incarnation, !!incarnation, 0, 0);
		return NULL;
	}
	short_syscall(__NR_madvise, (long)arena, ARENA_MAPPED, MADV_DONTDUMP, 0);
	__builtin_memset(process, 0, sizeof(*process));
	process->arena = arena;
	process->incarnation = incarnation;
	if (vdso && arena->clock.in_vdso)
		process->clock_gettime = (int (*)(int, void *))(vdso + arena->clock.in_vdso);
	process->code_address = (uintptr_t)code_start;
	process->libc_has_tid = identity_libc_has_tid();
	process->main_inherits = SHARED_LOAD(arena->has_threads);
	process->pid = incarnation->pid = short_syscall(__NR_getpid, 0, 0, 0, 0);
	process->incarnations = incarnation->number = 1;
	SHARED_STORE(process->find_block, find_block);
	return process;
}

/* A program that another has started asks for its regions now, so that no marker has to wait for them. */
static void inherit_regions(struct process *process)
{
	struct local *local;

	if (!process->main_inherits || identity_tid(process) != process->pid)
		return;
	local = (struct local *)find_block(process);
	if (local)
		join_thread(local);
}

__attribute__((section(".entry"), used)) struct process *recorder_attach(long fd, uintptr_t vdso)
{
	struct process *process = find_process();

	if (process)
		return SHARED_LOAD(process->find_block) ? process : NULL;
	process = add_process(fd, vdso);
	if (process)
		inherit_regions(process);
	return process;
}
