// SPDX-License-Identifier: MIT
/*
 * slow_calls SCENE: calls whose slowness is easy to lay at the wrong door.
 *
 *   short   4,000 requests, far shorter than the time between two samples; each hundredth rehashes
 *   mixed   the same, and each spends as long in the kernel as in the program
 *   both-waits
 *           100 requests that sleep and give way to another process, one of them for longer
 *   faults  100 requests, of which one has all the page faults
 *   paths   "db" in three paths, each with its own function and number of page faults
 */
#include <err.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <perfgate/region.h>

#include "work.h"

#define APART __attribute__((noipa))

static inline __attribute__((always_inline)) void touch(long pages)
{
	long size = sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (long i = 0; i < pages; i++)
		((volatile char *)memory)[i * size] = 1;
	munmap(memory, pages * size);
}

static APART void common(long rounds)
{
	count_down(rounds);
}

static APART void rehash(void)
{
	count_down(250000);
}

static APART void cache_miss(void)
{
	touch(100);
}

static APART void table_scan(void)
{
	touch(300);
}

static APART void vacuum(void)
{
	touch(7);
}

static void short_calls(bool in_kernel)
{
	for (long i = 0; i < 4000; i++) {
		PERFGATE_REGION("request");

		common(10000 + i * 37 % 500);
		make_marks(in_kernel ? 200 : 0);
		if (i % 100 == 50)
			rehash();
	}
}

static void both_waits(void)
{
	for (int i = 0; i < 100; i++) {
		if (!fork()) {
			count_down(500000);
			_exit(0);
		}
		perfgate_region_push("request");
		while (waitpid(-1, NULL, WNOHANG) <= 0)
			sched_yield();
		usleep(i == 50 ? 20000 : 1000);
		perfgate_region_pop();
	}
}

static void faults(void)
{
	for (int i = 0; i < 100; i++) {
		PERFGATE_REGION("request");

		common(100000);
		if (i == 50)
			table_scan();
	}
}

static void in_db(const char *outer, void (*work)(void))
{
	if (outer)
		perfgate_region_push(outer);
	perfgate_region_push("db");
	if (work)
		work();
	perfgate_region_pop();
	if (outer)
		perfgate_region_pop();
}

static void paths(void)
{
	/* So that no call has faults on the program's own pages. */
	cache_miss();
	table_scan();
	vacuum();
	for (int i = 0; i < 100; i++) {
		in_db("get", i == 50 ? cache_miss : NULL);
		if (i % 5 == 0)
			in_db("export", i ? table_scan : NULL);
		if (i % 10 == 0)
			in_db(NULL, i ? NULL : vacuum);
	}
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "";

	if (!strcmp(scene, "paths"))
		paths();
	else if (!strcmp(scene, "both-waits"))
		both_waits();
	else if (!strcmp(scene, "faults"))
		faults();
	else
		short_calls(!strcmp(scene, "mixed"));
	return 0;
}
