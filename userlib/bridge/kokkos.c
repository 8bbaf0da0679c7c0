// SPDX-License-Identifier: MIT
/* Kokkos loads the tool in KOKKOS_TOOLS_LIBS, or before 3.7 in KOKKOS_PROFILE_LIBRARY, and binds by name. */
#include "kokkos_name.h"
#include "ranges.h"

static char regions, kernels;

/* Unless told otherwise, Kokkos waits for all its devices at each marker, which changes the program. */
EXPORT void kokkosp_request_tool_settings(uint32_t count, bool *wants_fences)
{
	if (count)
		*wants_fences = false;
}

EXPORT void kokkosp_push_profile_region(const char *name)
{
	range_begin_copy(&regions, name);
}

EXPORT void kokkosp_pop_profile_region(void)
{
	range_end(&regions);
}

/* The thread that launches a kernel tells of its end too, in order, so the id is of no use. */
EXPORT void kokkosp_begin_parallel_for(const char *name, uint32_t device, uint64_t *id)
{
	(void)device;
	*id = 0;
	range_begin_copy(&kernels, kokkos_kernel_name(name));
}

EXPORT void kokkosp_end_parallel_for(uint64_t id)
{
	(void)id;
	range_end(&kernels);
}

#define SAME_AS(function) __attribute__((visibility("default"), alias(#function)))

typeof(kokkosp_begin_parallel_for)
	kokkosp_begin_parallel_reduce SAME_AS(kokkosp_begin_parallel_for);
typeof(kokkosp_begin_parallel_for) kokkosp_begin_parallel_scan SAME_AS(kokkosp_begin_parallel_for);
typeof(kokkosp_end_parallel_for) kokkosp_end_parallel_reduce SAME_AS(kokkosp_end_parallel_for);
typeof(kokkosp_end_parallel_for) kokkosp_end_parallel_scan SAME_AS(kokkosp_end_parallel_for);

EXPORT void kokkosp_start_profile_section(uint32_t section)
{
	(void)section;
	note_trouble(NOTE_LEFT_OUT, "Kokkos::Profiling::ProfilingSection");
}
