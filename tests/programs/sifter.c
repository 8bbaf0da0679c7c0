// SPDX-License-Identifier: MIT
/*
 * sifter [labels] [timed] [waits] [killed] [switches] -- perf record OPTIONS: sifts what the command writes, in
 * pieces of odd sizes. It keeps every third sample, in the region outer/inner, and prints the totals.
 * If timed, each kept sample brings a call of 1000 ns, and with waits one of each kind, of 7 ns.
 * With switches, it asks for a new file after each piece.
 */
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sift/sift.h"

static struct sift_options options = { .out_fd = STDOUT_FILENO };
static struct sift *sift;
static struct sift_sample kept[1 << 16];
static size_t nr_kept;
static uint64_t newest_ns;

static struct sift_label label_of(const struct sift_sample *sample, uint32_t kind, uint64_t length)
{
	return (struct sift_label){ "outer\0inner", sizeof("outer\0inner"),
				    .call = { sample->time_ns - 1, length, sample->tid, kind } };
}

static bool judge(const struct sift_sample *sample, struct sift_label *label)
{
	static unsigned long count;

	if (++count % 3)
		return false;
	newest_ns = sample->time_ns;
	*label = label_of(sample, PERFGATE_CALL_SAMPLE, 0);
	kept[nr_kept++] = *sample;
	return true;
}

static void add(const struct sift_sample *sample, uint32_t kind, uint64_t length)
{
	struct sift_label label = label_of(sample, kind, length);

	sift_add(sift, sample->pid, sample->tid, sample->time_ns + 999, &label);
}

static void add_calls(void)
{
	for (size_t i = 0; i < nr_kept && options.timed; i++) {
		add(&kept[i], PERFGATE_CALL_END, 1000);
		for (uint32_t kind = 0; options.waits && kind < PERFGATE_NR_WAITS; kind++)
			add(&kept[i], PERFGATE_CALL_WAIT + kind, 7);
	}
	nr_kept = 0;
}

int main(int argc, char **argv)
{
	static char piece[1 << 16];
	posix_spawn_file_actions_t actions;
	struct words command = { 0 };
	struct sift_totals totals;
	bool killed = false, switches = false, more = true, whole;
	int stream[2], status;
	ssize_t size;
	pid_t perf;

	for (argv++; --argc && strcmp(*argv, "--") != 0; argv++) {
		options.labels |= !strcmp(*argv, "labels");
		options.timed |= !strcmp(*argv, "timed");
		options.waits |= !strcmp(*argv, "waits");
		switches |= !strcmp(*argv, "switches");
		killed |= !strcmp(*argv, "killed");
	}
	words_add_until(&command, argv + 1, NULL);
	sift_take_options(&options, &command, 2);
	if (pipe(stream))
		return 1;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, stream[1], STDOUT_FILENO);
	if (posix_spawnp(&perf, command.list[0], &actions, NULL, command.list, environ))
		return 1;
	close(stream[1]);
	signal(SIGXFSZ, SIG_IGN);

	sift = sift_open(&options, judge);
	for (size_t wanted = 1; (size = read(stream[0], piece, wanted)) > 0;
	     wanted = (wanted * 3 + 1) % 9973 + 1) {
		more = more && sift_feed(sift, piece, size);
		add_calls();
		sift_pass(sift, newest_ns);
		if (switches && newest_ns)
			sift_switch(sift);
	}
	waitpid(perf, &status, 0);
	if (killed)
		raise(SIGKILL);
	whole = sift_close(sift, &totals);
	fprintf(stderr, "kept %llu dropped %llu lost %llu begun %d\n",
		(unsigned long long)totals.kept, (unsigned long long)totals.dropped,
		(unsigned long long)totals.lost, totals.begun);
	posix_spawn_file_actions_destroy(&actions);
	words_free(&command);
	return !whole || status;
}
