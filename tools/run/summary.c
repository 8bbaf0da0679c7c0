// SPDX-License-Identifier: MIT
/* What a finished run says about itself: a line for people, or JSON for scripts. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "rows/print.h"
#include "run/stats.h"
#include "run/summary.h"
#include "util/host.h"
#include "util/trailer.h"
#include "util/util.h"

#define OPENERS_ON_THE_LINE 8

static void print_openers(const struct perfgate_openers *openers)
{
	for (unsigned int i = 0; i < openers->count && i < OPENERS_ON_THE_LINE; i++) {
		fputs(i ? ", " : "; opened by ", stderr);
		print_name(stderr, openers->opener[i].comm, sizeof(openers->opener[i].comm));
		if (openers->opener[i].pid)
			fprintf(stderr, " (%u)", openers->opener[i].pid);
	}
	if (openers->count > OPENERS_ON_THE_LINE || openers->more)
		fputs(" and others", stderr);
}

static void print_shares(const struct perfgate_stats *stats)
{
	double total = 0;

	for (uint32_t context = 0; context < PERFGATE_NR_CONTEXTS; context++)
		total += (double)stats->context_samples[context];
	for (uint32_t context = 0; total && context < PERFGATE_NR_CONTEXTS; context++)
		fprintf(stderr, "%s%s %.1f%%", context ? ", " : "; ", context_name(context),
			100 * (double)stats->context_samples[context] / total);
}

void summary_print_line(const struct plan *plan, const struct result *result)
{
	const struct perfgate_stats *stats = &result->stats;
	unsigned long long regions = stats->regions, kept = stats->samples_kept;
	bool met_names = stats->state & PERFGATE_STATE_MET_NAMES;

	/* The flight recorder has a last line of its own. */
	if (!stats_gated(stats) || plan->sink)
		return;
	/* While sampling, markers make no system call, so nobody counts their regions. */
	if (met_names && !regions && (stats->state & PERFGATE_STATE_OPENED))
		fputs("perfgate: named regions", stderr);
	else
		fprintf(stderr, "perfgate: %llu region%s", regions, plural(regions));
	if (stats->filtered_events)
		fprintf(stderr, "; %llu sample%s kept, %llu dropped", kept, plural(kept),
			(unsigned long long)stats->samples_dropped);
	if (stats->sampling_contexts || (stats->sampling_flags & PERFGATE_SAMPLING_SPLIT))
		print_shares(stats);
	if (stats->switched_events)
		fprintf(stderr, "; open for %.3f ms%s", milliseconds(stats->open_ns),
			plan->is_stat ?
				" (perf's elapsed time, and metrics made from it, cover the whole run)" :
				"");
	/* A profiler that `run` was given may be CPU-wide too. */
	if (plan->cpu_wide || !plan->is_perf)
		print_openers(&result->openers);
	if (plan->options.by_region && !plan->is_stat)
		fputs("; see them with: perfgate report", stderr);
	else if (met_names && !plan->options.by_region && !plan->options.no_labels)
		fprintf(stderr,
			"; the regions have names: tell them apart with perfgate %s --by-region",
			plan->is_stat ? "stat" : "record");
	fputc('\n', stderr);
}

static void add_command(json_t *report, const struct plan *plan, const struct result *result)
{
	int wait_status = result->wait_status;
	bool exited = WIFEXITED(wait_status);
	char started[32];

	strftime(started, sizeof(started), "%FT%TZ", gmtime(&result->started));
	put_member(report, "invocation", words_json(plan->invocation.list));
	put_member(report, "command", words_json(plan->command.list));
	put_member(report, "started", text_json(started));
	put_member(report, "machine", host_json());
	put_member(report, "exit_status",
		   exited ? count_json(WEXITSTATUS(wait_status)) : json_null());
	put_member(report, "signal", exited ? json_null() : count_json(WTERMSIG(wait_status)));
}

static void add_openers(json_t *report, const struct perfgate_openers *openers)
{
	json_t *list = put_member(report, "openers", json_array());

	for (unsigned int i = 0; i < openers->count && i < PERFGATE_MAX_OPENERS; i++) {
		const struct perfgate_opener *opener = &openers->opener[i];
		json_t *entry = put_element(list, json_object());

		put_member(entry, "pid", count_json(opener->pid));
		put_member(entry, "comm", text_field_json(opener->comm, sizeof(opener->comm)));
	}
	put_member(report, "more_openers", json_boolean(openers->more));
}

json_t *summary_json(const struct plan *plan, const struct result *result,
		     const struct warning *warnings)
{
	json_t *report = json_object();

	put_member(report, "format", count_json(JSON_FORMAT));
	put_member(report, "version", text_json(perfgate_version()));
	put_member(
		report, "backend",
		text_json(backend_name(plan->in_userspace ? BACKEND_USERSPACE : BACKEND_MODULE)));
	add_command(report, plan, result);
	put_member(report, "selected", words_json(plan->options.regions.list));
	stats_add_json(report, &result->stats);
	add_openers(report, &result->openers);
	put_member(report, "warnings", warnings_json(warnings));
	return report;
}

void summary_print_json(FILE *file, const struct plan *plan, const struct result *result,
			const struct warning *warnings)
{
	json_t *report = summary_json(plan, result, warnings);

	if (result->rows)
		rows_print_in_json(file, result->rows, report);
	else
		print_and_free_json(file, report);
}

/* Zero unless it is a regular file. */
static struct timespec last_change(const struct plan *plan)
{
	struct stat status;

	if (plan->is_stat || !plan->output || equal(plan->output, "-") ||
	    stat(plan->output, &status) || !S_ISREG(status.st_mode))
		return (struct timespec){ 0 };
	return status.st_mtim;
}

void summary_note_start(const struct plan *plan, struct result *result)
{
	result->started = time(NULL);
	result->older_profile = last_change(plan);
}

/* The file is still an older one if perf failed early, or wrote to its output because that is a pipe. */
bool summary_store(const struct plan *plan, const struct result *result,
		   const struct warning *warnings)
{
	struct timespec changed = last_change(plan);

	/* A perf that was killed has put no size in the header, so a reader goes on to the file's end. */
	if (!plan->profile && result->wait_status == W_EXITCODE(0, SIGKILL))
		return true;
	if (!changed.tv_sec || !memcmp(&changed, &result->older_profile, sizeof(changed)) ||
	    !result->stats.filtered_events ||
	    trailer_add(plan->output, TRAILER_RUN, summary_json(plan, result, warnings)))
		return true;
	say("cannot add the run's warnings to '%s': %s. Reports of it will lack them", plan->output,
	    strerror(errno));
	return false;
}
