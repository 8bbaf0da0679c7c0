// SPDX-License-Identifier: MIT
/*
 * The module has gated and labelled the samples already, so all of them pass. perf would keep them until its
 * buffer is half full, so it is pinged on its control pipe.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "flight/call.h"
#include "launch/descriptors.h"
#include "launch/launch.h"
#include "launch/relay.h"
#include "run/tap.h"
#include "sift/sift.h"
#include "util/installed.h"
#include "util/util.h"

#define PIPE_BYTES (1 << 20)
#define PING_MS 100
/* From a sample's time to its place in perf's buffer, on a virtual CPU that may lose its own. */
#define LEEWAY_NS (50 * MILLISECOND)

static int output[2], orders[2], answers[2], stop[2], messages;
static char *launcher;
static void (*note_answer)(void);
static struct sift *sift;
static pthread_t thread;
static uint64_t asked_ns, asked_before_ns;
static bool is_asking;

static bool keep(const struct sift_sample *sample, struct sift_label *label)
{
	(void)sample;
	(void)label;
	return true;
}

/* perf gives the program its standard error for an output, and the launcher undoes that. */
void tap_prepare(struct plan *plan)
{
	struct sift_options options = { .sink = plan->sink };
	char *word;

	require(!pipe2(output, O_CLOEXEC) && !pipe2(orders, O_CLOEXEC) &&
			!pipe2(answers, O_CLOEXEC) && !pipe2(stop, O_CLOEXEC) &&
			!fcntl(output[0], F_SETFL, O_NONBLOCK),
		"make a pipe");
	fcntl(output[0], F_SETPIPE_SZ, PIPE_BYTES);
	sift_take_options(&options, &plan->command, plan->first_option);
	sift = sift_open(&options, keep);
	word = formatted("--control=fd:%d,%d", orders[0], answers[1]);
	words_insert(&plan->command, plan->first_option, word);
	free(word);
	launcher = installed_library(LAUNCHER);
	messages = relay_open(launcher, plan->target.workload ?: "");
	if (plan->workload_words)
		words_insert(&plan->command, plan->command.count - plan->workload_words, launcher);
}

void tap_enter(const struct plan *plan)
{
	int errors = relay_enter();
	char *list = formatted(",,%d,%d,%d,%d,,", plan->workload_words ? dup(STDOUT_FILENO) : -1,
			       errors, orders[0], answers[1]);

	_Static_assert(LAUNCHER_STDOUT == 2 && LAUNCHER_STDERR == 3 && LAUNCHER_ORDERS == 4 &&
			       LAUNCHER_ANSWERS == 5,
		       "");
	require(dup2(output[1], STDOUT_FILENO) >= 0 && !fcntl(orders[0], F_SETFD, 0) &&
			!fcntl(answers[1], F_SETFD, 0) && !setenv(LAUNCHER_DESCRIPTORS, list, 1),
		"redirect perf's output");
	free(list);
}

/* Returns false at the stream's end. */
static bool read_stream(void)
{
	static char chunk[64 << 10];
	ssize_t got;

	while ((got = read(output[0], chunk, sizeof(chunk))) > 0)
		sift_feed(sift, chunk, got);
	return got && errno == EAGAIN;
}

static void ask(void)
{
	static const char ping[] = "ping\n";

	asked_before_ns = asked_ns;
	asked_ns = monotonic_ns();
	is_asking = write(orders[1], ping, sizeof(ping) - 1) > 0;
}

/* perf answers first and empties its buffers then, so an answer vouches for the ping before its own. */
static bool hear_answer(void)
{
	char answer[16];

	if (read(answers[0], answer, sizeof(answer)) <= 0)
		return false;
	is_asking = false;
	note_answer();
	read_stream();
	sift_pass(sift, minus(asked_before_ns, LEEWAY_NS));
	return true;
}

static void *listen_to_perf(void *unused)
{
	struct pollfd waits[] = { { output[0], POLLIN, 0 },
				  { answers[0], POLLIN, 0 },
				  { stop[0], POLLIN, 0 },
				  { messages, POLLIN, 0 } };

	while (!waits[2].revents) {
		if (poll(waits, ARRAY_SIZE(waits), PING_MS) < 0)
			continue;
		if (waits[0].revents && !read_stream())
			waits[0].fd = -1;
		if (waits[1].revents && !hear_answer())
			waits[1].fd = -1;
		if (waits[3].revents && !relay_pass())
			waits[3].fd = -1;
		if (!is_asking && monotonic_ns() >= asked_ns + PING_MS * MILLISECOND)
			ask();
	}
	return unused;
}

void tap_start(void (*on_answer)(void))
{
	note_answer = on_answer;
	relay_close_input();
	signal(SIGXFSZ, SIG_IGN);
	close(output[1]);
	close(orders[0]);
	close(answers[1]);
	errno = pthread_create(&thread, NULL, listen_to_perf, NULL);
	require(!errno, "start a thread");
}

bool tap_stop(void)
{
	close(stop[1]);
	pthread_join(thread, NULL);
	read_stream();
	relay_finish();
	free(launcher);
	return sift_close(sift, &(struct sift_totals){ 0 });
}
