/* SPDX-License-Identifier: MIT */
/* The table through which the program callers offers its tasks to the program fuzz. */
#ifndef TIDS_H
#define TIDS_H

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR_TIDS 8
#define PROBED_TID (NR_TIDS - 1)

static inline pid_t *map_tids(void)
{
	int fd = open("tids", O_RDWR | O_CREAT | O_CLOEXEC, 0666);
	pid_t *tids;

	if (fd < 0 || ftruncate(fd, NR_TIDS * sizeof(*tids)))
		err(1, "tids");
	tids = mmap(NULL, NR_TIDS * sizeof(*tids), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (tids == MAP_FAILED)
		err(1, "tids");
	close(fd);
	return tids;
}

#endif
