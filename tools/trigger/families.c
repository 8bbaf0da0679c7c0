// SPDX-License-Identifier: MIT
/* The families of markers that --markers knows, and the signs that a file has one. */
#include <stddef.h>

#include "trigger/families.h"

const char *const family_names[FAMILY_COUNT] = {
	[FAMILY_NVTX] = "nvtx",		  [FAMILY_ITT] = "itt",
	[FAMILY_KOKKOS] = "kokkos",	  [FAMILY_LIKWID] = "likwid",
	[FAMILY_BENCHMARK] = "benchmark", [FAMILY_CONTROL] = "control",
};

const struct family_traits families[FAMILY_COUNT] = {
	[FAMILY_NVTX] = { "NVTX ranges", .variables = { "NVTX_INJECTION64_PATH" } },
	[FAMILY_ITT] = { "ITT tasks", .variables = { "INTEL_LIBITTNOTIFY64" } },
	[FAMILY_KOKKOS] = { "Kokkos regions and kernels",
			    .variables = { "KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY" } },
	[FAMILY_LIKWID] = { "LIKWID markers", .function = "likwid_markerStartRegion",
			    .text = "LIKWID_FILEPATH" },
	[FAMILY_BENCHMARK] = { "Google Benchmark",
			       .function = "_ZN9benchmark5State16StartKeepRunningEv",
			       .text = "benchmark_list_tests" },
	[FAMILY_CONTROL] = { "__itt_pause or MPI_Pcontrol", .variables = { "INTEL_LIBITTNOTIFY64" },
			     .function = "MPI_Pcontrol" },
};

enum presence family_in_file(enum family family, const struct elf_file *file)
{
	const struct family_traits *traits = &families[family];
	const struct symbol *symbol =
		traits->function ? elf_file_symbol(file, traits->function) : NULL;

	for (const char *const *variable = traits->variables; *variable; variable++) {
		if (elf_file_has_text(file, *variable))
			return FAMILY_PRESENT;
	}
	if (symbol && symbol->is_imported)
		return FAMILY_PRESENT;
	if (!file->is_library &&
	    (symbol || (traits->text && elf_file_has_text(file, traits->text))))
		return FAMILY_HIDDEN;
	return FAMILY_ABSENT;
}
