// SPDX-License-Identifier: MIT
/*
 * A filter cannot be taken off. With nobody to answer, a call would fail or hang. The standby is a
 * process that lets the calls through once perfgate has ended or been killed, until no task is left.
 */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "launch/filter.h"
#include "launch/relay.h"
#include "launch/standby.h"
#include "util/containers.h"
#include "util/util.h"

enum {
	ORDERS,
	RELAY,
	LATEST,
	FIRST_EARLIER,
};

struct shared {
	struct seccomp_notif request;
	bool ended_well;
};

static struct shared *shared;
static int orders;

static struct pollfd *waits;

static void close_all_but(const int *kept, size_t nr_kept)
{
	for (long fd = 0, end = sysconf(_SC_OPEN_MAX); fd < end; fd++) {
		bool keep = false, more = false;

		for (size_t i = 0; i < nr_kept; i++) {
			keep |= kept[i] == fd;
			more |= kept[i] >= fd;
		}
		if (!more && !syscall(SYS_close_range, fd, ~0U, 0))
			return;
		if (!keep)
			close((int)fd);
	}
}

static void wait_on(int fd, short events)
{
	arrput(waits, ((struct pollfd){ fd, events, 0 }));
}

static void retire_latest(int next)
{
	if (waits[LATEST].fd >= 0)
		wait_on(waits[LATEST].fd, POLLIN);
	waits[LATEST].fd = next;
}

/* Whoever reads perfgate's stderr must not be kept waiting by a daemon. */
static void end_relay(void)
{
	close(waits[RELAY].fd);
	close(STDERR_FILENO);
	waits[RELAY].fd = -1;
}

static void take_order(void)
{
	int listener;
	char byte;

	if (descriptor_receive(waits[ORDERS].fd, &byte, 1, &listener)) {
		retire_latest(listener);
		return;
	}
	waits[ORDERS].fd = -1;
	waits[RELAY].events = POLLIN;
	filter_let_through(waits[LATEST].fd, shared->request.id);
	if (!shared->ended_well && waits[LATEST].fd >= 0)
		say("perfgate has ended early, and the program runs on with nobody to hear its regions. A profile has what was measured until now, and counts are lost");
	if (shared->ended_well || waits[RELAY].fd < 0)
		end_relay();
	retire_latest(-1);
}

static void answer(struct pollfd *listener)
{
	struct seccomp_notif request = { 0 };

	if (!(listener->revents & POLLIN)) {
		close(listener->fd);
		arrdelswap(waits, listener - waits);
	} else if (!ioctl(listener->fd, SECCOMP_IOCTL_NOTIF_RECV, &request)) {
		filter_let_through(listener->fd, request.id);
	}
}

static _Noreturn void stand_by(int socket, int relay)
{
	int kept[] = { STDERR_FILENO, socket, relay };
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	/* So that killing perfgate by name spares it. */
	prctl(PR_SET_NAME, "gate-standby");
	close_all_but(kept, ARRAY_SIZE(kept));
	wait_on(socket, POLLIN);
	wait_on(relay, 0);
	wait_on(-1, 0);
	while (waits[ORDERS].fd >= 0 || waits[RELAY].fd >= 0 || arrlenu(waits) > FIRST_EARLIER) {
		if (poll(waits, arrlenu(waits), -1) < 0)
			continue;
		for (size_t i = arrlenu(waits); i-- > FIRST_EARLIER;) {
			if (waits[i].revents)
				answer(&waits[i]);
		}
		if (waits[LATEST].revents) {
			close(waits[LATEST].fd);
			waits[LATEST].fd = -1;
		}
		if (waits[RELAY].revents && (!waits[RELAY].events || !relay_pass()))
			end_relay();
		if (waits[ORDERS].revents)
			take_order();
	}
	_exit(0);
}

struct seccomp_notif *standby_start(int relay)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	int ends[2], status = 0;
	pid_t child;

	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	require(shared != MAP_FAILED &&
			!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends),
		"make a socket");
	child = fork();
	if (!child) {
		child = chdir("/") ? -1 : fork();
		if (!child)
			stand_by(ends[1], relay);
		_exit(child < 0);
	}
	require(child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0 && !status,
		"start the process that outlasts the program");
	signal(SIGCHLD, inherited);
	close(ends[1]);
	orders = ends[0];
	return &shared->request;
}

void standby_add(int listener)
{
	descriptor_send(orders, "", 1, listener);
}

void standby_take_over(void)
{
	shared->ended_well = true;
	close(orders);
}
