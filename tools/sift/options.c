// SPDX-License-Identifier: MIT
/* Takes over the options of perf record that are about its file. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "perf/args.h"
#include "perf/ask.h"
#include "perf/events.h"
#include "perf/scheduler.h"
#include "sift/options.h"
#include "util/escape.h"
#include "util/util.h"

#define SECOND 1000000000ULL
#define HIGHEST_LEVEL 22

struct command {
	struct words *words;
	size_t first;
	struct perf_args scan;
};

struct unit {
	char letter;
	uint64_t factor;
};

static const struct unit sizes[] = {
	{ 'B', 1 }, { 'K', 1 << 10 }, { 'M', 1 << 20 }, { 'G', 1 << 30 }, { 0 }
};
static const struct unit times[] = { { 's', SECOND },
				     { 'm', 60 * SECOND },
				     { 'h', 3600 * SECOND },
				     { 'd', 86400 * SECOND },
				     { 0 } };
static const struct unit plain[] = { { '\0', 1 }, { 0 } };

static const char *const unfit[][2] = {
	{ "overwrite", "samples are sifted as they come" },
	{ "threads", "samples are sifted in one stream" },
	{ "kcore", "perf writes a stream, and no folder" },
	{ "tail-synthesize", "samples cannot be read before their header" },
	{ "no-timestamp", "samples are sifted by their time" },
	{ "off-cpu", "its samples have no time to be sifted by" },
	{ "switch-output-event", "perf cannot tell perfgate of that event" },
};

static void rescan(struct command *command)
{
	command->scan = perf_args_scan(PERF_RECORD, command->words->list + command->first, NULL);
}

static void remove_word(struct words *words, char **word)
{
	free(*word);
	memmove(word, word + 1, (words->list + words->count-- - word) * sizeof(*word));
}

/* What comes before its letter in a cluster, such as -gz, is other options. */
static void remove_option(struct command *command, char **word, char letter, bool has_own_value)
{
	char *own = (*word)[1] == '-' ? *word + 1 : strchr(*word, letter);

	if (has_own_value)
		remove_word(command->words, word + 1);
	if (own > *word + 1)
		*own = '\0';
	else
		remove_word(command->words, word);
	rescan(command);
}

/*
 * Removes each use of the option, and returns the last one's value, which the caller frees, or NULL
 * if there was none. Where a value may be left out, implied stands for it.
 */
static char *take(struct command *command, const char *name, char letter, const char *implied)
{
	const struct given_option *given;
	char *last = NULL;

	while ((given = perf_args_find(&command->scan, name))) {
		bool is_next = given->value == given->word[1];
		const char *value = is_next && implied ? implied : given->value;

		if (!value)
			die("--%s needs a value", name);
		last = last ?: allocated(strdup(value));
		remove_option(command, given->word, letter, is_next && !implied);
	}
	return last;
}

static bool read_amount(const char *text, const struct unit *units, uint64_t *amount)
{
	char *end;
	uint64_t number = strtoull(text, &end, 10);

	if (*text < '0' || *text > '9' || (*end && end[1]))
		return false;
	while (units->factor && units->letter != *end)
		units++;
	return units->factor && !__builtin_mul_overflow(number, units->factor, amount);
}

static uint64_t take_amount(struct command *command, const char *name, const struct unit *units,
			    const char *wanted)
{
	char *text = take(command, name, 0, NULL);
	uint64_t amount = 0;

	if (text && !read_amount(text, units, &amount))
		die("--%s takes %s, and not '%s'", name, wanted, escaped(text, ""));
	free(text);
	return amount;
}

static void take_compression(struct command *command, struct sift_options *options)
{
	char *text = take(command, "compression-level", 'z', "1");
	uint64_t level = 0;

	if (text && !read_amount(text, plain, &level))
		die("-z takes a level from 1 to %d, and not '%s'", HIGHEST_LEVEL,
		    escaped(text, ""));
	if (text)
		options->compression = level > HIGHEST_LEVEL ? HIGHEST_LEVEL : (int)level ?: 1;
	free(text);
}

static void take_switching(struct command *command, struct sift_options *options)
{
	char *when = take(command, "switch-output", 0, "signal");
	char *stamped = take(command, "timestamp-filename", 0, "");
	uint64_t files = take_amount(command, "switch-max-files", plain, "a number");

	options->switch_on_signal = equal(when, "signal");
	if (when && !options->switch_on_signal &&
	    !read_amount(when, sizes, &options->switch_bytes) &&
	    !read_amount(when, times, &options->switch_ns))
		die("--switch-output takes signal, a size such as 100M or a time such as 30s, and not '%s'",
		    escaped(when, ""));
	options->max_files = files > UINT_MAX ? UINT_MAX : files;
	options->timestamp_filename = when || stamped;
	if (options->timestamp_filename && equal(options->path, "-"))
		die("--switch-output and --timestamp-filename name files, and -o - writes none. Give -o a file");
	free(stamped);
	free(when);
}

