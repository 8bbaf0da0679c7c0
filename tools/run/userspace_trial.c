// SPDX-License-Identifier: MIT
/* The trial of row_trial.c, without the module: a whole run on empty regions, in a child. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "perf/ask.h"
#include "recording/supervisor.h"
#include "rows/figures.h"
#include "run/child.h"
#include "run/costs.h"
#include "run/empty_regions.h"
#include "run/in_perf.h"
#include "run/userspace_trial.h"
#include "trigger/preload.h"
#include "util/capture.h"
#include "util/util.h"

struct outcome {
	bool has_costs;
	struct cost costs[MAX_QUANTITIES];
	size_t count;
	struct perfgate_counter counters[PERFGATE_MAX_COUNTERS];
};

static struct plan trial_plan(const struct plan *real)
{
	bool counts = real->is_stat && !real->needs_no_events;
	struct plan plan = { .options = { .start = counts ? real->options.start :
							    PERFGATE_START_OPEN },
			     .first_option = 2,
			     .workload_words = 2,
			     .in_userspace = true,
			     .is_perf = true,
			     .is_stat = true,
			     .is_trial = true,
			     .needs_no_events = !counts,
			     .rows.wanted = true };

	words_add_until(&plan.command, (char *[]){ (char *)perf_path(), "stat", "-vv", NULL },
			NULL);
	words_add_until(&plan.command, counts ? real->selection.list : (char *[]){ "-n", NULL },
			NULL);
	perf_args_respell(PERF_STAT, &plan.command, plan.first_option);
	words_add(&plan.command, "--");
	words_add(&plan.command, formatted("/proc/%d/exe", getpid()));
	words_add(&plan.command, EMPTY_REGIONS_OPTION);
	return plan;
}

static _Noreturn void try(const struct plan *real, const struct backend *backend, int output,
			  struct outcome *outcome)
{
	struct plan plan = trial_plan(real);
	struct result result = { 0 };

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	preload_nothing();
	backend->prepare(&plan, &result);
	in_perf_prepare(&plan);
	child_run(&plan, backend, &result);
	backend->collect(&plan, &result);
	backend->read_rows(&result);
	figures_work_out(result.rows, WHOLE_SESSION);
	outcome->count = supervisor_counters(outcome->counters);
	outcome->has_costs = costs_learn(result.rows, EMPTY_MARKER, AROUND_MARKERS, outcome->costs);
	_exit(0);
}

bool userspace_trial_run(const struct plan *plan, const struct backend *backend,
			 struct trial_counters *known)
{
	struct outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int output = memfd_create("trial", MFD_CLOEXEC);
	pid_t child = output < 0 || outcome == MAP_FAILED ? -1 : fork();
	char *path, *text;
	bool has_costs;

	require(child >= 0, "start perf to calibrate the overhead");
	if (!child)
		try(plan, backend, output, outcome);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	signal(SIGCHLD, inherited);
	path = formatted("/proc/self/fd/%d", output);
	text = capture_file(path, NULL);
	memcpy(known->attributes, outcome->counters, sizeof(outcome->counters));
	memcpy(known->costs[BY_MARKER], outcome->costs, sizeof(outcome->costs));
	row_trial_learn_names(known, plan, outcome->count, text ?: "");
	has_costs = outcome->has_costs;
	munmap(outcome, sizeof(*outcome));
	close(output);
	free(text);
	free(path);
	return has_costs;
}
