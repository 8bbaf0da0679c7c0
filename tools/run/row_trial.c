// SPDX-License-Identifier: MIT
/*
 * Before a run with rows, perf counts the same events on some empty regions. That shows what boundaries
 * cost on this machine. It also shows perf's name for each event: the order in which perf opens them
 * is no guide, so the module puts a number into each count, which perf -vv prints beside the name.
 */
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/ask.h"
#include "perf/core_pmus.h"
#include "rows/figures.h"
#include "run/costs.h"
#include "run/empty_regions.h"
#include "run/row_trial.h"
#include "run/tallies.h"
#include "util/capture.h"
#include "util/util.h"

static struct perfgate_session *open_session(const struct plan *plan)
{
	struct perfgate_session *session = perfgate_session_open();

	if (!session ||
	    perfgate_session_configure(session, plan->options.scope,
				       plan->is_stat ? plan->options.start : PERFGATE_START_OPEN,
				       0) ||
	    perfgate_session_set_tallies(session, PERFGATE_TALLIES_NUMBERED,
					 plan->is_stat ? PERFGATE_MAX_COUNTERS : 1))
		die_of_library_error();
	return session;
}

static _Noreturn void become_perf(const struct plan *plan, struct perfgate_session *session,
				  int output)
{
	struct words command = { 0 };

	words_add_until(&command, (char *[]){ (char *)perf_path(), "stat", "-vv", NULL }, NULL);
	words_add_until(&command, plan->is_stat ? plan->selection.list : (char *[]){ "-ecs", NULL },
			NULL);
	perf_args_respell(PERF_STAT, &command, 2);
	words_add(&command, "--");
	words_add(&command, formatted("/proc/%d/exe", getppid()));
	words_add(&command, EMPTY_REGIONS_OPTION);
	if (options_have_probes(&plan->options))
		words_add(&command, formatted("%d", dup(perfgate_session_get_fd(session))));
	if (dup2(output, STDOUT_FILENO) >= 0 && dup2(output, STDERR_FILENO) >= 0 &&
	    !perfgate_session_adopt(session, 0))
		execvp(command.list[0], command.list);
	_exit(EXIT_CANNOT_RUN);
}

/* Returns all that perf printed. */
static char *run_perf(const struct plan *plan, struct perfgate_session *session)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int output = memfd_create("trial", MFD_CLOEXEC);
	pid_t child = output < 0 ? -1 : fork();
	char *path, *text;

	if (child < 0)
		die("cannot start perf to calibrate the overhead: %s. Check ulimit -u and ulimit -n",
		    strerror(errno));
	if (!child)
		become_perf(plan, session, output);
	TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	signal(SIGCHLD, inherited);
	path = formatted("/proc/self/fd/%d", output);
	text = capture_file(path, NULL) ?: formatted("%s", "");
	free(path);
	close(output);
	return text;
}

static void find_names(const char *output, char **names)
{
	regmatch_t parts[3];
	regex_t pattern;

	if (regcomp(&pattern, COUNT_LINE, REG_EXTENDED | REG_NEWLINE))
		die("out of memory");
	for (; !regexec(&pattern, output, ARRAY_SIZE(parts), parts, 0); output += parts[0].rm_eo) {
		unsigned long long index =
			(strtoull(output + parts[2].rm_so, NULL, 10) >> PERFGATE_NUMBERED_SHIFT) -
			1;

		if (index < PERFGATE_MAX_COUNTERS && !names[index])
			names[index] = allocated(
				strndup(output + parts[1].rm_so, parts[1].rm_eo - parts[1].rm_so));
	}
	regfree(&pattern);
}

static bool mentions(const struct words *words, const char *text)
{
	for (size_t i = 0; i < words->count; i++) {
		if (strstr(words->list[i], text))
			return true;
	}
	return false;
}

/* Whether another kind of core has the event too. */
static bool has_twin(char *const *names, char *const *pmus, size_t count, size_t index)
{
	char *own = event_without_pmu(names[index], pmus[index]);
	bool found = false;

	for (size_t i = 0; !found && i < count; i++) {
		char *other = names[i] && pmus[i] && !equal(pmus[i], pmus[index]) ?
				      event_without_pmu(names[i], pmus[i]) :
				      NULL;

		found = equal(own, other);
		free(other);
	}
	free(own);
	return found;
}

