// SPDX-License-Identifier: MIT
/*
 * plugin_host MARKS: loads libregion.so and calls it, between work of its own. It makes no call
 * itself. With MARKS of 0 it never calls the library, and works until it is killed.
 */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

#include "work.h"

static __attribute__((noinline)) void own_work(void)
{
	make_marks(7);
	spin(SPIN_ROUNDS);
}

int main(int argc, char **argv)
{
	long marks = argc > 1 ? atol(argv[1]) : 0;
	void *library = dlopen("libregion.so", RTLD_NOW);
	void (*library_work)(long count);

	if (!library)
		errx(1, "%s", dlerror());
	library_work = dlsym(library, "library_work");
	do {
		own_work();
	} while (!marks);
	library_work(marks);
	own_work();
	return 0;
}
