// SPDX-License-Identifier: MIT
/* The backend that needs no module. perf starts the program through a launcher, which puts a filter on it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "../../userlib/launch/launch.h"
#include "perf/ask.h"
#include "run/userspace_backend.h"
#include "run/userspace_trial.h"
#include "symbol/target_files.h"
#include "trigger/preload.h"
#include "userspace/events.h"
#include "userspace/needs.h"
#include "userspace/supervisor.h"
#include "util/installed.h"
#include "util/util.h"

static char *launcher;
static bool supervises;

static bool gains_rights(const struct elf_file *program)
{
	const struct stat *status = &program->status;

	return ((status->st_mode & S_ISUID) && status->st_uid != geteuid()) ||
	       ((status->st_mode & S_ISGID) && status->st_gid != getegid()) ||
	       fgetxattr(program->fd, "security.capability", NULL, 0) > 0;
}

/* A program that cannot be read may still run. Markers of any other C library than ours take the slow way. */
static void open_backend(const struct plan *plan)
{
	const char *why;
	struct elf_file *program;
	struct lack lack;

	if (plan->opens_no_events)
		return;
	lack = needs_of_events();
	if (lack.cause)
		die("%s. %s", lack.cause, lack.fix);
	program = target_open_program(plan->target.workload, &why);
	plan_require_module(plan, program && geteuid() && gains_rights(program),
			    "a program that is setuid or has file capabilities",
			    "no_new_privs would take its rights away: put sudo before perfgate");
	if (plan->options.by_region &&
	    (!program ||
	     (elf_file_is_native(program) && strstr(program->interpreter ?: "", "ld-linux"))))
		preload_journal();
	elf_file_close(program);
}

static void add_option(struct plan *plan, const char *option)
{
	words_insert(&plan->command, plan->first_option, option);
	plan->rows.end_of_options++;
}

static void rewrite_command(struct plan *plan, bool switches, const int control[2])
{
	char *option = formatted("--control=fd:%d,%d", control[0], control[1]);

	words_insert(&plan->command, plan->command.count - plan->workload_words, launcher);
	if (control[0] >= 0)
		add_option(plan, option);
	if (switches)
		add_option(plan, "--delay=-1");
	free(option);
}

/* perf stat does its job better without it. */
static bool needs_control(const struct plan *plan)
{
	const char *why;
	struct elf_file *perf = target_open_program(perf_path(), &why);
	bool needs = !plan->is_stat || (perf && geteuid() && gains_rights(perf)) ||
		     !events_can_be_taken();

	elf_file_close(perf);
	return needs;
}

static void prepare(struct plan *plan, struct result *result)
{
	struct gate_options *options = &plan->options;
	struct supervision supervision = {
		.rules = { .scope = options->scope,
			   .start = options->start,
			   .flags = options_config_flags(options) },
		.switches = plan->is_stat ? !plan->needs_no_events : !options->by_region,
		.sideband = !plan->is_stat,
		.keeps_journal = !plan->is_stat && options->by_region,
		.program = plan->target.workload ?: "",
		.keeps_rows = plan->rows.wanted,
		.per_thread = plan->rows.per_thread,
		.counters = { .wanted =
				      plan->is_stat && plan->rows.wanted && !plan->needs_no_events,
			      .any = plan->is_trial },
	};
	int control[2];

	supervises = !plan->opens_no_events;
	if (!supervises)
		return;
	if (plan->is_trial)
		result->rows = allocated(calloc(1, sizeof(*result->rows)));
	else if (plan->rows.wanted)
		result->rows = userspace_trial_run(plan, &userspace_backend, &supervision.counters);
	if (plan->rows.wanted)
		result->rows->room =
			plan->is_trial ? PERFGATE_MAX_COUNTERS : result->rows->counters.count;
	supervision.controls = supervision.switches && needs_control(plan);
	supervision.relays = supervision.switches || plan->is_stat;
	supervision.launcher = launcher = installed_library(LAUNCHER);
	words_add_until(&supervision.rules.selected, options->regions.list ?: (char *[]){ NULL },
			NULL);
	supervisor_open(&supervision, control);
	rewrite_command(plan, supervision.switches, control);
}

static void attach(const struct plan *plan, pid_t profiler)
{
	(void)plan;
	(void)profiler;
	if (supervises)
		supervisor_start();
}

static void enter(const struct plan *plan)
{
	(void)plan;
	if (supervises)
		supervisor_enter();
}

/* perf stat counts on until the program has ended. */
static void interrupt(const struct plan *plan)
{
	if (supervises && !plan->is_stat)
		supervisor_end_rows();
}

/* Counters that are not exact are left out, with all that they had gained. */
static void read_rows(struct result *result)
{
	struct rows *rows = result->rows;

	rows->room = supervisor_read_rows(rows);
	if (!rows->room)
		words_free(&rows->counters);
}

static bool store_journal(const struct plan *plan)
{
	struct stat status;

	if (stat(plan->profile, &status) || !S_ISREG(status.st_mode) ||
	    supervisor_store(plan->profile))
		return true;
	say("cannot add the markers to '%s': %s. It is a plain profile of the whole run. Make room there and in TMPDIR",
	    plan->profile, strerror(errno));
	return false;
}

static bool collect(const struct plan *plan, struct result *result)
{
	struct perfgate_stats *stats = &result->stats;

	if (supervises) {
		const struct accounts *accounts = supervisor_stop();

		*stats = accounts->stats;
		result->openers = accounts->openers;
		result->findings = accounts->findings;
	}
	stats->scope = plan->options.scope;
	stats->start = plan->options.start;
	stats->config_flags = options_config_flags(&plan->options);
	stats->selected = plan->options.regions.count;
	if (!plan->is_stat || plan->counts_only_tracepoints)
		stats->switch_ns = 0;
	if (plan->is_stat) {
		stats->filtered_events = 0;
		return true;
	}
	stats->sampling_flags = plan->options.by_region ? PERFGATE_SAMPLING_LABEL : 0;
	return !stats->filtered_events || store_journal(plan);
}

static void close_backend(void)
{
	if (supervises)
		supervisor_close();
	free(launcher);
}

const struct backend userspace_backend = {
	.open = open_backend,
	.prepare = prepare,
	.attach = attach,
	.enter = enter,
	.interrupt = interrupt,
	.read_rows = read_rows,
	.collect = collect,
	.close = close_backend,
};
