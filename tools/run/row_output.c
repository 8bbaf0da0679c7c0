// SPDX-License-Identifier: MIT
/*
 * Puts the rows where perf's own output goes, and after it. With -I that output passes through here, so
 * that each interval's rows follow perf's lines. With -r, perf's --post waits while a reading is taken.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "rows/figures.h"
#include "rows/print.h"
#include "rows/stored.h"
#include "run/iterations.h"
#include "run/row_output.h"
#include "util/util.h"

/* perf writes an interval in many pieces. It has ended when none has come for so long after a line. */
#define QUIET_MS 5

static struct listener {
	const struct plan *plan;
	const struct backend *backend;
	struct result *result;
	int from_perf[2], to_perf[2], stop[2];
	pthread_t thread;
	FILE *out;
	char interval[32];
} listener;

static FILE *open_output(const struct row_plan *rows, bool append)
{
	int fd;

	if (rows->path)
		return fopen(rows->path, append ? "ae" : "we");
	fd = fcntl(rows->fd, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? NULL : fdopen(fd, "w");
}

static void make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %s. Check ulimit -n", strerror(errno));
}

/* Of two options alike, perf takes the later. Takes the word over. */
static void add_option(struct plan *plan, char *word)
{
	words_insert(&plan->command, plan->rows.end_of_options, word);
	free(word);
}

static bool listens(const struct plan *plan)
{
	return plan->rows.intervals || plan->rows.repeats;
}

void row_output_prepare(struct plan *plan)
{
	const struct row_plan *rows = &plan->rows;

	if (!listens(plan))
		return;
	make_pipe(listener.from_perf);
	make_pipe(listener.to_perf);
	make_pipe(listener.stop);
	if (rows->repeats) {
		add_option(plan,
			   formatted("--post=echo >/proc/%d/fd/%d && read _ </proc/%d/fd/%d\n%s",
				     getpid(), listener.from_perf[1], getpid(), listener.to_perf[0],
				     rows->post ?: ""));
		return;
	}
	listener.out = open_output(rows, rows->append);
	if (!listener.out)
		die("cannot write perf's output: %s. Give -o or --log-fd another place",
		    strerror(errno));
	if (rows->path)
		add_option(plan,
			   formatted("--output=/proc/%d/fd/%d", getpid(), listener.from_perf[1]));
	else if (!fcntl(listener.from_perf[1], F_SETFD, 0))
		add_option(plan, formatted("--log-fd=%d", listener.from_perf[1]));
}

static void print_rows(FILE *out, const struct plan *plan, const struct rows *rows,
		       const char *interval)
{
	struct row_style style = { .per_call = plan->options.per_call,
				   .separator = plan->rows.separator,
				   .interval = interval };

	if (plan->rows.json) {
		rows_print_json_lines(out, rows, &style);
	} else if (style.separator) {
		rows_print_fields(out, rows, &style);
	} else if (rows->nr_shown) {
		fputs(interval ? "\n By region" : " By region", out);
		if (interval)
			fprintf(out, ", in the interval to %s", interval);
		if (rows->runs > 1)
			fprintf(out, ", mean of %u runs", rows->runs);
		fprintf(out, "%s%s:\n\n", style.per_call ? ", per call" : "",
			rows->counters.count ? " (counters include the regions inside)" : "");
		rows_print_table(out, rows, &style);
		fputc('\n', out);
	}
}

/* perf's time for the interval begins its lines, after a key in JSON. Other lines have none. */
static bool note_interval(const char *line)
{
	const char *digits = line + strspn(line, " ");
	size_t whole;

	if (starts_with(digits, "{\"interval\""))
		digits += strcspn(digits, "0123456789");
	whole = strspn(digits, "0123456789");
	if (!whole || digits[whole] != '.' || strspn(digits + whole + 1, "0123456789") != 9)
		return false;
	/* The summary ends with the run's times. */
	if (starts_with(digits + whole + 10, " seconds "))
		return false;
	snprintf(listener.interval, sizeof(listener.interval), "%.*s", (int)whole + 10, digits);
	return true;
}

