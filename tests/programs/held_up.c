// SPDX-License-Identifier: MIT
/*
 * held_up SCENE...: each scene is a region of that name, in which a few calls wait for someone else.
 * held_up --serve NAME: holds up the scene of that name from outside, through the fifos NAME.in and NAME.out.
 */
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "timing.h"

#define ROUNDS 3
#define QUICK_CALLS 9
#define STALL_US 10000
#define OWN __attribute__((noipa))
/* Keeps a function's frame on the stack. */
#define STAY() __asm__ volatile("")

static pthread_mutex_t table = PTHREAD_MUTEX_INITIALIZER, journal = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t filled = PTHREAD_COND_INITIALIZER;
static sem_t ready, inner_ready;
static pthread_t helpers[2];
static bool is_filled;

struct hog {
	sem_t is_ready, may_go;
	volatile bool is_done; /* its exit can sleep for long */
};

static struct hog *hog;
static int ends[2];

static void require(bool holds)
{
	if (!holds) {
		perror("held_up");
		exit(1);
	}
}

static void start(int index, void *(*function)(void *))
{
	require(!pthread_create(&helpers[index], NULL, function, NULL));
}

static void name(const char *text)
{
	prctl(PR_SET_NAME, text);
}

/* The C library has no frame pointers, which hides its caller and no more. */
static OWN void lock(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	STAY();
}

static OWN void unlock(pthread_mutex_t *mutex)
{
	pthread_mutex_unlock(mutex);
	STAY();
}

static OWN void lookup(void)
{
	lock(&table);
	unlock(&table);
}

static OWN void *flush_table(void *unused)
{
	name("flusher");
	PERFGATE_REGION("flush");
	lock(&table);
	sem_post(&ready);
	usleep(STALL_US);
	unlock(&table);
	return unused;
}

/* The region ends first, and the lock is released after it. */
static void *rebuild_table(void *unused)
{
	name("builder");
	lock(&table);
	{
		PERFGATE_REGION("rebuild");
		sem_post(&ready);
		usleep(STALL_US);
	}
	unlock(&table);
	return unused;
}

/* The region is long over by the time that the lock is released. */
static void *linger(void *unused)
{
	name("lingerer");
	lock(&table);
	{
		PERFGATE_REGION("brief");
		sem_post(&ready);
		usleep(STALL_US / 10);
	}
	usleep(STALL_US);
	unlock(&table);
	return unused;
}

static void *compact_journal(void *unused)
{
	name("compactor");
	PERFGATE_REGION("compact");
	lock(&journal);
	sem_post(&inner_ready);
	usleep(STALL_US);
	unlock(&journal);
	return unused;
}

static void *commit_table(void *unused)
{
	name("committer");
	start(1, compact_journal);
	sem_wait(&inner_ready);
	{
		PERFGATE_REGION("commit");
		lock(&table);
		sem_post(&ready);
		lock(&journal);
		unlock(&journal);
		unlock(&table);
	}
	pthread_join(helpers[1], NULL);
	return unused;
}

static void spin(double ns)
{
	for (double end = now() + ns; now() < end;)
		;
}

static void *fill_queue(void *unused)
{
	name("producer");
	PERFGATE_REGION("produce");
	sem_post(&ready);
	usleep(STALL_US);
	lock(&table);
	is_filled = true;
	unlock(&table);
	pthread_cond_signal(&filled);
	return unused;
}

static void await_queue(void)
{
	lock(&table);
	while (!is_filled)
		pthread_cond_wait(&filled, &table);
	is_filled = false;
	unlock(&table);
}

static void reply(int fd)
{
	PERFGATE_REGION("reply");
	usleep(STALL_US);
	require(write(fd, "", 1) == 1);
}

static void fork_replier(void)
{
	if (fork())
		return;
	name("replier");
	reply(ends[1]);
	_exit(0);
}

static void start_pipe(void)
{
	require(!pipe(ends));
	fork_replier();
}

static void start_socket(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	ends[0] = socket(AF_INET, SOCK_DGRAM, 0);
	ends[1] = socket(AF_INET, SOCK_DGRAM, 0);
	require(!bind(ends[0], &address, size) && !getsockname(ends[0], &address, &size) &&
		!connect(ends[1], &address, size));
	fork_replier();
}

static void start_child(void)
{
	if (fork())
		return;
	name("leaver");
	usleep(STALL_US);
	_exit(0);
}

