// SPDX-License-Identifier: MIT
/*
 * sifted ROUNDS [jit]: each round, a new process and then the program itself take 100 page faults in
 * touch(), and read the clock. With jit, it ends in code of its own making, which a jitdump describes.
 */
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGES 100
#define PAGE ((size_t)sysconf(_SC_PAGESIZE))

static uint64_t now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static char *fresh(size_t pages, int rights)
{
	return mmap(NULL, pages * PAGE, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static __attribute__((noipa)) void touch(volatile char *memory, size_t step, size_t count)
{
	for (size_t i = 0; i < count; i++)
		memory[i * step] = 1;
}

static __attribute__((noipa)) void take_faults(void)
{
	char *memory = fresh(PAGES, PROT_READ | PROT_WRITE);

	touch(memory, PAGE, PAGES);
	munmap(memory, PAGES * PAGE);
}

/* The code is a copy of touch(), which refers to nothing outside itself. */
static void run_jit(void)
{
	struct {
		uint32_t magic, version, size, machine, unused, pid;
		uint64_t time_ns, flags;
	} top = { 0x4a695444, 1, sizeof(top), EM_X86_64, 0, getpid(), now_ns(), 0 };
	char *code = fresh(1, PROT_READ | PROT_WRITE | PROT_EXEC), path[32];
	struct {
		uint32_t kind, size;
		uint64_t time_ns;
		uint32_t pid, tid;
		uint64_t address, code_address, code_size, index;
		char name[8], code[128];
	} load = { 0,
		   sizeof(load),
		   now_ns(),
		   getpid(),
		   getpid(),
		   (uintptr_t)code,
		   (uintptr_t)code,
		   sizeof(load.code),
		   .name = "jitted!" };
	int fd;

	memcpy(load.code, (const void *)touch, sizeof(load.code));
	memcpy(code, load.code, sizeof(load.code));
	__builtin___clear_cache(code, code + sizeof(load.code));
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	fd = open(path, O_CREAT | O_RDWR, 0600);
	if (write(fd, &top, sizeof(top)) < 0 || write(fd, &load, sizeof(load)) < 0 ||
	    mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED)
		exit(1);
	((__typeof__(touch) *)code)(fresh(3 * PAGES, PROT_READ | PROT_WRITE), PAGE, 3 * PAGES);
}

int main(int argc, char **argv)
{
	for (long left = strtol(argv[1], NULL, 10); left; left--) {
		if (!fork()) {
			take_faults();
			_exit(!now_ns());
		}
		wait(NULL);
		take_faults();
	}
	if (argc > 2)
		run_jit();
}
