// SPDX-License-Identifier: MIT
/* A library that makes no call. Its MPI_Pcontrol stands for that of another profiling tool. */
#include <stdio.h>

#include "work.h"

void plain_work(long marks)
{
	make_marks(marks);
}

int MPI_Pcontrol(int level, ...)
{
	dprintf(STDOUT_FILENO, "level %d\n", level);
	return 0;
}
