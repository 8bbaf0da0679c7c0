// SPDX-License-Identifier: MIT
/* What a report says first: which run it is of, and how much of that run it covers. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "report/overview.h"
#include "report/terminal.h"
#include "util/escape.h"
#include "util/json.h"
#include "util/util.h"

#define LONGEST_COMMAND 300

static unsigned long long total(const struct profile *profile, const char *key)
{
	return (unsigned long long)json_number_value(json_object_get(profile->run, key));
}

static bool picks_contexts(const struct profile *profile)
{
	const json_t *contexts = json_object_get(profile->run, "contexts");

	return contexts && json_array_size(contexts) < PERFGATE_NR_CONTEXTS;
}

/* A few samples may be dropped even so: the launcher's, from before the program began. */
bool overview_is_whole_run(const struct profile *profile)
{
	return equal(json_string_value(json_object_get(profile->run, "start")), "open") &&
	       !total(profile, "calls") && !total(profile, "trigger_events") &&
	       !(total(profile, "regions") && total(profile, "samples_dropped")) &&
	       !picks_contexts(profile) &&
	       !json_array_size(json_object_get(profile->run, "selected"));
}

double overview_outside_share(const struct profile *profile)
{
	double dropped =
		overview_is_whole_run(profile) ? 0 : (double)total(profile, "samples_dropped");
	double all = dropped + (double)total(profile, "samples_kept");

	/* An event that is switched off outside regions has no samples there to count. */
	return all && !total(profile, "unfiltered_events") ? dropped / all : -1;
}

/* record --region and --context drop samples too. */
static const char *dropped_where(const struct profile *profile)
{
	if (picks_contexts(profile))
		return "outside regions or in other contexts";
	return json_array_size(json_object_get(profile->run, "selected")) ?
		       "outside the regions that were recorded" :
		       "outside regions";
}

char *overview_outside(const struct profile *profile)
{
	unsigned long long dropped = total(profile, "samples_dropped");
	unsigned long long kept = total(profile, "samples_kept");

	if (overview_outside_share(profile) < 0)
		return NULL;
	if (overview_is_whole_run(profile))
		return formatted("The whole run was measured.");
	if (!dropped)
		return formatted("No sample was outside regions.");
	return formatted("%.1f%% of the samples were %s (%llu of %llu).%s",
			 100 * overview_outside_share(profile), dropped_where(profile), dropped,
			 dropped + kept, kept ? " They count in no share below." : "");
}

/* As a shell would take it. */
static void print_command(const json_t *words)
{
	char *line, *shown;
	size_t size;
	FILE *out = allocated(open_memstream(&line, &size));

	for (size_t i = 0; i < json_array_size(words); i++) {
		fputs(i ? " " : "", out);
		put_shell_word(out, json_string_value(json_array_get(words, i)));
	}
	if (fclose(out))
		die("out of memory");
	shown = excerpt(line, LONGEST_COMMAND);
	printf("%s%s%s\n", colour(HEADING), shown, colour(PLAIN));
	free(shown);
	free(line);
}

/* perf ends as the program did. */
static void print_circumstances(const struct profile *profile)
{
	const char *started = json_string_value(json_object_get(profile->run, "started"));
	const char *host = json_string_value(
		json_object_get(json_object_get(profile->run, "machine"), "host"));
	unsigned long long signal = total(profile, "signal"),
			   status = total(profile, "exit_status");
	struct tm time = { 0 };
	char date[64];

	if (!started || !strptime(started, "%FT%TZ", &time))
		return;
	strftime(date, sizeof(date), "%F %T", &time);
	printf("Recorded %s UTC", date);
	fputs(host ? " on " : "", stdout);
	print_escaped(stdout, host ?: "", "");
	putchar('.');
	if (signal)
		printf(" %sIt was ended by signal %llu (%s).%s", colour(NOTABLE), signal,
		       strsignal((int)signal), colour(PLAIN));
	else if (status)
		printf(" %sIt exited with status %llu.%s", colour(NOTABLE), status, colour(PLAIN));
	putchar('\n');
}

static void print_saving(const json_t *saved)
{
	size_t open = json_array_size(json_object_get(saved, "open"));
	char *length;

	if (!saved)
		return;
	length = time_text(number_member(saved, "to_ns") - number_member(saved, "from_ns"));
	printf("The flight recorder saved these %s of the run.\n", length);
	if (open)
		printf("%zu call%s still open, and count%s as having ended then.\n", open,
		       open == 1 ? " was" : "s were", open == 1 ? "s" : "");
	free(length);
}

bool overview_print(const struct profile *profile)
{
	const json_t *words = json_object_get(profile->run, "invocation") ?:
				      json_object_get(profile->run, "command");
	char *outside;

	if (!json_array_size(words))
		return false;
	print_command(words);
	print_circumstances(profile);
	print_saving(json_object_get(profile->run, "saved"));
	outside = overview_outside(profile);
	if (outside)
		puts(outside);
	free(outside);
	return true;
}
