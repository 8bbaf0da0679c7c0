// SPDX-License-Identifier: MIT
/*
 * A CPU keeps time for cgroups only while some event on a cgroup is enabled there, and starts again
 * from a stale clock. perf scales its counts by that time. So an event that measures nothing stays
 * enabled on each CPU while the gate switches the real ones.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <mntent.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "run/cgroup_clock.h"
#include "util/util.h"

/* Where a version 1 hierarchy has the controller, version 2 does not. */
static int open_root_cgroup(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	int root = -1;

	for (struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		bool legacy = equal(mount->mnt_type, "cgroup") && hasmntopt(mount, "perf_event");

		if (!legacy && (root >= 0 || !equal(mount->mnt_type, "cgroup2")))
			continue;
		if (root >= 0)
			close(root);
		root = open(mount->mnt_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

/* The clock of the cgroup that is running on a CPU starts only when another has run there. */
static void visit_each_cpu(long cpus)
{
	size_t size = CPU_ALLOC_SIZE(cpus);
	cpu_set_t *own = allocated(CPU_ALLOC(cpus)), *one = allocated(CPU_ALLOC(cpus));

	if (cpus > 0 && !sched_getaffinity(0, size, own)) {
		/* One more, since the kernel's own thread runs on a CPU as we leave it. */
		for (long cpu = 0; cpu <= cpus; cpu++) {
			CPU_ZERO_S(size, one);
			CPU_SET_S(cpu % cpus, size, one);
			sched_setaffinity(0, size, one);
		}
		sched_setaffinity(0, size, own);
	}
	CPU_FREE(one);
	CPU_FREE(own);
}

void cgroup_clock_start(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
	};
	long cpus = sysconf(_SC_NPROCESSORS_CONF);
	int root = open_root_cgroup();

	if (root < 0)
		return;
	for (int cpu = 0; cpu < cpus; cpu++)
		syscall(SYS_perf_event_open, &attr, root, cpu, -1,
			PERF_FLAG_PID_CGROUP | PERF_FLAG_FD_CLOEXEC);
	close(root);
	visit_each_cpu(cpus);
}
