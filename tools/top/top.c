// SPDX-License-Identifier: MIT
/* One run of top: that of stat --by-region, with no counter to speak of, and watched as it goes. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "perf/ask.h"
#include "rows/figures.h"
#include "rows/print.h"
#include "run/child.h"
#include "run/module_backend.h"
#include "run/plan_stat.h"
#include "run/targets.h"
#include "run/userspace_backend.h"
#include "run/warnings.h"
#include "run/workload.h"
#include "symbol/target_files.h"
#include "top/output.h"
#include "top/program.h"
#include "top/terminal.h"
#include "top/top.h"
#include "top/watch.h"
#include "trigger/preload.h"
#include "util/containers.h"
#include "util/escape.h"

/* The module times only threads that carry a counter. This one all but never counts. */
#define IDLE_EVENT "--event=alignment-faults:u"

static struct watch watch;

static bool suits_recorder(const char *name)
{
	const char *why;
	struct elf_file *program = target_open_program(name, &why);
	bool suits = userspace_backend_suits(program);

	elf_file_close(program);
	return suits;
}

/* Without the module a marker makes no system call, so that is the first choice. */
static void choose_backend(struct plan *plan, const struct top_options *options)
{
	const char *obstacle;

	plan->in_userspace = plan->options.backend != BACKEND_MODULE;
	if (plan->options.backend != BACKEND_AUTO ||
	    (!options->pids && !options_have_probes(&plan->options) &&
	     suits_recorder(options->program[0])))
		return;
	obstacle = module_backend_obstacle();
	plan->why_no_module = obstacle ? formatted("%s", obstacle) : NULL;
	plan->in_userspace = obstacle;
}

static void make_plan(struct plan *plan, const struct top_options *options)
{
	struct words *args = &plan->args;

	/* With the gate open, no marker has to switch the counter. */
	words_add_until(args, (char *[]){ "--by-region", "--start=open", NULL }, NULL);
	if (options->gate.count)
		words_add_until(args, options->gate.list, NULL);
	options_parse(&plan->options, args->list);
	words_free(args);
	choose_backend(plan, options);
	words_add(args, plan->in_userspace ? "--null" : IDLE_EVENT);
	words_add(args, "--output=/dev/null");
	words_add(args, options->pids ? "-p" : "--");
	if (options->pids)
		words_add(args, options->pids);
	else
		words_add_until(args, options->program, NULL);
	words_add(&plan->command, perf_path());
	words_add(&plan->command, "stat");
	plan_stat(plan, args->list);
	if (plan->options.families && options->pids)
		die("--markers works only on a program that top starts. Name one, or use --function or --usdt on one that is running");
}

static void attach(const struct plan *plan, pid_t child)
{
	program_note_child(child);
	/* The module's backend may fork here, and the other starts threads, which must not take our signals. */
	if (!plan->in_userspace)
		watch.backend->attach(plan, child);
	watch_prepare(&watch);
	if (plan->in_userspace)
		watch.backend->attach(plan, child);
	watch_start();
}

static void enter(const struct plan *plan)
{
	program_enter();
	if (watch.output >= 0)
		held_output_enter();
	watch.backend->enter(plan);
}

static void print_whole_run(struct rows *rows)
{
	size_t kept = 0;

	for (size_t i = 0; i < rows->nr_shown; i++) {
		if (row_is_region(rows->shown[i]))
			rows->shown[kept++] = rows->shown[i];
	}
	rows->nr_shown = kept;
	if (!kept)
		return;
	words_free(&rows->counters);
	puts(" In the whole run:\n");
	rows_print_table(stdout, rows, &(struct row_style){ .waits = true });
	putchar('\n');
	fflush(stdout);
}

static void tell_of_attached(const struct target *target)
{
	const char *ids = target->ids;

	for (pid_t id; (id = target_next_id(&ids));)
		say("process %d %s", id, target_has_ended(target, id) ? "has ended" : "runs on");
}

/* Says how it ended. Returns the wait status that perfgate is to end with. */
static int conclude(const struct plan *plan, const struct result *result)
{
	int status = result->wait_status;
	bool was_asked = program_was_quit() || result->interrupted;
	char *name, *fate;

	if (!program_find_status(&status)) {
		if (status && !was_asked)
			return status;
		if (plan->target.ids)
			tell_of_attached(&plan->target);
		return 0;
	}
	name = escaped(plan->target.workload, "");
	fate = target_fate(status);
	say("%s %s", name, fate);
	free(fate);
	free(name);
	if (program_was_quit() && WIFSIGNALED(status) &&
	    (WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGKILL))
		return 0;
	return status;
}

static char *title_of(const struct top_options *options)
{
	char *title =
		formatted("perfgate top%s%s", options->pids ? " -p " : "", options->pids ?: "");

	for (char **word = options->program; *word; word++) {
		char *longer = formatted("%s %s", title, *word);

		free(title);
		title = longer;
	}
	return title;
}

int top_run(const struct top_options *options)
{
	const struct backend watched = { .attach = attach,
					 .enter = enter,
					 .take_signal = program_take_signal };
	bool has_screen = terminal_is_usable(), written;
	char *title = title_of(options);
	const struct backend *backend;
	struct result result = { 0 };
	struct plan plan = { 0 };
	struct warning *warnings;
	int status;

	make_plan(&plan, options);
	backend = plan.in_userspace ? &userspace_backend : &module_backend;
	targets_require(&plan.target);
	backend->open(&plan);
	if (plan.target.workload)
		workload_require(plan.target.workload);
	if (plan.options.families)
		preload_markers(plan.options.families);
	program_plan(&plan, has_screen);
	backend->prepare(&plan, &result);
	watch = (struct watch){ .backend = backend,
				.result = &result,
				.title = title,
				.order = options->order,
				.interval_ms = options->interval_ms,
				.count = options->count,
				.output = has_screen ? held_output_open() : -1 };

	result.wait_status = child_run(&plan, &watched, &result);
	written = watch_stop();
	written &= backend->collect(&plan, &result);
	backend->read_rows(&result);
	figures_work_out(result.rows, WHOLE_SESSION);
	warnings = warnings_find(&plan, &result);
	backend->close();

	/* Whoever did not ask for the end may have seen nothing yet. */
	if (!has_screen || !(program_was_quit() || result.interrupted))
		print_whole_run(result.rows);
	held_output_release();
	if (!plan.options.quiet)
		warnings_print(warnings);
	status = conclude(&plan, &result);
	rows_free(result.rows);
	warnings_free(warnings);
	plan_free(&plan);
	free(title);
	return child_mirror(status) ?: written ? 0 : EXIT_TROUBLE;
}
