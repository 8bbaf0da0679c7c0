// SPDX-License-Identifier: MIT
/*
 * Holds back what the program and perfgate would write over the screen. It goes through a pseudo-terminal,
 * since on a pipe the program would buffer its output, and lose the last of it in a crash.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "top/output.h"
#include "util/util.h"

#define KEPT_BYTES ((size_t)4 << 20)
#define CHUNK_BYTES ((size_t)4096)
#define LONGEST_LINE 1024

static int ours = -1, programs = -1, real_stderr = -1;
static char *text;
static size_t length, dropped;

int held_output_open(void)
{
	struct termios modes;
	struct winsize size;

	ours = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	if (ours >= 0 && !unlockpt(ours))
		programs = ioctl(ours, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
	require(programs >= 0 && !tcgetattr(programs, &modes),
		"open a pseudo-terminal for the program's output");
	modes.c_oflag &= ~OPOST;
	tcsetattr(programs, TCSANOW, &modes);
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		ioctl(programs, TIOCSWINSZ, &size);
	text = allocated(malloc(2 * KEPT_BYTES));
	return ours;
}

void held_output_enter(void)
{
	if (isatty(STDIN_FILENO))
		require(dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0,
			"open /dev/null");
	dup2(programs, STDOUT_FILENO);
	if (isatty(STDERR_FILENO))
		dup2(programs, STDERR_FILENO);
}

void held_output_take_messages(void)
{
	int messages;

	if (!isatty(STDERR_FILENO))
		return;
	/* Its own open file, which does not block: the thread that writes may be the one that reads. */
	messages = ioctl(ours, TIOCGPTPEER, O_WRONLY | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
	real_stderr = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	require(messages >= 0 && real_stderr >= 0 && dup2(messages, STDERR_FILENO) >= 0,
		"redirect messages");
	close(messages);
}

static void drop_oldest(void)
{
	size_t cut = length - KEPT_BYTES;
	const char *newline = memrchr(text + cut - LONGEST_LINE, '\n', LONGEST_LINE);

	cut = newline ? (size_t)(newline + 1 - text) : cut;
	memmove(text, text + cut, length - cut);
	length -= cut;
	dropped += cut;
}

bool held_output_read(void)
{
	ssize_t got;

	if (length + CHUNK_BYTES > 2 * KEPT_BYTES)
		drop_oldest();
	got = read(ours, text + length, CHUNK_BYTES);
	length += MAX(got, 0);
	return got > 0;
}

/* A carriage return begins the line anew, as in a progress bar. */
static void add_line(struct words *lines, const char *at, const char *end)
{
	char line[LONGEST_LINE + 1];
	size_t used = 0;

	for (; at < end; at++) {
		if (*at == '\033' && at + 1 < end && at[1] == '[') {
			for (at += 2; at < end && *at >= ' ' && *at < '@';)
				at++;
		} else if (*at == '\r') {
			used = at + 1 < end ? 0 : used;
		} else if (used < LONGEST_LINE) {
			line[used++] = (char)(*at == '\t' || !*at ? ' ' : *at);
		}
	}
	line[used] = '\0';
	words_insert(lines, 0, line);
}

struct words held_output_tail(size_t count)
{
	const char *first = text + length - MIN(length, (count + 1) * LONGEST_LINE);
	const char *end = text + length - (length && text[length - 1] == '\n');
	struct words lines = { 0 };

	while (end && length && lines.count < count) {
		const char *newline = memrchr(first, '\n', end - first);

		add_line(&lines, newline ? newline + 1 : first, end);
		end = newline;
	}
	return lines;
}

void held_output_release(void)
{
	if (!text)
		return;
	if (real_stderr >= 0)
		dup2(real_stderr, STDERR_FILENO);
	/* A child that the program has left behind may never stop writing. */
	for (int chunks = 0; chunks < 256 && held_output_read();)
		chunks++;
	fflush(stdout);
	if (dropped)
		say("the first %zu bytes of the program's output were not kept. To keep all, send it to a file: see perfgate top --help",
		    dropped);
	fwrite(text, 1, length, stdout);
	if (length && text[length - 1] != '\n')
		putchar('\n');
	fflush(stdout);
	free(text);
	text = NULL;
}
