// SPDX-License-Identifier: MIT
/* A library that brackets its own function, whoever calls it. */
#include <sys/prctl.h>

#include "work.h"

void library_work(long marks)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
	make_marks(marks);
	spin(SPIN_ROUNDS);
	prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
}
