// SPDX-License-Identifier: MIT
/* The ways: r is a region, and s a section. f, d and c run a for, a reduce and a scan with 7 marks. */
#include <Kokkos_Core.hpp>

#include "driver.h"

static void run_kernel(char way, const char *name)
{
	int sum = 0;

	if (way == 'f')
		Kokkos::parallel_for(name, 7, [](int) { make_marks(1); });
	else if (way == 'c')
		Kokkos::parallel_scan(name, 7, [](int, int &, bool last) { make_marks(last); });
	else
		Kokkos::parallel_reduce(
			name, 7,
			[](int i, int &part) {
				make_marks(1);
				part += i;
			},
			sum);
	printf("%d\n", sum);
}

static void begin(char way, const char *name)
{
	if (way == 'r')
		Kokkos::Profiling::pushRegion(name);
	else if (way == 's')
		Kokkos::Profiling::startSection(0);
	else
		run_kernel(way, name);
}

static void end(char way, const char *)
{
	if (way == 'r')
		Kokkos::Profiling::popRegion();
	else
		Kokkos::Profiling::stopSection(0);
}

int main(int argc, char **argv)
{
	Kokkos::ScopeGuard kokkos(argc, argv);

	return take_steps(argv + 1);
}
