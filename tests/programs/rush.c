// SPDX-License-Identifier: MIT
/*
 * Markers as they come in real programs, for the recorder. Each mode prints what it has done.
 *
 *   rush flat THREADS CALLS   after a line on stdin, each thread makes CALLS empty regions, and then marks
 *   rush idle THREADS CALLS   so many threads mark once and sleep, and then one makes CALLS regions
 *   rush churn t|f COUNT      threads or processes, one after another, each with one region of 3 marks
 *   rush grid THREADS PATHS   each thread in turn enters each path once, from one buffer
 *   rush ticks                a timer's handler has a region, from before the first marker on
 *   rush sandbox              the first marker comes under a policy that kills for most calls
 *   rush closing              closes all descriptors in a region, and then opens many
 *   rush woken                sleeps beside a busy thread, and prints how long it then waited for the CPU
 *   rush jumps                a timer's handler jumps out of markers; then come 100 regions
 *   rush heir                 a thread that has never marked forks, on the stack of one that left a region open
 *   rush crash                dies of SIGSEGV in a region
 */
#include <err.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <perfgate/region.h>

#include "work.h"

#define ALLOW(name)                                            \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static long amount;
static sem_t has_marked;
static volatile long ticks;

static pthread_t start(void *(*function)(void *))
{
	pthread_attr_t small;
	pthread_t thread;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 18);
	if (pthread_create(&thread, &small, function, NULL))
		errx(1, "no thread");
	return thread;
}

static void call(const char *name)
{
	PERFGATE_REGION(name);
}

static void *call_often(void *unused)
{
	for (long i = 0; i < amount; i++)
		call("token");
	PERFGATE_REGION("solve");
	make_marks(5);
	return unused;
}

static void flat(long count)
{
	pthread_t threads[count];

	dprintf(STDOUT_FILENO, "%d\n", getppid());
	getchar();
	for (long i = 0; i < count; i++)
		threads[i] = start(call_often);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	dprintf(STDOUT_FILENO, "done\n");
}

static void *mark_and_sleep(void *unused)
{
	perfgate_region_push("init");
	perfgate_region_pop();
	sem_post(&has_marked);
	pause();
	return unused;
}

static void idle(long count)
{
	struct rusage before, after;

	sem_init(&has_marked, 0, 0);
	while (count--) {
		start(mark_and_sleep);
		sem_wait(&has_marked);
	}
	getrusage(RUSAGE_THREAD, &before);
	call_often(NULL);
	getrusage(RUSAGE_THREAD, &after);
	printf("blocked %ld\n", after.ru_nvcsw - before.ru_nvcsw);
}

static void *job(void *unused)
{
	PERFGATE_REGION("job");
	make_marks(3);
	return unused;
}

static void churn(char kind)
{
	for (long i = 0; i < amount; i++) {
		PERFGATE_REGION("spawn");

		if (kind == 't')
			pthread_join(start(job), NULL);
		else if (fork())
			wait(NULL);
		else
			_exit(!!job(NULL));
	}
}

static void *enter_each(void *unused)
{
	char name[32];

	for (long i = 0; i < amount; i++) {
		snprintf(name, sizeof(name), "name%ld", i);
		PERFGATE_REGION(name);
	}
	return unused;
}

static void tick(int number)
{
	PERFGATE_REGION("tick");
	make_marks(1);
	ticks += !!number;
}

static void be_interrupted(void)
{
	long calls = 0;

	signal(SIGALRM, tick);
	setitimer(ITIMER_REAL, &(struct itimerval){ { 0, 200 }, { 0, 1 } }, NULL);
	for (; ticks < 300 || calls < 1000; calls++)
		call("work");
	signal(SIGALRM, SIG_IGN);
	printf("%ld %ld\n", calls, ticks);
}

static sigjmp_buf restart;

static void jump(int number)
{
	siglongjmp(restart, number);
}

static void jump_out(void)
{
	job(NULL);
	signal(SIGALRM, jump);
	for (; ticks < 50; ticks++) {
		PERFGATE_REGION("try");

		if (sigsetjmp(restart, 1))
			continue;
		ualarm(300, 0);
		for (;;)
			call("work");
	}
	for (int i = 0; i < 100; i++)
		job(NULL);
}

static void *leave_open(void *name)
{
	name = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	perfgate_region_push(strcpy(name, "left"));
	return name;
}

static void *fork_job(void *unused)
{
	if (!fork())
		_exit(!!job(NULL));
	wait(NULL);
	return unused;
}

static void be_heir(void)
{
	void *name;

	pthread_join(start(leave_open), &name);
	munmap(name, 1);
	pthread_join(start(fork_job), NULL);
}

static void sandbox(void)
{
	struct sock_filter rules[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
				       ALLOW(prctl),
#ifdef SYS_mmap
				       ALLOW(mmap),
#endif
				       ALLOW(munmap),
				       ALLOW(clock_gettime),
				       ALLOW(getppid),
				       ALLOW(exit_group),
				       BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS) };

	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		  &(struct sock_fprog){ sizeof(rules) / sizeof(*rules), rules }))
		err(1, "seccomp");
	_exit(!!job(NULL));
}

static void close_everything(void)
{
	char text[8] = { 0 };
	int ends[2];

	PERFGATE_REGION("outer");
	closefrom(3);
	if (pipe(ends) || write(ends[1], "intact", 6) != 6)
		err(1, "pipe");
	for (int i = 0; i < 5000; i++)
		ends[1] = dup(ends[0]);
	job(NULL);
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	puts(read(ends[0], text, sizeof(text)) > 0 ? text : "stolen");
}

static void *hog(void *unused)
{
	while (!ticks)
		;
	return unused;
}

static long queued_ns(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	long queued;

	if (!file || fscanf(file, "%*d %ld", &queued) != 1)
		errx(1, "no schedstat");
	fclose(file);
	return queued;
}

static void wake_late(void)
{
	long queued = 0;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	job(NULL);
	start(hog);
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	{
		PERFGATE_REGION("sleep");
		queued -= queued_ns();
		for (int i = 0; i < 20; i++)
			usleep(5100 + 150 * i);
		queued += queued_ns();
	}
	ticks = 1;
	usleep(200000);
	printf("%ld\n", queued);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long count = argc > 2 ? atol(argv[2]) : 0;

	amount = atol(argv[argc - 1]);
	if (!strcmp(mode, "flat")) {
		flat(count);
	} else if (!strcmp(mode, "idle")) {
		idle(count);
	} else if (!strcmp(mode, "churn")) {
		churn(*argv[2]);
	} else if (!strcmp(mode, "grid")) {
		while (count--)
			pthread_join(start(enter_each), NULL);
	} else if (!strcmp(mode, "ticks")) {
		be_interrupted();
	} else if (!strcmp(mode, "jumps")) {
		jump_out();
	} else if (!strcmp(mode, "heir")) {
		be_heir();
	} else if (!strcmp(mode, "sandbox")) {
		sandbox();
	} else if (!strcmp(mode, "closing")) {
		close_everything();
	} else if (!strcmp(mode, "woken")) {
		wake_late();
	} else if (!strcmp(mode, "crash")) {
		job(NULL);
		perfgate_region_push("fatal");
		make_marks(7);
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		raise(SIGSEGV);
	} else {
		errx(2, "unknown mode");
	}
	return 0;
}