/* Versions of perf name the events of a hybrid processor in three ways. To name a PMU asks for the split. */
static void add_name(struct trial_counters *known, const struct plan *plan, char *const *names,
		     char *const *pmus, size_t count)
{
	size_t i = known->names.count;
	char *name;

	known->taken[i] = !names[i];
	if (!names[i] || !pmus[i] || !has_twin(names, pmus, count, i)) {
		words_add(&known->names, names[i] ?: "");
		return;
	}
	known->merged[i] = !plan->rows.by_core && !mentions(&plan->selection, pmus[i]);
	name = (known->merged[i] ? event_without_pmu : event_with_pmu)(names[i], pmus[i]);
	words_add(&known->names, name);
	free(name);
}

void row_trial_learn_names(struct trial_counters *known, const struct plan *plan, size_t count,
			   const char *output)
{
	char *names[PERFGATE_MAX_COUNTERS] = { 0 }, *pmus[PERFGATE_MAX_COUNTERS] = { 0 };

	for (size_t i = 0; i < count; i++)
		pmus[i] = core_pmu_name(known->attributes[i].pmu);
	find_names(output, names);
	for (size_t i = 0; i < count; i++)
		add_name(known, plan, names, pmus, count);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		free(names[i]);
		free(pmus[i]);
	}
}

bool row_trial_run(const struct plan *plan, struct trial_counters *known)
{
	struct perfgate_session *session = open_session(plan);
	struct rows *rows = allocated(calloc(1, sizeof(*rows)));
	char *output = run_perf(plan, session);
	size_t count = 0;
	bool measured;

	while (count < PERFGATE_MAX_COUNTERS &&
	       perfgate_session_get_counter(session, count, &known->attributes[count],
					    sizeof(known->attributes[0])) > 0)
		count++;
	row_trial_learn_names(known, plan, count, output);
	rows->room = known->names.count;
	tallies_read(session, rows, NULL);
	figures_work_out(rows, WHOLE_SESSION);
	measured = costs_learn(rows, EMPTY_MARKER, AROUND_MARKERS, known->costs[BY_MARKER]) &&
		   (!options_have_probes(&plan->options) ||
		    costs_learn(rows, EMPTY_FUNCTION, AROUND_FUNCTIONS, known->costs[BY_FUNCTION]));
	rows_free(rows);
	free(output);
	perfgate_session_close(session);
	return measured;
}

static bool is_same(const struct perfgate_counter *a, const struct perfgate_counter *b)
{
	return a->type == b->type && a->pmu == b->pmu && a->excluded == b->excluded &&
	       !memcmp(a->config, b->config, sizeof(a->config));
}

/* The trial may have run on either kind of core. */
static void raise_cost(struct cost *cost, const struct cost *other)
{
	if (other->inside + other->outermost + other->outside >
	    cost->inside + cost->outermost + cost->outside)
		*cost = *other;
}

bool row_trial_name_counter(struct trial_counters *known, const struct perfgate_counter *counter,
			    struct rows *rows)
{
	size_t i = 0, column;

	while (i < known->names.count &&
	       (known->taken[i] || !is_same(&known->attributes[i], counter)))
		i++;
	if (i == known->names.count) {
		char *name = formatted("%u:%#llx", counter->type,
				       (unsigned long long)counter->config[0]);

		columns_add(&known->columns, rows, name, NO_KIND_OF_CORE);
		free(name);
		return false;
	}
	known->taken[i] = true;
	column = columns_add(&known->columns, rows, known->names.list[i],
			     known->merged[i] ? counter->pmu : NO_KIND_OF_CORE);
	for (int kind = 0; kind < NR_BOUNDARY_KINDS; kind++)
		raise_cost(&rows->costs[kind][FIRST_COUNTER + column],
			   &known->costs[kind][FIRST_COUNTER + i]);
	return true;
}
