// SPDX-License-Identifier: MIT
/* Asks Python, Node and the JVM to name their own functions, in /tmp/perf-PID.map. */
#include <stdlib.h>
#include <string.h>

#include "perf/ask.h"
#include "run/runtimes.h"
#include "util/capture.h"
#include "util/util.h"

#define OPT_OUT " (--no-perf-maps turns this off)"

/* How CPython names a trampoline. Only a build that has them has this. */
#define TRAMPOLINE_FORMAT "py::%s:%s"

/* A trampoline is a caller of the sampled code, and most builds have no frame pointers to find it by. */
#define PYTHON_STACKS "--call-graph=dwarf,4096"
#define PYTHON_RATE "--freq=999"

/* It fails if the package is there. It imports nothing from the working directory, and writes no map. */
static char lacks_package[] =
	"import sys; sys.path = [p for p in sys.path if p]; import importlib.util as u; "
	"sys.exit(u.find_spec('perfgate') is not None)";

#define LONGEST_SCRIPT (1 << 20)

/* The plain --perf-basic-prof also leaves a log in the working directory. */
#define NODE_OPTION "--perf-basic-prof-only-functions"

/* Without the first, a JVM from before 17 would refuse to start. */
#define JVM_OPTIONS \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"
#define JVM_STACKS " -XX:+PreserveFramePointer"

/* Ours go first, so that the user's own win. */
static void add_to_variable(const char *name, const char *options)
{
	const char *own = getenv(name) ?: "";
	char *value = formatted("%s%s%s", options, own[0] ? " " : "", own);

	if (setenv(name, value, 1))
		die("out of memory");
	free(value);
}

static bool any_has_trampolines(const struct elf_file *file)
{
	while (file && !elf_file_has_text(file, TRAMPOLINE_FORMAT))
		file = file->next;
	return file;
}

/* Behind a script, such as pyenv's, the version cannot be known. */
static bool is_old_python(const struct target_files *files)
{
	const struct elf_file *file = files->programs;

	while (file && !workload_file_is_python(file))
		file = file->next;
	return file && !any_has_trampolines(file) && !any_has_trampolines(files->libraries);
}

/* Samples that are not taken by a rate can come too fast to copy a stack for each. */
static bool has_own_period(const struct perf_args *scan)
{
	return (scan->traits & TRAIT_COUNT) ||
	       ((scan->traits & TRAIT_EVENTS) && !(scan->traits & TRAIT_NOT_TRACEPOINT));
}

static void plan_python(struct plan *plan, const struct workload *workload,
			const struct perf_args *scan)
{
	bool adds_stacks = !perf_args_record_stacks(scan);
	bool adds_rate =
		adds_stacks && !(scan->traits & TRAIT_EVENTS) && !perf_args_find(scan, "freq");
	const char *own = getenv("PYTHONPERFSUPPORT");

	if (equal(own, "0") || (adds_stacks && has_own_period(scan)))
		return;
	if (is_old_python(&workload->files)) {
		plan->runtime.notice = formatted(
			"this Python cannot name its functions for perf, so the profile has the interpreter's. That takes Python 3.12 or later");
		return;
	}
	if (adds_stacks && !ask_perf_accepts(PYTHON_STACKS)) {
		plan->runtime.notice = formatted(
			"this perf cannot unwind with DWARF, so the profile has the interpreter's functions. For Python's own, use a perf that can, or -g on a Python with frame pointers");
		return;
	}
	if (!own || !own[0])
		add_to_variable("PYTHONPERFSUPPORT", "1");
	if (adds_stacks)
		words_add(&plan->args, PYTHON_STACKS);
	if (adds_rate)
		words_add(&plan->args, PYTHON_RATE);
	plan->runtime = (struct runtime_plan){
		.name = "Python",
		.appends = true,
		.needs = "Python 3.12 or later, without -E or -I",
		.notice = formatted(
			"naming Python's functions, with PYTHONPERFSUPPORT=1%s%s" OPT_OUT,
			adds_stacks ? " " PYTHON_STACKS : "", adds_rate ? " " PYTHON_RATE : ""),
	};
}

