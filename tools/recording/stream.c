// SPDX-License-Identifier: MIT
/*
 * perf record writes to a pipe, and its samples are sifted as they come. It would keep them until its buffer
 * is half full, while the threads' logs grow, so it is pinged on its control pipe.
 */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "recording/clock.h"
#include "recording/follow.h"
#include "recording/labels.h"
#include "recording/stream.h"

#define PIPE_BYTES (1 << 20)
/* From a sample's time to its place in perf's buffer, on a virtual CPU that may lose its own. */
#define LEEWAY_NS 50000000

static int output[2], orders[2], answers[2];
static struct sift *sift;
static uint64_t asked_ns, asked_before_ns;
static bool is_asking, is_full;

struct stream_ends stream_open(const struct sift_options *options)
{
	require(!pipe2(output, O_CLOEXEC) && !pipe2(orders, O_CLOEXEC) &&
			!pipe2(answers, O_CLOEXEC) && !fcntl(output[0], F_SETFL, O_NONBLOCK),
		"make a pipe");
	fcntl(output[0], F_SETPIPE_SZ, PIPE_BYTES);
	sift = labels_open(options);
	return (struct stream_ends){ output[1], orders[0], answers[1] };
}

void stream_start(int fds[2])
{
	close(output[1]);
	close(orders[0]);
	close(answers[1]);
	fds[0] = output[0];
	fds[1] = answers[0];
}

/* A pipe is read whole, so a reading that is not full has emptied it. */
static ssize_t read_some(void)
{
	static char chunk[PIPE_BYTES];
	ssize_t got = read(output[0], chunk, sizeof(chunk));

	if (got <= 0)
		return got;
	follow_catch_up();
	is_full |= !is_full && !sift_feed(sift, chunk, got);
	return got;
}

bool stream_read(void)
{
	ssize_t got = read_some();

	return got > 0 || (got < 0 && errno == EAGAIN);
}

bool stream_is_full(void)
{
	return is_full;
}

void stream_ask(void)
{
	static const char ping[] = "ping\n";

	if (is_asking)
		return;
	asked_before_ns = asked_ns;
	asked_ns = clock_now();
	is_asking = write(orders[1], ping, sizeof(ping) - 1) > 0;
}

/* perf answers first and empties its buffers then, so an answer vouches for the ping before its own. */
bool stream_hear_answer(void)
{
	char answer[16];

	if (read(answers[0], answer, sizeof(answer)) <= 0)
		return false;
	is_asking = false;
	read_some();
	follow_catch_up();
	if (asked_before_ns > LEEWAY_NS)
		follow_forget(asked_before_ns - LEEWAY_NS);
	return true;
}

void stream_switch_file(void)
{
	sift_switch(sift);
}

bool stream_close(struct sift_totals *totals)
{
	while (read_some() > 0)
		;
	follow_end();
	follow_forget(tasks_now_ns);
	return sift_close(sift, totals);
}

void stream_stop_perf(void)
{
	static const char order[] = "stop\n";

	is_asking |= write(orders[1], order, sizeof(order) - 1) > 0;
}
