// SPDX-License-Identifier: MIT
/* Who a thread is, found with the system calls that a sandbox is asked to allow for markers. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "../syscall.h"
#include "local.h"

static const uint32_t *tid_address(void)
{
	const uint32_t *address = NULL;

	short_syscall(__NR_prctl, PR_GET_TID_ADDRESS, (long)&address, 0, 0);
	return address;
}

bool identity_libc_has_tid(void)
{
	const uint32_t *address = tid_address();

	return address && *address == short_syscall(__NR_gettid, 0, 0, 0, 0);
}

uint32_t identity_tid(const struct process *process)
{
	const uint32_t *address = process->libc_has_tid ? tid_address() : NULL;

	return address && *address ? *address : short_syscall(__NR_gettid, 0, 0, 0, 0);
}

static uint64_t namespace_at(const char *path)
{
	struct stat status;

	status.st_ino = 0;
	short_syscall(__NR_newfstatat, AT_FDCWD, (long)path, (long)&status, 0);
	return status.st_ino;
}

bool identity_is_shared(const struct arena *arena)
{
	return namespace_at("/proc/self/ns/pid") == arena->pid_namespace &&
	       (arena->clock.mult || namespace_at("/proc/self/ns/time") == arena->time_namespace);
}
