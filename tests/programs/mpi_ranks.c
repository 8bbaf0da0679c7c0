// SPDX-License-Identifier: MIT
/*
 * In each of two phases, rank 0 makes 100 marks and rank 1 makes 3000. Each brackets the phase that
 * has its own number, and stays open until the other has finished that phase too.
 */
#include <mpi.h>
#include <sys/prctl.h>

#include "work.h"

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int phase = 0; phase < 2; phase++) {
		if (phase == rank)
			prctl(PR_TASK_PERF_EVENTS_ENABLE, 0, 0, 0, 0);
		MPI_Barrier(MPI_COMM_WORLD);
		make_marks(rank ? 3000 : 100);
		MPI_Barrier(MPI_COMM_WORLD);
		prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
	}
	return MPI_Finalize();
}
