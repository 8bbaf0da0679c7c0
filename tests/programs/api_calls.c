// SPDX-License-Identifier: MIT
/*
 * Calls the shared library as a profiler would, and prints one "NAME: RESULT" line for each step.
 *
 * Usage: api_calls open | errors | structs | count TRACEPOINT_ID
 */
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate.h>

static struct perfgate_session *session;

static void show(const char *name, int result)
{
	if (result < 0)
		printf("%s: %s %s\n", name, strerrorname_np(errno), perfgate_last_error());
	else
		printf("%s: %d\n", name, result);
}

static void marks(int count)
{
	while (count--)
		syscall(SYS_getppid);
}

/* As another language would. */
static void call_by_name(const char *name)
{
	void (*function)(void);

	function = dlsym(RTLD_DEFAULT, name);
	function();
}

/* Returns a child that is stopped before its work. */
static pid_t start_child(void)
{
	pid_t child = fork();

	if (child) {
		waitpid(child, NULL, WUNTRACED);
		return child;
	}
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	raise(SIGSTOP);
	marks(500);
	call_by_name("perfgate_region_open");
	marks(1000);
	call_by_name("perfgate_region_close");
	marks(700);
	_exit(0);
}

static void finish_child(pid_t child)
{
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
}

static int open_event(unsigned int type, unsigned long long config, pid_t pid, int cpu)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .type = type, .config = config };
	int fd = syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0);

	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

static int open_clock(pid_t pid, int cpu)
{
	return open_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, pid, cpu);
}

static int read_count(int fd)
{
	unsigned long long count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	return count;
}

static int start_closed(void)
{
	return perfgate_session_configure(session, PERFGATE_SCOPE_TEAM, PERFGATE_START_CLOSED, 0);
}

static void count(int tracepoint)
{
	pid_t child = start_child();
	int added = open_event(PERF_TYPE_TRACEPOINT, tracepoint, child, -1);
	int removed = open_event(PERF_TYPE_TRACEPOINT, tracepoint, child, -1);
	struct perfgate_openers openers;
	struct perfgate_stats stats;
	int adopted;

	if (start_closed() || perfgate_session_add_event(session, added) ||
	    perfgate_session_add_event(session, removed) ||
	    perfgate_session_remove_event(session, removed) || perfgate_session_adopt(session, 0))
		errx(1, "%s", perfgate_last_error());
	adopted = open_event(PERF_TYPE_TRACEPOINT, tracepoint, child, -1);
	finish_child(child);

	if (perfgate_session_get_stats(session, &stats, sizeof(stats)) ||
	    perfgate_session_get_openers(session, &openers, sizeof(openers)))
		errx(1, "%s", perfgate_last_error());
	show("added", read_count(added));
	show("removed", read_count(removed));
	show("adopted", read_count(adopted));
	show("regions", stats.regions);
	show("child opened", openers.count == 1 && openers.opener[0].pid == (unsigned int)child);
}

static void errors(void)
{
	struct perfgate_session *other = perfgate_session_open();
	pid_t child = start_child();
	int fd = open_clock(child, -1);

	show("unknown scope", perfgate_session_configure(session, 99, 0, 0));
	show("configure", start_closed());
	show("configure twice", start_closed());
	show("unknown flag", perfgate_session_adopt(session, 1U << 31));
	show("not open", perfgate_session_add_event(session, 999));
	show("no event", perfgate_session_add_event(session, perfgate_session_get_fd(other)));
	show("own event", perfgate_session_add_event(session, open_clock(0, -1)));
	show("CPU-wide", perfgate_session_add_event(session, open_clock(-1, 0)));
	show("unknown role", perfgate_session_add_trigger(session, fd, 99));
	show("never added", perfgate_session_remove_event(session, fd));
	show("add", perfgate_session_add_event(session, fd));
	show("add twice", perfgate_session_add_event(session, fd));
	show("add elsewhere", perfgate_session_add_event(other, fd));
	show("no struct", perfgate_session_get_stats(session, NULL, sizeof(struct perfgate_stats)));
	finish_child(child);
	perfgate_session_close(other);
}

/* Plays a program that was built with later, longer structs. */
static void structs(void)
{
	struct perfgate_session *other = perfgate_session_open();
	struct {
		struct perfgate_stats known;
		int later, beyond;
	} grown;
	size_t size = offsetof(typeof(grown), beyond);
	struct perfgate_info info;

	start_closed();
	memset(&grown, 1, sizeof(grown));
	show("next", perfgate_session_get_next(other, 0, &grown.known, size));
	show("is ours", grown.known.pid == (unsigned int)getpid());
	show("knows its size", grown.known.size == sizeof(grown.known));
	show("later field", grown.later);
	show("beyond is untouched", grown.beyond == 0x01010101);
	show("after the last",
	     perfgate_session_get_next(other, grown.known.id, &grown.known, size));
	show("info", perfgate_session_get_info(session, &info, sizeof(info)));
	show("same release", !strcmp(info.version, perfgate_version()));
	perfgate_session_close(other);
}

int main(int argc, char **argv)
{
	session = perfgate_session_open();
	if (!session || argc < 2 || !strcmp(argv[1], "open"))
		show("open", session ? 0 : -1);
	else if (!strcmp(argv[1], "errors"))
		errors();
	else if (!strcmp(argv[1], "structs"))
		structs();
	else if (argc > 2)
		count(atoi(argv[2]));
	perfgate_session_close(session);
	return 0;
}
