// SPDX-License-Identifier: MIT
/*
 * Without the module, nothing can switch one thread's copy of an event that perf stat has opened. So those
 * stay disabled, perfgate counts with copies of its own, and perf's read() gets their gated sums. perf still
 * chooses the events, and works out and prints all that it does.
 */
#undef _FORTIFY_SOURCE /* which has a read() of its own */
#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <linux/perfgate.h>

#include "../syscall.h"
#include "counters.h"

#define MOST_FDS 4096

struct event {
	bool is_open;
	uint64_t read_format;
};

static struct event events[MOST_FDS];
static struct perfgate_reading reply[PERFGATE_MAX_COUNTERS];

static long with_errno(long result)
{
	if (result >= 0 || result < -4095)
		return result;
	errno = (int)-result;
	return -1;
}

static bool is_event(long fd)
{
	return fd >= 0 && fd < MOST_FDS && events[fd].is_open;
}

/* If perfgate has gone, nothing was counted. */
static void tell(const struct counter_message *message)
{
	int socket = (int)strtol(getenv(COUNTERS_SOCKET) ?: "-1", NULL, 10), error = errno;

	memset(reply, 0, sizeof(reply));
	if (TEMP_FAILURE_RETRY(send(socket, message, sizeof(*message) - 1, MSG_NOSIGNAL)) > 0)
		TEMP_FAILURE_RETRY(recv(socket, reply, sizeof(reply), 0));
	errno = error;
}

static long open_event(struct perf_event_attr *attr, const long *others)
{
	struct counter_message message = { COUNTER_OPENS, .leader = (int)others[2] };
	struct perf_event_attr as_given = *attr;

	attr->disabled = message.leader < 0;
	attr->enable_on_exec = attr->inherit = 0;
	message.fd = (int)raw_syscall(__NR_perf_event_open, (long)attr, others[0], others[1],
				      others[2], others[3], 0);
	attr->disabled = as_given.disabled;
	attr->enable_on_exec = as_given.enable_on_exec;
	attr->inherit = as_given.inherit;
	if (message.fd >= MOST_FDS) {
		short_syscall(__NR_close, message.fd, 0, 0, 0);
		return -EMFILE;
	}
	message.attr = as_given;
	if (message.fd >= 0)
		events[message.fd] = (struct event){ true, attr->read_format };
	/* A failure too shows that this library is in place. */
	tell(&message);
	return message.fd;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	long words[6];
	va_list list;

	va_start(list, number);
	for (size_t i = 0; i < 6; i++)
		words[i] = va_arg(list, long);
	va_end(list);
	/* perf tries what the kernel can do on itself. */
	if (number == __NR_perf_event_open && (pid_t)words[1] > 0 && (pid_t)words[1] != getpid() &&
	    getenv(COUNTERS_SOCKET))
		return with_errno(open_event((struct perf_event_attr *)words[0], words + 1));
	return with_errno(
		raw_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]));
}

int ioctl(int fd, unsigned long request, ...);

int ioctl(int fd, unsigned long request, ...)
{
	struct counter_message message = { COUNTER_FILTERS, .fd = fd };
	const char *argument;
	va_list list;
	long result;

	va_start(list, request);
	argument = va_arg(list, const char *);
	va_end(list);
	if (is_event(fd) && request == PERF_EVENT_IOC_ENABLE)
		return 0;
	result = short_syscall(__NR_ioctl, fd, (long)request, (long)argument, 0);
	if (is_event(fd) && request == PERF_EVENT_IOC_SET_FILTER && !result) {
		snprintf(message.filter, sizeof(message.filter) - 1, "%s", argument);
		tell(&message);
	}
	return (int)with_errno(result);
}

/* The kernel has laid the words out, with the ids. */
static void fill_in(uint64_t *words, uint64_t format)
{
	size_t members = format & PERF_FORMAT_GROUP ? words[0] : 0;
	size_t stride = 1 + __builtin_popcountll(format & ~(PERF_FORMAT_GROUP |
							    PERF_FORMAT_TOTAL_TIME_ENABLED |
							    PERF_FORMAT_TOTAL_TIME_RUNNING));

	words[0] = members ?: reply[0].count;
	words++;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*words++ = reply[0].enabled_ns;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*words++ = reply[0].running_ns;
	/* Members may have run in groups of their own, and perf scales all by the leader's times. */
	for (size_t i = 0; i < members && i < PERFGATE_MAX_COUNTERS; i++, words += stride) {
		*words = reply[i].count;
		if (reply[i].running_ns && reply[0].enabled_ns &&
		    (reply[i].running_ns != reply[i].enabled_ns ||
		     reply[0].running_ns != reply[0].enabled_ns))
			*words = (uint64_t)((long double)reply[i].count * reply[i].enabled_ns /
					    reply[i].running_ns * reply[0].running_ns /
					    reply[0].enabled_ns);
	}
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t got = with_errno(short_syscall(__NR_read, fd, (long)buffer, (long)size, 0));

	if (got > 0 && is_event(fd)) {
		tell(&(struct counter_message){ COUNTER_READS, .fd = fd });
		fill_in(buffer, events[fd].read_format);
	}
	return got;
}

int close(int fd)
{
	if (is_event(fd)) {
		events[fd].is_open = false;
		tell(&(struct counter_message){ COUNTER_CLOSES, .fd = fd });
	}
	return (int)with_errno(short_syscall(__NR_close, fd, 0, 0, 0));
}
