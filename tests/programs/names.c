// SPDX-License-Identifier: MIT
/* names CASE: uses the markers in one of the ways that steps cannot. */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <perfgate/region.h>

#include "pace.h"
#include "work.h"

#define PAGE 4096

static void region(const char *name, long marks)
{
	PERFGATE_REGION(name);

	make_marks(marks);
}

static void reused_buffer(void)
{
	char name[16];

	for (int i = 1; i <= 3; i++) {
		snprintf(name, sizeof(name), "job %d", i);
		region(name, i);
	}
}

/* Each name is in a file's page that the process has not read. The second begins in one that it has. */
static void untouched_page(void)
{
	int file = open("names.txt", O_RDWR | O_CREAT, 0600);
	const char *map;

	if (pwrite(file, "untouched", 10, 100) < 0 || pwrite(file, "straddling", 11, PAGE - 4) < 0)
		err(1, "names.txt");
	map = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, file, 0);
	region("first", 1);
	region(map + 100, 20);
	madvise((void *)(map + PAGE), PAGE, MADV_DONTNEED);
	region(map + PAGE - 4, 300);
}

static volatile sig_atomic_t signals;

static void on_signal(int number)
{
	(void)number;
	region("handler", 1);
	if (++signals == 300)
		signal(SIGALRM, SIG_IGN);
}

/* The signals land between any two instructions of the markers. */
static void signal_handler(void)
{
	PERFGATE_REGION("main");

	signal(SIGALRM, on_signal);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 2000 }, { 0, 2000 } }, NULL);
	while (signals < 300)
		region("loop", 0);
	region("after", 7);
}

static void recurse(int depth)
{
	PERFGATE_REGION("descend");

	if (depth)
		recurse(depth - 1);
	else
		region("bottom", 5);
	make_marks(depth % 100 == 0);
}

static void recursion(void)
{
	PERFGATE_REGION("top");

	recurse(9999);
	make_marks(3);
}

static void alternate(int depth)
{
	PERFGATE_REGION(depth % 2 ? "odd" : "even");

	make_marks(1);
	if (depth < 200)
		alternate(depth + 1);
}

static void too_deep(void)
{
	alternate(1);
	region("after", 2);
}

static void unreadable(void)
{
	char *name = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	PERFGATE_REGION("outer");

	region(NULL, 1);
	perfgate_region_push(strcpy(name, "gone"));
	munmap(name, PAGE);
	region("inner", 20);
	perfgate_region_pop();
	make_marks(300);
}

static void many_paths(int count)
{
	char name[16];

	for (int i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "%d", i);
		region(name, 1);
		if (i % 4096 == 4095)
			let_perfgate_catch_up();
	}
}

/* The child shares this process's memory until its exec, and must not disturb its block. */
static void spawn(void)
{
	static char *const argv[] = { "steps", "m1", "push:child", "m20", "pop", NULL };
	pid_t child;

	PERFGATE_REGION("parent");

	if (posix_spawnp(&child, argv[0], NULL, NULL, argv, environ))
		errx(1, "cannot start steps");
	waitpid(child, NULL, 0);
	make_marks(300);
}

/* For root: becomes a user's program, inside a region. */
static void drop_rights(int user)
{
	perfgate_region_push("secret");
	if (setresgid(user, user, user) || setresuid(user, user, user))
		err(1, "cannot change user");
	execlp("steps", "steps", "say", "wait", "push:own", "m5", NULL);
	err(1, "steps");
}

static pthread_barrier_t all_marked;

static void *mark_once(void *unused)
{
	region("once", 0);
	pthread_barrier_wait(&all_marked);
	pause();
	return unused;
}

static void *mark_outside(void *marks)
{
	region("", 0);
	make_marks((long)marks);
	return NULL;
}

static void in_thread(void *(*run)(void *), long marks)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, (void *)marks))
		errx(1, "cannot make a thread");
	if (marks)
		pthread_join(thread, NULL);
}

/* More threads have marked than a sample looks at, and the one in a region was the first. */
static void crowd(void)
{
	region("first", 0);
	pthread_barrier_init(&all_marked, NULL, 301);
	for (int i = 0; i < 300; i++)
		in_thread(mark_once, 0);
	pthread_barrier_wait(&all_marked);
	in_thread(mark_outside, 1);
	perfgate_region_push("first");
	in_thread(mark_outside, 20);
	perfgate_region_pop();
	in_thread(mark_outside, 300);
}

static pid_t last_thread;

/* Prints how many blocks a hundred threads, one after another, have had. */
static void *note_block(void *unused)
{
	static void *last;
	static int blocks, threads;

	region("short", 0);
	blocks += last != perfgate_block_;
	last = perfgate_block_;
	last_thread = gettid();
	if (++threads == 100)
		printf("%d\n", blocks);
	return unused;
}

static void churn(void)
{
	for (int i = 0; i < 100; i++) {
		in_thread(note_block, 1);
		/* A join returns before the thread has finished its exit. */
		while (!tgkill(getpid(), last_thread, 0))
			usleep(100);
	}
}

static void keeps_errno(void)
{
	errno = EDOM;
	perfgate_region_push("first");
	perfgate_region_pop();
	perfgate_region_pop();
	if (errno != EDOM)
		err(1, "errno has changed");
}

static void print_operation(struct perfgate_marker_ *block, unsigned long operation)
{
	printf("%lu at %u\n", operation, block->state & PERFGATE_MARKER_DEPTH_);
}

/* As whatever takes the module's place would fill the block. */
static void hook(void)
{
	region("first", 0);
	perfgate_block_->hook = (uintptr_t)print_operation;
	perfgate_block_->notify = 1;
	perfgate_block_->fast = 0;
	perfgate_region_push("outer");
	region("inner", 0);
	perfgate_region_pop();
}

__attribute__((noipa)) void inner_function(void)
{
	make_marks(1);
	region("in function", 20);
}

__attribute__((noipa)) void outer_function(void)
{
	make_marks(300);
	inner_function();
	perfgate_region_push("between");
	inner_function();
	perfgate_region_pop();
}

static void functions(void)
{
	make_marks(7);
	outer_function();
	perfgate_region_push("around");
	inner_function();
	make_marks(500);
	perfgate_region_pop();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "buffer", reused_buffer },
		{ "untouched", untouched_page },
		{ "signal", signal_handler },
		{ "recursion", recursion },
		{ "deep", too_deep },
		{ "unreadable", unreadable },
		{ "spawn", spawn },
		{ "errno", keeps_errno },
		{ "crowd", crowd },
		{ "churn", churn },
		{ "hook", hook },
		{ "functions", functions },
	};

	if (argc == 3 && !strcmp(argv[1], "drop"))
		drop_rights(atoi(argv[2]));
	if (argc == 3 && !strcmp(argv[1], "many")) {
		many_paths(atoi(argv[2]));
		return 0;
	}
	for (size_t i = 0; argc == 2 && i < sizeof(cases) / sizeof(*cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			cases[i].run();
			return 0;
		}
	}
	errx(2, "usage: names CASE");
}
