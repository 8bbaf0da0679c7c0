// SPDX-License-Identifier: MIT
/* perf's stderr passes through here, since it names the launcher, and the size of a stream that is not the profile. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "launch/relay.h"
#include "util/util.h"

static int ends[2] = { -1, -1 };
static const char *launcher, *program;
static char line[4096];
static size_t length;
static bool heard_of_killing;

int relay_open(const char *launcher_path, const char *program_name)
{
	program = program_name;
	launcher = launcher_path;
	require(!pipe2(ends, O_CLOEXEC) && !fcntl(ends[0], F_SETFL, O_NONBLOCK), "make a pipe");
	return ends[0];
}

int relay_enter(void)
{
	int errors = dup(STDERR_FILENO);

	require(dup2(ends[1], STDERR_FILENO) >= 0, "redirect perf's messages");
	return errors;
}

void relay_close_input(void)
{
	close(ends[1]);
}

static bool is_noise(void)
{
	return starts_with(line, "[ perf record: Woken up ") ||
	       starts_with(line, "[ perf record: Captured and wrote ");
}

/* perf takes the launcher for the program, in its title and when that dies of a signal. */
static void print_line(void)
{
	const char *found = strstr(line, launcher), *rest = found ? found + strlen(launcher) : NULL;

	if (!found)
		fwrite(line, 1, length, stderr);
	else if (*rest == ' ')
		fprintf(stderr, "%.*s%s", (int)(found - line), line, rest + 1);
	else
		fprintf(stderr, "%.*s%s%s", (int)(found - line), line, program, rest);
}

/* perf stat says so in the user's language, and then exits with 0. */
static bool tells_of_killing(void)
{
	const char *cause = line + strlen(launcher) + strlen(": ");
	locale_t users, ours;
	bool was_asked;

	if (!starts_with(line, launcher) || !starts_with(line + strlen(launcher), ": "))
		return false;
	users = newlocale(LC_ALL_MASK, "", NULL);
	ours = uselocale(users);
	was_asked = starts_with(cause, strsignal(SIGINT)) || starts_with(cause, strsignal(SIGTERM));
	uselocale(ours);
	if (users)
		freelocale(users);
	return !was_asked;
}

static void end_line(void)
{
	line[length] = '\0';
	heard_of_killing |= tells_of_killing();
	if (!is_noise())
		print_line();
	length = 0;
}

bool relay_pass(void)
{
	char chunk[sizeof(line)];
	ssize_t got;

	while ((got = read(ends[0], chunk, sizeof(chunk))) > 0) {
		for (ssize_t i = 0; i < got; i++) {
			line[length++] = chunk[i];
			if (chunk[i] == '\n' || length == sizeof(line) - 1)
				end_line();
		}
	}
	return got < 0 && errno == EAGAIN;
}

bool relay_finish(void)
{
	relay_pass();
	end_line();
	fflush(stderr);
	return heard_of_killing;
}
