/* SPDX-License-Identifier: MIT */
/*
 * For a benchmark's timed loop, which is one region however many iterations it has.
 *
 *   perfgate_region_pop_iterations(name, count)   pops the name, and adds to its iterations
 *
 * Under perfgate stat --by-region --markers, the calls of that row are then its iterations. Elsewhere,
 * and in a program with a static C library, this is a plain pop. Before glibc 2.34, link with -ldl.
 */
#ifndef PERFGATE_ITERATIONS_H
#define PERFGATE_ITERATIONS_H

#include <dlfcn.h>
#include <stdint.h>

#include <perfgate/region.h>

static inline void perfgate_region_pop_iterations(const char *name, uint64_t count)
{
#ifdef PERFGATE_DISABLE
	(void)name;
	(void)count;
#else
	static __thread void (*add)(const char *name, uint64_t count);
	static __thread int searched;

	perfgate_region_pop();
	if (!searched) {
		const int error = errno;
		/* A null handle is RTLD_DEFAULT, which strict C does not declare. */
		void *found = dlsym(PERFGATE_NULL_, "perfgate_bridge_add_iterations");

		memcpy(&add, &found, sizeof(add));
		searched = 1;
		errno = error;
	}
	if (add)
		add(name, count);
#endif
}

#endif /* PERFGATE_ITERATIONS_H */
