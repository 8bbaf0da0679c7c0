// SPDX-License-Identifier: MIT
/* Passes descriptors between the backend's processes. */
#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "util/shortage.h"
#include "util/util.h"

union attachment {
	struct cmsghdr head;
	char bytes[CMSG_SPACE(sizeof(int))];
};

bool descriptor_send(int socket, const void *data, size_t size, int fd)
{
	union attachment attached = { .head = { CMSG_LEN(sizeof(fd)), SOL_SOCKET, SCM_RIGHTS } };
	struct msghdr message = { .msg_iov = &(struct iovec){ (void *)data, size },
				  .msg_iovlen = 1,
				  .msg_control = &attached,
				  .msg_controllen = fd < 0 ? 0 : sizeof(attached) };

	memcpy(CMSG_DATA(&attached.head), &fd, sizeof(fd));
	return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) > 0;
}

bool descriptor_receive(int socket, void *data, size_t size, int *fd)
{
	union attachment attached;
	struct msghdr message = { .msg_iov = &(struct iovec){ data, size },
				  .msg_iovlen = 1,
				  .msg_control = &attached,
				  .msg_controllen = sizeof(attached) };

	*fd = -1;
	if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) <= 0)
		return false;
	if (CMSG_FIRSTHDR(&message))
		memcpy(fd, CMSG_DATA(&attached.head), sizeof(*fd));
	return true;
}

void die_unable_to(const char *action)
{
	die("cannot %s: %s. %s", action, strerror(errno),
	    shortage_advice(errno) ?: "Check ulimit -a, and any seccomp filter");
}
