/* SPDX-License-Identifier: MIT */
#ifndef TOOLS_LAUNCH_DESCRIPTORS_H
#define TOOLS_LAUNCH_DESCRIPTORS_H

#include <stdbool.h>
#include <stddef.h>

/* One message over a socket, with a descriptor unless that is -1. */
bool descriptor_send(int socket, const void *data, size_t size, int fd);

/* Returns false at the end. *fd is -1 if none came. */
bool descriptor_receive(int socket, void *data, size_t size, int *fd);

/* Gives errno as the cause. */
_Noreturn void die_unable_to(const char *action);

static inline void require(bool done, const char *action)
{
	if (!done)
		die_unable_to(action);
}

#endif