static void start_secret_child(void)
{
	if (fork())
		return;
	prctl(PR_SET_DUMPABLE, 0L);
	usleep(STALL_US);
	_exit(0);
}

static void read_reply(void)
{
	require(read(ends[0], &(char){ 0 }, 1) == 1);
}

static void reap(void)
{
	wait(NULL);
}

static void doze(void)
{
	usleep(STALL_US);
}

static void pin(void)
{
	cpu_set_t one = { 0 };

	CPU_SET(sched_getcpu(), &one);
	require(!sched_setaffinity(0, sizeof(one), &one));
}

static void start_hog(void)
{
	pin();
	hog = mmap(NULL, sizeof(*hog), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	sem_init(&hog->is_ready, true, 0);
	sem_init(&hog->may_go, true, 0);
	if (fork()) {
		sem_wait(&hog->is_ready);
		return;
	}
	name("hog");
	spin(1e3);
	sem_post(&hog->is_ready);
	sem_wait(&hog->may_go);
	spin(1e3 * STALL_US);
	hog->is_done = true;
	_exit(0);
}

static void give_way(void)
{
	sem_post(&hog->may_go);
	while (!hog->is_done)
		spin(1e3);
}

static void open_fifos(const char *scene, const char *read_from, const char *write_to)
{
	char path[64];

	snprintf(path, sizeof(path), "%s.%s", scene, read_from);
	ends[0] = open(path, O_RDWR);
	snprintf(path, sizeof(path), "%s.%s", scene, write_to);
	ends[1] = open(path, O_RDWR);
	require(ends[0] >= 0 && ends[1] >= 0);
}

/* It wakes its client, and then keeps the CPU. */
static _Noreturn void serve(const char *scene)
{
	char own[16];

	open_fifos(scene, "in", "out");
	snprintf(own, sizeof(own), "the-%s", scene);
	name(own);
	prctl(PR_SET_DUMPABLE, (long)!!strcmp(scene, "undumpable"));
	for (;;) {
		read_reply();
		reply(ends[1]);
		spin(500.0 * STALL_US);
	}
}

static void ask_server(void)
{
	require(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }));
	require(write(ends[1], "", 1) == 1);
	read_reply();
}

static const struct scene {
	const char *name;
	void (*stall)(void);
	void *(*thread)(void *unused);
	void (*prepare)(void);
} scenes[] = {
	{ "lock", lookup, .thread = flush_table },
	{ "late", lookup, .thread = rebuild_table },
	{ "linger", lookup, .thread = linger },
	{ "chain", lookup, .thread = commit_table },
	{ "condition", await_queue, .thread = fill_queue },
	{ "pipe", read_reply, .prepare = start_pipe },
	{ "socket", read_reply, .prepare = start_socket },
	{ "child", reap, .prepare = start_child },
	{ "secret", reap, .prepare = start_secret_child },
	{ "sleep", doze, .thread = NULL },
	{ "neighbour", give_way, .prepare = start_hog },
	{ "friend", ask_server, .thread = NULL },
	{ "stranger", ask_server, .thread = NULL },
	{ "undumpable", ask_server, .thread = NULL },
};

static OWN void request(const struct scene *scene, bool stalls)
{
	perfgate_region_push(scene->name);
	if (stalls)
		scene->stall();
	perfgate_region_pop();
}

/* Under SCHED_IDLE, a thread gets its CPU back when the hog has finished. A user cannot undo that. */
static void *stall_apart(void *scene)
{
	request(scene, false);
	require(!sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 }));
	request(scene, true);
	return NULL;
}

static void play(const struct scene *scene)
{
	if (scene->stall == ask_server)
		open_fifos(scene->name, "out", "in");
	for (int round = 0; round < ROUNDS; round++) {
		for (int call = 0; call < QUICK_CALLS; call++)
			request(scene, false);
		if (scene->prepare)
			scene->prepare();
		if (scene->thread) {
			start(0, scene->thread);
			sem_wait(&ready);
		}
		if (scene->stall == give_way)
			require(!pthread_create(helpers, NULL, stall_apart, (void *)scene));
		else
			request(scene, true);
		if (scene->thread || scene->stall == give_way)
			pthread_join(helpers[0], NULL);
		reap();
	}
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "--serve"))
		serve(argv[2]);
	while (*++argv) {
		for (size_t i = 0; i < sizeof(scenes) / sizeof(*scenes); i++) {
			if (!strcmp(*argv, scenes[i].name))
				play(&scenes[i]);
		}
	}
}
