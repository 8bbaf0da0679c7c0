// SPDX-License-Identifier: MIT
/*
 * Names from a program, its library and a plug-in, which is the first to mark and is then unloaded.
 * It then fills the memory that the plug-in and a finished thread had, prints a line, and waits for
 * one while a profiler attaches. It fails if anything has written to that memory.
 */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>

#include <perfgate/region.h>

#include "work.h"

#define PAGE 4096
#define STACK_SIZE (256 * 1024)
#define PATTERN 0x5a

typedef void region_function(const char *name, long marks, void (*inside)(void));

static region_function *in_library, *in_plugin;
static void *threads_block;

static struct area {
	char *start;
	size_t size;
} areas[3];

static void innermost(void)
{
	in_plugin("plug-in", 300, NULL);
}

static void in_program(void)
{
	PERFGATE_REGION("program");

	make_marks(1);
	in_library("library", 20, innermost);
}

/* It leaves its region open. */
static void *mark_and_exit(void *marks)
{
	perfgate_region_push("thread");
	make_marks((long)marks);
	threads_block = perfgate_block_;
	return NULL;
}

static void run_thread(void *stack, long marks)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	if (stack)
		pthread_attr_setstack(&attr, stack, STACK_SIZE);
	if (pthread_create(&thread, &attr, mark_and_exit, (void *)marks))
		errx(1, "cannot make a thread");
	pthread_join(thread, NULL);
}

static struct area reuse(void *start, size_t size)
{
	start = mmap(start, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | (start ? MAP_FIXED : 0), -1, 0);
	if (start == MAP_FAILED)
		err(1, "mmap");
	return (struct area){ memset(start, PATTERN, size), size };
}

int main(void)
{
	void *plugin = dlopen("libnamed_plugin.so", RTLD_NOW);
	Dl_info where;

	in_library = dlsym(RTLD_DEFAULT, "in_region");
	in_plugin = plugin ? dlsym(plugin, "in_region") : NULL;
	if (!in_library || !in_plugin || in_plugin == in_library || !dladdr(in_plugin, &where))
		errx(1, "cannot find both libraries");
	in_plugin("first", 0, in_program);
	dlclose(plugin);
	if (dlopen("libnamed_plugin.so", RTLD_NOW | RTLD_NOLOAD))
		errx(1, "the plug-in is still loaded");
	areas[0] = reuse(where.dli_fbase, 5 * PAGE);

	areas[1] = reuse(NULL, STACK_SIZE);
	run_thread(areas[1].start, 4);
	memset(areas[1].start, PATTERN, STACK_SIZE);
	areas[2] = reuse(threads_block, PAGE);

	puts("ready");
	fflush(stdout);
	getchar();
	run_thread(NULL, 50);
	in_library("last", 600, NULL);
	for (struct area *area = areas; area < areas + 3; area++) {
		if (area->start[0] != PATTERN ||
		    memcmp(area->start, area->start + 1, area->size - 1))
			errx(1, "area %td was written to", area - areas);
	}
	return 0;
}
