// SPDX-License-Identifier: MIT
/* Runs two commands in turn, first to measure them and then to profile them. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "diff/causes.h"
#include "diff/compare.h"
#include "diff/load.h"
#include "diff/looks.h"
#include "diff/remarks.h"
#include "diff/rounds.h"
#include "diff/runner.h"
#include "util/escape.h"

/* Profiles have this much of --max-time on top of it. */
#define PROFILES_SHARE 0.5
#define FIRST_PROFILES 3
#define MOST_PROFILES 48
/* A prime number of nanoseconds, so that it keeps in step with no loop. */
#define SAMPLE_PERIOD "200003"

struct session {
	const struct rounds *rounds;
	struct comparison *comparison;
	const char *scratch;
	double start;
};

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void add_formatted(struct words *words, char *word)
{
	words_add(words, word);
	free(word);
}

/* Runs of another comparison would be taken for this one's, so the two folders must be new. */
static void check_kept_folders(const char *keep)
{
	for (int age = 0; age < NR_AGES; age++) {
		char *path = formatted("%s/%s", keep, age_name(age));

		if (!access(path, F_OK))
			die("'%s' is there already. Remove it, or give --keep another folder",
			    escaped(path, ""));
		free(path);
	}
	if ((mkdir(keep, ACCESSPERMS) && errno != EEXIST) || access(keep, W_OK | X_OK))
		die("cannot write in '%s': %s. Give --keep another folder", escaped(keep, ""),
		    strerror(errno));
}

/* The caller frees it. */
static char *kept_file(const char *keep, enum age age, size_t number)
{
	char *path = formatted("%s/%s", keep, age_name(age));

	if (number == 1 && mkdir(path, ACCESSPERMS))
		die("cannot make '%s': %s. Give --keep another folder", escaped(path, ""),
		    strerror(errno));
	free(path);
	return formatted("%s/%s/%zu.json", keep, age_name(age), number);
}

static void add_run(struct side *side, enum age age, const char *file)
{
	char *name = formatted("the %s command", age_name(age));

	side_add_file(side, file, name);
	free(name);
}

static void run_under_stat(const struct session *session, enum age age, const char *file)
{
	const struct rounds *rounds = session->rounds;
	const char *command = session->comparison->sides[age].path;
	struct words words = { 0 };
	char *failure;

	words_add_until(&words, (char *[]){ "stat", "--by-region", "--gate-quiet", NULL }, NULL);
	add_formatted(&words, formatted("--gate-report=%s", file));
	words_add_until(&words, rounds->gate_options.list, NULL);
	words_add_until(&words, (char *[]){ "-o", "/dev/null", NULL }, NULL);
	for (size_t i = 0; i < rounds->events.count; i++)
		add_formatted(&words, formatted("--event=%s", rounds->events.list[i]));
	if (!rounds->events.count)
		words_add(&words, "-n");
	failure = runner_run(&words, command, file);
	words_free(&words);
	if (failure) {
		runner_show_output();
		die("the %s command %s%s: %s", age_name(age), failure,
		    rounds->events.count ? ", or perf cannot count the events of -e and --metric" :
					   "",
		    escaped(command, ""));
	}
}

/* The first runs fill caches. They also show a mistake at once, such as a name that no region has. */
static void warm_up(const struct session *session)
{
	struct comparison *comparison = session->comparison;
	char *file = formatted("%s/run.json", session->scratch);

	runner_progress("warming up");
	for (int age = 0; age < NR_AGES; age++) {
		run_under_stat(session, age, file);
		add_run(&comparison->sides[age], age, file);
	}
	runner_progress(NULL);
	for (int age = 0; age < NR_AGES; age++) {
		if (!comparison->sides[age].regions)
			die("the %s command ran no region, so there is nothing to compare. Mark some with <perfgate/region.h>, or add --from-main for the whole program",
			    age_name(age));
	}
	compare(comparison, 1);
	for (int age = 0; age < NR_AGES; age++)
		side_forget_runs(&comparison->sides[age]);
	free(file);
}

static void measure(const struct session *session, enum age age, size_t number)
{
	const char *keep = session->rounds->keep;
	char *file =
		keep ? kept_file(keep, age, number) : formatted("%s/run.json", session->scratch);

	run_under_stat(session, age, file);
	add_run(&session->comparison->sides[age], age, file);
	free(file);
}

/* A log gets a line at each doubling. */
static void show_progress(const struct session *session, const char *what, size_t number)
{
	char *line = formatted("%zu %s%s a side in %.0f s", number, what, plural(number),
			       now() - session->start);

	if (isatty(STDERR_FILENO) || !(number & (number - 1)))
		runner_progress(line);
	free(line);
}

