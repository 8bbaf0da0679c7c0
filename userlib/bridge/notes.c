// SPDX-License-Identifier: MIT
/* Tells the command what the path cannot. The file is opened each time: descriptors are the program's. */
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binding.h"
#include "notes.h"

static int open_notes(void)
{
	char path[64], expected[64], target[64] = "";

	if (sscanf(getenv(BRIDGE_NOTES) ?: "", "%63s %63[^\n]", path, expected) != 2 ||
	    readlink(path, target, sizeof(target) - 1) < 0 || strcmp(target, expected) != 0)
		return -1;
	return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static bool is_first(enum note_kind kind)
{
	static atomic_bool seen[NOTE_KINDS];

	return !seen[kind] && !atomic_exchange(&seen[kind], true);
}

/* A program that has changed its user, or has a /proc of its own, cannot reach the file. */
static void say_instead(enum note_kind kind)
{
	static const char *const troubles[] = {
		[NOTE_OVERLAP] = "ranges overlap, so the inner one was split in two calls",
		[NOTE_UNPAIRED] = "a range ended on a thread that had not begun it",
		[NOTE_LEFT_OUT] = "ranges that belong to no thread were left out",
		[NOTE_UNNAMED_BENCHMARK] = "the names of benchmarks could not be read",
		[NOTE_ITERATIONS] =
			"the calls of benchmarks are their rounds, not their iterations",
	};

	if (kind != NOTE_ITERATIONS || is_first(kind))
		dprintf(STDERR_FILENO,
			"perfgate: warning: in process %d, %s. For more, run perfgate as that process's user and in its container\n",
			getpid(), troubles[kind]);
}

static void send_note(struct note note, const char *name)
{
	int error = errno, fd = open_notes();

	note.tid = gettid();
	memcpy(note.name, name, strnlen(name, PERFGATE_MAX_NAME));
	if (fd < 0 || write(fd, &note, sizeof(note)) != sizeof(note))
		say_instead(note.kind);
	if (fd >= 0)
		close(fd);
	errno = error;
}

void note_trouble(enum note_kind kind, const char *name)
{
	if (is_first(kind))
		send_note((struct note){ .kind = kind }, name);
}

void note_iterations(const char *name, uint64_t calls, uint64_t iterations)
{
	send_note((struct note){ NOTE_ITERATIONS, .calls = calls, .iterations = iterations }, name);
}

/* For <perfgate/iterations.h>. A pause has no iterations, and waits for the end of its loop. */
EXPORT void perfgate_bridge_add_iterations(const char *name, uint64_t count)
{
	static __thread uint64_t calls;

	calls++;
	if (!count || !name)
		return;
	note_iterations(name, calls, count);
	calls = 0;
}
