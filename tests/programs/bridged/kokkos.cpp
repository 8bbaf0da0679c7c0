// SPDX-License-Identifier: MIT
/*
 * The ways: r is a region, and s a section. f, d and c run a for, a reduce and a scan with 7 marks.
 * u runs kernels that have no labels.
 */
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

struct Twice {
};

struct Smooth {
	template <class... Arguments> void operator()(Arguments...) const
	{
	}
};

namespace molecular_dynamics::pair_styles
{
template <class Device, class Layout> struct EmbeddedAtomPotential : Smooth {
	struct Density {
	};

	struct Force {
	};
};
} // namespace molecular_dynamics::pair_styles

template <class Functor, class Tag> static void run_tagged(int times)
{
	while (times--)
		Kokkos::parallel_for(Kokkos::RangePolicy<Tag>(0, 1), Functor{});
}

static void run_unlabelled()
{
	using molecular_dynamics::pair_styles::EmbeddedAtomPotential;
	using Device = Kokkos::Device<Kokkos::Serial, Kokkos::HostSpace>;
	using Left = EmbeddedAtomPotential<Device, Kokkos::LayoutLeft>;
	using Right = EmbeddedAtomPotential<Device, Kokkos::LayoutRight>;

	Kokkos::parallel_for(1, Smooth{});
	Kokkos::parallel_for(1, [](int) {});
	run_tagged<Smooth, Twice>(2);
	run_tagged<Left, Left::Density>(1);
	run_tagged<Left, Left::Force>(2);
	run_tagged<Right, Right::Force>(3);
}

static void begin(char way, const char *name)
{
	if (way == 'r')
		Kokkos::Profiling::pushRegion(name);
	else if (way == 's')
		Kokkos::Profiling::startSection(0);
	else if (way == 'u')
		run_unlabelled();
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
