// SPDX-License-Identifier: MIT
/* The thread that reads the rows at each interval, and shows or prints them. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "rows/figures.h"
#include "top/output.h"
#include "top/program.h"
#include "top/screen.h"
#include "top/terminal.h"
#include "top/watch.h"
#include "util/containers.h"

/* How often to look for the first region. The first interval starts there, not while perf starts. */
#define FIRST_LOOK_MS 100
#define FIRST_LOOKS 50
#define FIRST_SCREEN_MS 500

enum {
	STOP,
	KEYS,
	SIGNALS,
	OUTPUT,
	NR_WAITS
};

static struct watch asked;
static struct screen screen;
static struct pollfd waits[NR_WAITS];
static pthread_t thread;
static double started_ms, due_ms, read_ms; /* the last is 0 while no interval is under way */
static long intervals;
static int write_error;

static bool has_screen(void)
{
	return asked.output >= 0;
}

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return 1e3 * (double)now.tv_sec + (double)now.tv_nsec / 1e6;
}

static void quit(void)
{
	program_quit();
	screen.notice =
		"Waiting for the end. Press q again to kill a program that top has started.";
}

static void print_interval(void)
{
	tree_arrange(&screen.tree);
	printf(" In the interval to %.3f s:\n\n", (read_ms - started_ms) / 1e3);
	tree_print(&screen.tree, stdout);
	putchar('\n');
	if (fflush(stdout) || ferror(stdout)) {
		write_error = errno ?: EIO;
		quit();
	}
}

static bool has_regions(const struct rows *rows)
{
	for_each(row, rows->outermost) {
		if (row_is_region(*row))
			return true;
	}
	return false;
}

static void take_reading(void)
{
	struct rows *rows = asked.result->rows;
	double before_ms = read_ms;

	read_ms = now_ms();
	asked.backend->read_rows(asked.result);
	due_ms = read_ms + (double)asked.interval_ms;
	if (!before_ms) {
		if (has_screen())
			due_ms = MIN(due_ms, read_ms + FIRST_SCREEN_MS);
		if (!has_regions(rows) && read_ms < started_ms + FIRST_LOOKS * FIRST_LOOK_MS) {
			due_ms = MIN(due_ms, read_ms + FIRST_LOOK_MS);
			read_ms = 0;
		}
		return;
	}
	figures_work_out(rows, SINCE_LAST_READING);
	screen.tree.interval_ns = 1e6 * (read_ms - before_ms);
	if (!has_screen())
		print_interval();
	if (++intervals == asked.count && !program_was_quit())
		quit();
}

static void start_interval_anew(void)
{
	read_ms = due_ms = 0;
}

/* The program stops too, as in any job. It is in another session, where SIGTSTP would do nothing. */
static void suspend(void)
{
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	terminal_note_stopped(program_target());
	program_signal(SIGSTOP);
	terminal_leave();
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	program_signal(SIGCONT);
	terminal_note_stopped(0);
	terminal_return();
	start_interval_anew();
}

static void take_signal(void)
{
	struct signalfd_siginfo info;

	if (read(waits[SIGNALS].fd, &info, sizeof(info)) != sizeof(info))
		return;
	if (info.ssi_signo == SIGTSTP)
		suspend();
	else
		terminal_follow_size();
}

static void take_keys(void)
{
	bool was_paused = screen.is_paused;

	if (waits[KEYS].revents & ~POLLIN) {
		waits[KEYS].fd = -1;
		program_take_signal(NULL, SIGHUP);
	} else if (screen_take_keys(&screen)) {
		quit();
	}
	if (was_paused && !screen.is_paused)
		start_interval_anew();
}

static bool takes_readings(void)
{
	return !screen.is_paused && !program_was_quit();
}

static void *watch_rows(void *unused)
{
	for (bool has_changed = true; !waits[STOP].revents;) {
		if (has_changed && has_screen())
			screen_draw(&screen);
		if (poll(waits, NR_WAITS,
			 takes_readings() ? (int)MAX(due_ms - now_ms() + 1, 0) : -1) < 0)
			continue;
		/* Output alone waits for the next interval, or a talkative program would keep us drawing. */
		has_changed = waits[KEYS].revents || waits[SIGNALS].revents;
		if (waits[OUTPUT].revents)
			held_output_read();
		if (waits[SIGNALS].revents)
			take_signal();
		if (waits[KEYS].revents)
			take_keys();
		if (!waits[STOP].revents && takes_readings() && now_ms() >= due_ms) {
			take_reading();
			has_changed = true;
		}
	}
	return unused;
}

/* For die(), whose message is among the output. */
static void give_back(void)
{
	terminal_leave();
	held_output_release();
}

void watch_prepare(const struct watch *watch)
{
	sigset_t signals;

	asked = *watch;
	screen = (struct screen){ .tree = { .rows = asked.result->rows, .order = asked.order },
				  .title = asked.title };
	for (size_t i = 0; i < NR_WAITS; i++)
		waits[i] = (struct pollfd){ -1, POLLIN, 0 };
	waits[STOP].fd = eventfd(0, EFD_CLOEXEC);
	require(waits[STOP].fd >= 0, "wait for the program");
	if (!has_screen())
		return;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGWINCH);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	waits[SIGNALS].fd = signalfd(-1, &signals, SFD_CLOEXEC);
	require(waits[SIGNALS].fd >= 0, "wait for signals");
	waits[OUTPUT].fd = asked.output;
	waits[KEYS].fd = terminal_open(asked.output);
	atexit(give_back);
	held_output_take_messages();
}

void watch_start(void)
{
	started_ms = now_ms();
	due_ms = started_ms + FIRST_LOOK_MS;
	errno = pthread_create(&thread, NULL, watch_rows, NULL);
	require(!errno, "start a thread");
}

bool watch_stop(void)
{
	eventfd_write(waits[STOP].fd, 1);
	pthread_join(thread, NULL);
	terminal_leave();
	tree_free(&screen.tree);
	/* A reader such as head(1) has had enough. */
	if (!write_error || write_error == EPIPE)
		return true;
	say("cannot write the intervals: %s", strerror(write_error));
	return false;
}