static void end_interval(void)
{
	listener.backend->read_rows(listener.result);
	figures_work_out(listener.result->rows, SINCE_LAST_READING);
	print_rows(listener.out, listener.plan, listener.result->rows, listener.interval);
}

static void end_run(void)
{
	listener.backend->read_rows(listener.result);
	figures_end_run(listener.result->rows);
	iterations_end_run(listener.result->rows);
	if (write(listener.to_perf[1], "\n", 1) != 1)
		die("cannot let perf go on: %s", strerror(errno));
}

/* Returns whether perf has sent something. False means quiet, or that it has ended. */
static bool await_perf(int timeout)
{
	struct pollfd waits[] = { { listener.from_perf[0], POLLIN, 0 },
				  { listener.stop[0], POLLIN, 0 } };

	TEMP_FAILURE_RETRY(poll(waits, ARRAY_SIZE(waits), timeout));
	return waits[0].revents;
}

static void *listen_to_perf(void *unused)
{
	bool in_interval = false;
	char chunk[BUFSIZ], line[64];
	size_t length = 0;
	ssize_t got;

	while (await_perf(-1) && (got = read(listener.from_perf[0], chunk, sizeof(chunk))) > 0) {
		if (listener.plan->rows.repeats) {
			end_run();
			continue;
		}
		fwrite(chunk, 1, got, listener.out);
		for (ssize_t i = 0; i < got; i++) {
			if (length < sizeof(line) - 1)
				line[length++] = chunk[i];
			if (chunk[i] != '\n')
				continue;
			line[length] = '\0';
			in_interval |= note_interval(line);
			length = 0;
		}
		if (in_interval && !length && !await_perf(QUIET_MS)) {
			end_interval();
			in_interval = false;
		}
		fflush(listener.out);
	}
	return unused;
}

void row_output_start(const struct plan *plan, const struct backend *backend, struct result *result)
{
	int error;

	if (!listens(plan))
		return;
	listener.plan = plan;
	listener.backend = backend;
	listener.result = result;
	error = pthread_create(&listener.thread, NULL, listen_to_perf, NULL);
	if (error)
		die("cannot start a thread: %s. Check ulimit -u", strerror(error));
}

static bool print_at_end(const struct plan *plan, const struct rows *rows)
{
	FILE *out = listener.out ?: open_output(&plan->rows, true);
	bool failed = !out;

	if (out && (!plan->rows.intervals || plan->rows.summary))
		print_rows(out, plan, rows, NULL);
	if (out)
		failed = ferror(out) | fclose(out);
	if (failed)
		say("cannot write the rows after perf's output: %s", strerror(errno));
	return !failed;
}

/* A perf that failed before it began has not written the file, which may then be an older one. */
static bool store(const struct plan *plan, const struct result *result)
{
	if (plan->sink || !result->stats.filtered_events || !result->rows->paths ||
	    rows_store(result->rows, plan->options.waits, plan->rows.path))
		return true;
	say("cannot add the durations to '%s': %s. It has the samples alone", plan->rows.path,
	    strerror(errno));
	return false;
}

bool row_output_finish(const struct plan *plan, const struct backend *backend,
		       struct result *result)
{
	if (!plan->rows.wanted)
		return true;
	if (listens(plan)) {
		close(listener.stop[1]);
		pthread_join(listener.thread, NULL);
	}
	/* A server goes on after the last run. */
	if (!result->rows->runs)
		backend->read_rows(result);
	figures_work_out(result->rows, WHOLE_SESSION);
	if (!plan->is_stat)
		return store(plan, result);
	result->uncounted_benchmark = iterations_replace_calls(result->rows);
	return (!result->rows->nr_shown && !listener.out) || print_at_end(plan, result->rows);
}
