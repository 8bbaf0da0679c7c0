// SPDX-License-Identifier: MIT
/*
 * An event loop with a pool, where each request is a span. The loop answers a ping at once, and hands
 * a login to the pool, which hashes its password. The client is a child process.
 *
 *   perfgate record ./event_loop && perfgate report
 */
#include <err.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#define LOGINS 100
#define PINGS_FOR_EACH 10
#define WORKERS 2

struct request {
	struct perfgate_span span;
	int user; /* 0 for a ping */
	unsigned int answer;
};

/* Pipes of pointers to requests. */
static int jobs[2], results[2];

static inline __attribute__((always_inline)) unsigned int stir(unsigned int value, int rounds)
{
	while (rounds--)
		value = value * 2654435761U ^ value >> 15;
	return value;
}

static __attribute__((noinline)) unsigned int hash_password(int user)
{
	return stir(user, 2000000);
}

static __attribute__((noinline)) unsigned int check_health(void)
{
	return stir(getpid(), 50000);
}

static void put(int fd, const void *data, size_t size)
{
	if (write(fd, data, size) < 0)
		err(1, "write");
}

static int get(int fd, void *data, size_t size)
{
	return read(fd, data, size) > 0;
}

static void *work(void *unused)
{
	void *job;

	while (get(jobs[0], &job, sizeof(job))) {
		struct request *request = job;

		perfgate_span_enter(&request->span);
		request->answer = hash_password(request->user);
		perfgate_span_leave(&request->span);
		put(results[1], &job, sizeof(job));
	}
	return unused;
}

static void finish(int client, struct request *request)
{
	perfgate_span_enter(&request->span);
	put(client, &request->answer, sizeof(request->answer));
	perfgate_span_leave(&request->span);
	perfgate_span_end(&request->span);
	free(request);
}

static void start(int client, int user)
{
	struct request *request = malloc(sizeof(*request));
	char note[32];
	void *job = request;

	if (!request)
		err(1, "malloc");
	request->user = user;
	perfgate_span_begin(&request->span, user ? "login" : "ping");
	if (user) {
		snprintf(note, sizeof(note), "user %d", user);
		perfgate_span_note(&request->span, note);
		put(jobs[1], &job, sizeof(job));
		return;
	}
	perfgate_span_enter(&request->span);
	request->answer = check_health();
	perfgate_span_leave(&request->span);
	finish(client, request);
}

static void serve(int client)
{
	struct pollfd ready[] = { { client, POLLIN, 0 }, { results[0], POLLIN, 0 } };
	void *job;
	int user;

	while (poll(ready, 2, -1) > 0) {
		if (ready[1].revents && get(results[0], &job, sizeof(job)))
			finish(client, job);
		if (!ready[0].revents)
			continue;
		if (!get(client, &user, sizeof(user)))
			return;
		start(client, user);
	}
}

static void send_requests(int server)
{
	unsigned int answer;

	for (int user = 1; user <= LOGINS; user++) {
		for (int i = 0; i <= PINGS_FOR_EACH; i++)
			put(server, &(int){ i ? 0 : user }, sizeof(int));
		for (int i = 0; i <= PINGS_FOR_EACH; i++)
			get(server, &answer, sizeof(answer));
	}
}

int main(void)
{
	pthread_t worker;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) || pipe(jobs) || pipe(results))
		err(1, "cannot make descriptors");
	if (!fork()) {
		send_requests(ends[1]);
		return 0;
	}
	close(ends[1]);
	for (int i = 0; i < WORKERS; i++) {
		if (pthread_create(&worker, NULL, work, NULL))
			errx(1, "cannot start a thread");
	}
	serve(ends[0]);
	wait(NULL);
	return 0;
}