static bool is_trace(const struct perf_args *scan)
{
	return scan->traits & TRAIT_TRACE || perf_args_find(scan, "snapshot") ||
	       perf_args_find(scan, "aux-sample");
}

bool sift_accepts(const struct perf_args *scan)
{
	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++) {
		if (perf_args_find(scan, unfit[i][0]))
			return false;
	}
	return !is_trace(scan) && perf_args_clock_is_monotonic(scan);
}

static void refuse_unfit(const struct perf_args *scan)
{
	for (size_t i = 0; i < ARRAY_SIZE(unfit); i++) {
		if (perf_args_find(scan, unfit[i][0]))
			die("--%s needs the module: without it, %s. Leave it out, or load the module",
			    unfit[i][0], unfit[i][1]);
	}
	if (is_trace(scan))
		die("a hardware trace needs the module: without it, only samples can be gated. Record a sampling event, or load the module");
	if (!perf_args_clock_is_monotonic(scan))
		die("--clockid=%s needs the module: without it, samples are sifted by their time on CLOCK_MONOTONIC. Leave it out, or load the module",
		    escaped(perf_args_value(scan, "clockid"), ""));
}

/* It comes last, since a filter or a cgroup goes with the events before it. */
static void add_switch_event(struct command *command)
{
	const struct perf_args *scan = &command->scan;
	bool has_stacks = perf_args_find(scan, "-g") || perf_args_find(scan, "call-graph");
	bool has_events = scan->traits & TRAIT_EVENTS;
	size_t end = scan->end - command->words->list;
	char *event = formatted("--event=context-switches/period=1,branch_type=no,%sname=%s/",
				has_stacks ? "" : "call-graph=fp,", SWITCH_EVENT);

	words_insert(command->words, end, event);
	if (scheduler_trace()) {
		free(event);
		event = formatted(
			"--event=tracepoint/config=%llu,period=1,branch_type=no,%sname='%s'/",
			(unsigned long long)scheduler_trace()->ids[TRACE_WAKING],
			has_stacks ? "" : "call-graph=fp,", WAKING_EVENT);
		words_insert(command->words, end + 1, event);
	}
	if (!has_events)
		words_insert(command->words, end, "--event=" DEFAULT_EVENT);
	free(event);
}

/* perf would refuse before it starts the program. */
static void check_path(const char *path)
{
	char *copy = allocated(strdup(path));
	struct stat status;
	bool exists = !stat(path, &status);
	bool is_replaced = !exists || (S_ISREG(status.st_mode) && status.st_size);

	if (!equal(path, "-") && eaccess(is_replaced ? dirname(copy) : path, W_OK))
		die("cannot write '%s': %s. Name another place with -o", escaped(path, ""),
		    strerror(errno));
	free(copy);
}

void sift_take_options(struct sift_options *options, struct words *perf_command,
		       size_t first_option)
{
	static struct words given;
	static char *path;
	struct command command = { perf_command, .first = first_option };

	words_free(&given);
	words_add_until(&given, perf_command->list, NULL);
	options->command = given;
	rescan(&command);
	refuse_unfit(&command.scan);
	free(path);
	path = take(&command, "output", 'o', NULL);
	options->path = path ?: options->path ?: "perf.data";
	check_path(options->path);
	options->max_bytes = take_amount(&command, "max-size", sizes, "a size such as 100M");
	free(take(&command, "clockid", 'k', NULL));
	/* Asynchronous writes need a file. */
	free(take(&command, "aio", 0, ""));
	options->quiet |= perf_args_find(&command.scan, "quiet") != NULL;
	options->no_build_ids = perf_args_find(&command.scan, "no-buildid");
	options->no_build_id_cache = perf_args_find(&command.scan, "no-buildid-cache");
	options->all_build_ids = perf_args_find(&command.scan, "buildid-all");
	take_compression(&command, options);
	take_switching(&command, options);

	/* A switch happens in the kernel, so it takes the right to sample that. */
	options->wait_stacks = options->timed && options->waits && !options->light_waits &&
			       !ask_kernel_for_event((struct perf_event_attr){ 0 });
	if (options->wait_stacks)
		add_switch_event(&command);
	words_insert(perf_command, first_option, "--output=-");
	words_insert(perf_command, first_option, "--clockid=monotonic");
	words_insert(perf_command, first_option, "--timestamp");
	/* The module's labels need --raw-samples, which brings the CPU with it. */
	if (options->labels || options->timed)
		words_insert(perf_command, first_option, "--sample-cpu");
}
