// SPDX-License-Identifier: MIT
/* Each rank makes 100 marks with profiling on, in a thread that did not turn it on. */
#include <mpi.h>
#include <pthread.h>

#include "work.h"

static void *turn_on(void *unused)
{
	MPI_Pcontrol(1);
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int provided;

	MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
	MPI_Pcontrol(0);
	make_marks(3);
	pthread_create(&thread, NULL, turn_on, NULL);
	pthread_join(thread, NULL);
	make_marks(60);
	MPI_Pcontrol(2);
	make_marks(40);
	MPI_Pcontrol(0);
	MPI_Pcontrol(2);
	make_marks(7);
	return MPI_Finalize();
}
