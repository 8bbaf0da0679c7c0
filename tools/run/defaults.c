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
#include "sift/options.h"
#include "trigger/families.h"

/* As in a 32-bit program. Each of its markers would wait for perfgate. */
static bool lacks_recorder(const struct elf_file *file)
{
	while (file &&
	       (!workload_file_has_names(file) || elf_file_has_text(file, RECORDER_VARIABLE)))
		file = file->next;
	return file;
}

/* What Python will import cannot be known. */
static bool may_have_names(const struct gate_options *options, const struct workload *workload)
{
	return options->regions.count || (options->families & ~CONTROL_FAMILY) ||
	       workload_python(workload) || workload_has_names(workload);
}

static bool gains_from_module(const struct gate_options *options, const struct perf_args *scan)
{
	return (options->waits && !options->light_waits) || (scan->traits & TRAIT_SWITCHED) ||
	       plan_need_of_module(options, scan).what || !sift_accepts(scan);
}

struct defaults defaults_find(const struct plan *plan, const struct workload *workload,
			      const struct perf_args *scan)
{
	const struct gate_options *options = &plan->options;
	bool has_names = may_have_names(options, workload);
	struct defaults defaults = { 0 };

	/* A runtime's native modules may have names too. */
	if ((scan->traits & TRAIT_NO_RUN) || !(has_names || plan->runtime.name))
		return defaults;
	/* With probes, labels would make each function a region, and limit how many there can be. */
	defaults.labels = !options->by_region && !options->no_labels &&
			  !options_have_kernel_triggers(options) && !options_shape_samples(options);
	if (!has_names || lacks_recorder(workload->files.programs) ||
	    lacks_recorder(workload->files.libraries))
		return defaults;
	defaults.durations = defaults.labels && plan_record_can_time(scan) && sift_accepts(scan);
	defaults.prefers_userspace = options->backend == BACKEND_AUTO &&
				     (options->durations || defaults.durations) &&
				     !gains_from_module(options, scan) &&
				     userspace_backend_suits(workload->files.programs);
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