static bool has_time_for_another(double since, size_t done, double end)
{
	return now() + (now() - since) / (double)done <= end;
}

/* Each pair is in random order, so that neither build always follows the other. */
static void measure_until_settled(const struct session *session)
{
	double since = now(), end = session->start + session->rounds->most_seconds;
	bool is_last;
	size_t runs = 0;

	do {
		bool first = lrand48() & 1;

		measure(session, first, ++runs);
		measure(session, !first, runs);
		show_progress(session, "run", runs);
		is_last = runs == MOST_RUNS || !has_time_for_another(since, runs, end);
	} while (!look_at_runs(session->comparison, is_last));
}

static bool is_counted(const struct words *events, const char *metric)
{
	for (size_t i = 0; i < events->count; i++) {
		if (metric_is_user_mode_of(metric, events->list[i]))
			return true;
	}
	return words_have(events, metric);
}

/* A counter that has risen is sampled itself. */
static const char *event_to_sample(const struct session *session)
{
	for_each(region, session->comparison->outcome.regions) {
		if (region->regressed &&
		    is_counted(&session->rounds->events, region->changed->name) &&
		    !metric_is_time(region->changed->name))
			return region->changed->name;
	}
	return NULL;
}

/* Returns how it failed, or NULL. */
static char *profile(const struct session *session, enum age age)
{
	char *file = formatted("%s/perf.data", session->scratch), *failure;
	const char *event = event_to_sample(session);
	struct words words = { 0 };

	words_add_until(&words, (char *[]){ "record", "--durations", "--gate-quiet", NULL }, NULL);
	words_add_until(&words, session->rounds->gate_options.list, NULL);
	words_add_until(&words,
			(char *[]){ "--no-bpf-event", "--no-buildid-cache", "-o", file, "-e",
				    (char *)event ?: "cpu-clock", NULL },
			NULL);
	if (!event)
		words_add(&words, "--count=" SAMPLE_PERIOD);
	if (session->rounds->wants_stacks)
		words_add(&words, "-g");
	failure = runner_run(&words, session->comparison->sides[age].path, file);
	if (!failure)
		add_run(&session->comparison->profiles[age], age, file);
	unlink(file);
	words_free(&words);
	free(file);
	return failure;
}

/* The verdict stands even if this fails. Returns why there is no cause, or NULL. */
static char *profile_until_explained(const struct session *session)
{
	struct comparison *comparison = session->comparison;
	double since = now(), end = since + PROFILES_SHARE * session->rounds->most_seconds;
	size_t next_look = FIRST_PROFILES;

	for (size_t runs = 1;; runs++) {
		bool first = lrand48() & 1, is_last;
		char *failure = profile(session, first) ?: profile(session, !first);
		enum explanation explanation;

		if (failure) {
			runner_show_output();
			free(failure);
			for (int age = 0; age < NR_AGES; age++)
				side_forget_runs(&comparison->profiles[age]);
			causes_find(comparison);
			return formatted(
				"a run under perfgate record failed, so no function is named. Its output is on stderr");
		}
		show_progress(session, "profile", runs);
		is_last = runs == MOST_PROFILES || !has_time_for_another(since, runs, end);
		if (runs < next_look && !is_last)
			continue;
		next_look *= 2;
		explanation = causes_find(comparison);
		if (explanation == EXPLAINED || (is_last && explanation == ONLY_A_WAIT))
			return NULL;
		if (is_last)
			return formatted(
				"in %zu profile%s a side, no function or wait clearly accounts for most of a rise. It may be spread over many",
				runs, plural(runs));
	}
}

void rounds_run(const struct rounds *rounds, struct comparison *comparison)
{
	struct session session = { rounds, comparison, .start = now() };
	bool explained;

	if (rounds->keep)
		check_kept_folders(rounds->keep);
	session.scratch = runner_begin();
	srand48((long)(1e9 * fmod(session.start, 1)));
	warm_up(&session);
	measure_until_settled(&session);
	explained = causes_find(comparison) == EXPLAINED;
	if (rounds->wants_stacks || (!explained && comparison->outcome.status == EXIT_REGRESSION)) {
		char *trouble;

		for (int age = 0; age < NR_AGES; age++)
			comparison->profiles[age] =
				(struct side){ .with_lines = true,
					       .with_stacks = rounds->wants_stacks };
		trouble = profile_until_explained(&session);
		remarks_add_on_profiles(comparison, trouble);
		free(trouble);
	}
	runner_end();
}