static void plan_node(struct plan *plan)
{
	if (!strstr(getenv("NODE_OPTIONS") ?: "", "--perf-basic-prof"))
		add_to_variable("NODE_OPTIONS", NODE_OPTION);
	plan->runtime = (struct runtime_plan){
		.name = "Node",
		.needs = "that NODE_OPTIONS reaches Node",
		.notice = formatted("naming JavaScript functions, with NODE_OPTIONS='%s'" OPT_OUT,
				    getenv("NODE_OPTIONS")),
	};
}

static void plan_jvm(struct plan *plan, const struct perf_args *scan)
{
	const char *options = perf_args_record_stacks(scan) ? JVM_OPTIONS JVM_STACKS : JVM_OPTIONS;

	add_to_variable("JAVA_TOOL_OPTIONS", options);
	plan->runtime = (struct runtime_plan){
		.name = "the JVM",
		.needs = "Java 17 or later, and an orderly exit",
		.notice = formatted("naming Java methods, with JAVA_TOOL_OPTIONS" OPT_OUT),
	};
}

static bool is_jvm(const struct workload *workload)
{
	for (const struct elf_file *file = workload->files.programs; file; file = file->next) {
		if (elf_file_symbol(file, "JLI_Launch"))
			return true;
	}
	return workload_runs(workload, "java");
}

static bool speaks_of_regions(const char *text)
{
	return text && (strstr(text, "perfgate") || strstr(text, "prctl"));
}

static bool script_speaks_of_regions(const char *path)
{
	struct stat status;
	char *text =
		!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size < LONGEST_SCRIPT ?
			capture_file(path, NULL) :
			NULL;
	bool speaks = text && !starts_with(text, ELFMAG) && speaks_of_regions(text);

	free(text);
	return speaks;
}

/* Any module that it imports could use our package, if that is installed. */
static bool python_may_have_regions(const struct workload *workload, const struct perf_args *scan)
{
	int error;

	for (char **word = scan->workload_words; *word; word++) {
		if ((strpbrk(*word, " (") && speaks_of_regions(*word)) ||
		    (ends_with(*word, ".py") && script_speaks_of_regions(*word)))
			return true;
	}
	for (size_t i = 0; i < workload->commands.count; i++) {
		if (script_speaks_of_regions(workload->commands.list[i]))
			return true;
	}
	free(capture_output((char *[]){ "env", "PYTHONPERFSUPPORT=0",
					(char *)workload_python(workload), "-c", lacks_package,
					NULL },
			    true, &error));
	return error;
}

/* With the gate closed there would be no sample at all, and Node and Java have no markers to open it. */
static bool seems_to_lack_regions(const struct gate_options *options,
				  const struct workload *workload, const struct perf_args *scan)
{
	return !options->start_given && !options->require_region &&
	       !options_give_regions(options) && !workload_has_names(workload) &&
	       !(workload_python(workload) && python_may_have_regions(workload, scan));
}

void runtimes_plan(struct plan *plan, const struct workload *workload, const struct perf_args *scan)
{
	if (plan->options.no_perf_maps || (scan->traits & TRAIT_TASKS))
		return;
	if (workload_python(workload))
		plan_python(plan, workload, scan);
	else if (workload_runs(workload, "node") || workload_runs(workload, "nodejs"))
		plan_node(plan);
	else if (is_jvm(workload))
		plan_jvm(plan, scan);
	plan->runtime.whole_run = (plan->runtime.name || workload_python(workload)) &&
				  seems_to_lack_regions(&plan->options, workload, scan);
	if (plan->runtime.whole_run)
		plan->options.start = PERFGATE_START_OPEN;
}
