// SPDX-License-Identifier: MIT
/*
 * What perfgate record does unasked for a program with names. It labels the samples, and times the
 * calls where the program's threads can do that themselves. The module would need a system call for
 * each marker, so it is used only if the run has something else to gain from it.
 */
#include "recorder/arena.h"
#include "run/defaults.h"
#include "run/plan_record.h"
#include "run/userspace_backend.h"
#include "run/workload.h"
#include "sift/options.h"
#include "trigger/families.h"

struct names {
	bool found;
	bool lack_recorder; /* as in a 32-bit program, so each marker would wait for perfgate */
};

static void look_for_names(struct names *names, const struct elf_file *file)
{
	for (; file; file = file->next) {
		if (!workload_file_has_names(file))
			continue;
		names->found = true;
		names->lack_recorder |= !elf_file_has_text(file, RECORDER_VARIABLE);
	}
}

static struct names find_names(const struct gate_options *options, const struct target_files *files)
{
	struct names names = { .found = options->regions.count ||
					(options->families & ~CONTROL_FAMILY) };

	look_for_names(&names, files->programs);
	look_for_names(&names, files->libraries);
	/* What it will import cannot be known. */
	for (const struct elf_file *file = files->programs; file; file = file->next)
		names.found |= workload_file_is_python(file);
	return names;
}

static bool gains_from_module(const struct gate_options *options, const struct perf_args *scan)
{
	return options->waits || (scan->traits & TRAIT_SWITCHED) ||
	       plan_need_of_module(options, scan).what || !sift_accepts(scan);
}

struct defaults defaults_find(const struct gate_options *options, const struct perf_args *scan)
{
	/* With probes, labels would make each function a region, and limit how many there can be. */
	bool is_open = !options->by_region && !options->no_labels &&
		       !options_have_kernel_triggers(options) && !options_shape_samples(options);
	bool chooses_backend = options->backend == BACKEND_AUTO;
	struct defaults defaults = { 0 };
	struct target_files files;
	struct names names;

	if ((scan->traits & TRAIT_NO_RUN) || !(is_open || (options->durations && chooses_backend)))
		return defaults;
	files = workload_open(scan);
	names = find_names(options, &files);
	defaults.labels = is_open && names.found;
	defaults.durations = defaults.labels && !names.lack_recorder && plan_record_can_time(scan);
	defaults.prefers_userspace = chooses_backend && names.found && !names.lack_recorder &&
				     (options->durations || defaults.durations) &&
				     !gains_from_module(options, scan) &&
				     userspace_backend_suits(files.programs);
	workload_close(&files);
	return defaults;
}

void defaults_apply(const struct defaults *defaults, struct plan *plan,
		    const struct perf_args *scan)
{
	if (!defaults->labels || !(plan->in_userspace || plan_record_module_can_label(scan)))
		return;
	plan->labels_unasked = true;
	plan->options.by_region = true;
	plan->options.durations = defaults->durations && plan->in_userspace;
}
