// SPDX-License-Identifier: MIT
/*
 * The trial of row_trial.c, without the module: a whole run on empty regions, in a child. perf -vv prints
 * each counter's last reading beside its name.
 */
#include <errno.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/ask.h"
#include "rows/figures.h"
#include "run/child.h"
#include "run/costs.h"
#include "run/empty_regions.h"
#include "run/userspace_trial.h"
#include "trigger/preload.h"
#include "userspace/descriptors.h"
#include "userspace/supervisor.h"
#include "util/capture.h"
#include "util/util.h"

struct outcome {
	bool has_costs;
	struct cost costs[MAX_QUANTITIES];
	size_t count;
	struct perfgate_reading readings[PERFGATE_MAX_COUNTERS];
};

struct line {
	char *name;
	struct perfgate_reading reading;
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
	preload_only_journal();
	backend->prepare(&plan, &result);
	child_run(&plan, backend, &result);
	backend->collect(&plan, &result);
	backend->read_rows(&result);
	figures_work_out(result.rows, WHOLE_SESSION);
	outcome->count = result.rows->room;
	memcpy(outcome->readings, supervisor_readings(), sizeof(outcome->readings));
	outcome->has_costs = costs_learn(result.rows, EMPTY_MARKER, AROUND_MARKERS, outcome->costs);
	_exit(0);
}

static bool is_perfs_own_time(const char *name)
{
	return starts_with(name, "duration_time") || starts_with(name, "user_time") ||
	       starts_with(name, "system_time");
}

/* Returns how many lines there are, of the first size. */
static size_t read_lines(const char *output, struct line *lines, size_t size)
{
	regmatch_t parts[5];
	size_t count = 0;
	regex_t pattern;

	if (regcomp(&pattern, COUNT_LINE, REG_EXTENDED | REG_NEWLINE))
		die("out of memory");
	for (; count < size && !regexec(&pattern, output, ARRAY_SIZE(parts), parts, 0);
	     output += parts[0].rm_eo)
		lines[count++] = (struct line){ allocated(strndup(output + parts[1].rm_so,
								  parts[1].rm_eo - parts[1].rm_so)),
						{ strtoull(output + parts[2].rm_so, NULL, 10),
						  strtoull(output + parts[3].rm_so, NULL, 10),
						  strtoull(output + parts[4].rm_so, NULL, 10) } };
	regfree(&pattern);
	return count;
}

/*
 * Many counters read alike, so the lines must match them one for one, in order. Some versions of perf
 * open an event for each of their own times. Returns a bit for each counter, or 0 if any differs.
 */
static uint64_t match(const struct line *lines, size_t count, const struct outcome *outcome)
{
	bool opens_times = count == outcome->count;
	uint64_t named = 0;
	size_t next = 0;

	for (const struct line *line = lines; line < lines + count; line++) {
		if (is_perfs_own_time(line->name))
			next += opens_times;
		else if (next < outcome->count &&
			 !memcmp(&line->reading, &outcome->readings[next], sizeof(line->reading)))
			named |= 1ULL << next++;
		else
			return 0;
	}
	return next == outcome->count ? named : 0;
}

static uint64_t find_names(const char *output, const struct outcome *outcome, struct rows *rows)
{
	struct line lines[2 * PERFGATE_MAX_COUNTERS];
	size_t count = read_lines(output, lines, ARRAY_SIZE(lines));
	uint64_t named = match(lines, count, outcome), left = named;

	for (size_t i = 0; i < count; i++) {
		if (left && !is_perfs_own_time(lines[i].name)) {
			rows->costs[BY_MARKER][FIRST_COUNTER + rows->counters.count] =
				outcome->costs[FIRST_COUNTER + __builtin_ctzll(left)];
			costs_add_name(&rows->counters, lines[i].name);
			left &= left - 1;
		}
		free(lines[i].name);
	}
	return named;
}

struct rows *userspace_trial_run(const struct plan *plan, const struct backend *backend,
				 struct row_counters *counters)
{
	struct outcome *outcome = mmap(NULL, sizeof(*outcome), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	struct rows *rows = allocated(calloc(1, sizeof(*rows)));
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int output = memfd_create("trial", MFD_CLOEXEC);
	pid_t child = output < 0 || outcome == MAP_FAILED ? -1 : fork();
	char *path, *text;

	require(child >= 0, "start a trial of perf");
	if (!child)
		try(plan, backend, output, outcome);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	signal(SIGCHLD, inherited);
	path = formatted("/proc/self/fd/%d", output);
	text = capture_file(path, NULL);
	counters->opened = outcome->count;
	counters->named = find_names(text ?: "", outcome, rows);
	rows->per_thread = plan->rows.per_thread;
	rows->unscaled = plan->rows.unscaled;
	rows->markers_open_gate = plan->is_stat;
	rows->has_costs = outcome->has_costs;
	rows->costs[BY_MARKER][TIME] = outcome->costs[TIME];
	munmap(outcome, sizeof(*outcome));
	close(output);
	free(text);
	free(path);
	return rows;
}
