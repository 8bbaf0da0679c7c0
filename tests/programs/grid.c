// SPDX-License-Identifier: MIT
/*
 * grid THREADS PATHS [PAGES]: each thread in turn calls each of so many regions once, and takes so many
 * page faults in the call.
 */
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <perfgate/region.h>

static long paths, pages;

static void *call_each(void *unused)
{
	size_t size = getpagesize();
	volatile char *page =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char name[32];

	if (page == MAP_FAILED)
		err(1, "mmap");
	for (long i = 0; i < paths; i++) {
		snprintf(name, sizeof(name), "name%ld", i);
		perfgate_region_push(name);
		for (long j = 0; j < pages; j++) {
			*page = 1;
			madvise((void *)page, size, MADV_DONTNEED);
		}
		perfgate_region_pop();
	}
	return unused;
}

int main(int argc, char **argv)
{
	paths = atol(argv[2]);
	pages = argc > 3 ? atol(argv[3]) : 0;
	for (long left = atol(argv[1]); left; left--) {
		pthread_t thread;

		if (pthread_create(&thread, NULL, call_each, NULL) || pthread_join(thread, NULL))
			errx(1, "cannot run a thread");
	}
	return 0;
}
