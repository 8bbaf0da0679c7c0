// SPDX-License-Identifier: MIT
/* What a finished run says about itself: a line for people, or JSON for scripts. */
#include <sys/wait.h>

#include "report.h"
#include "stats.h"
#include "util.h"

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

void report_closing_line(const struct profile *profile)
{
	const struct perfgate_stats *stats = &profile->stats;
	unsigned long long regions = stats->regions, kept = stats->samples_kept;

	if (!stats_gated(stats))
		return;
	fprintf(stderr, "perfgate: %llu region%s", regions, plural(regions));
	if (stats->filtered_events)
		fprintf(stderr, "; %llu sample%s kept, %llu dropped", kept, plural(kept),
			(unsigned long long)stats->samples_dropped);
	if (stats->sampling_contexts || (stats->sampling_flags & PERFGATE_SAMPLING_SPLIT))
		print_shares(stats);
	if (stats->switched_events)
		fprintf(stderr, "; open for %.3f ms%s", milliseconds(stats->open_ns),
			profile->prints_elapsed_time ?
				" (perf's elapsed time, and metrics made from it, cover the whole run)" :
				"");
	/* A profiler that `run` was given may be CPU-wide too. */
	if (profile->cpu_wide || !profile->is_perf)
		print_openers(&profile->openers);
	fputc('\n', stderr);
}

static void add_command(struct json *json, const struct profile *profile)
{
	json_open(json, "command", '[');
	for (char **word = profile->argv; *word; word++)
		json_string(json, NULL, *word);
	json_close(json, ']');
	if (WIFEXITED(profile->wait_status)) {
		json_number(json, "exit_status", WEXITSTATUS(profile->wait_status));
		json_null(json, "signal");
	} else {
		json_null(json, "exit_status");
		json_number(json, "signal", WTERMSIG(profile->wait_status));
	}
}

static void add_openers(struct json *json, const struct perfgate_openers *openers)
{
	json_open(json, "openers", '[');
	for (unsigned int i = 0; i < openers->count && i < PERFGATE_MAX_OPENERS; i++) {
		json_open(json, NULL, '{');
		json_number(json, "pid", openers->opener[i].pid);
		json_field(json, "comm", openers->opener[i].comm, sizeof(openers->opener[i].comm));
		json_close(json, '}');
	}
	json_close(json, ']');
	json_bool(json, "more_openers", openers->more);
}

void report_json(FILE *file, const struct profile *profile, const struct warning *warnings)
{
	struct json json = { .file = file };

	json_open(&json, NULL, '{');
	json_string(&json, "version", perfgate_version());
	add_command(&json, profile);
	stats_json(&json, &profile->stats);
	add_openers(&json, &profile->openers);
	json_open(&json, "warnings", '[');
	for (; warnings; warnings = warnings->next) {
		json_open(&json, NULL, '{');
		json_string(&json, "id", warnings->id);
		json_string(&json, "message", warnings->message);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
}
