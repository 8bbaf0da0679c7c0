// SPDX-License-Identifier: MIT
/*
 * The checks of perfgate doctor that open real events. They use page faults, which any user can
 * count exactly, with no PMU and no tracefs.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "doctor.h"

#define HIGHEST_PARANOID 2
#define FAULTS_INSIDE 100
#define FAULTS_OUTSIDE 30 /* before the region, and again after it */

/* Memory pressure or NUMA balancing can add a fault of their own. */
#define ATTEMPTS 3

/* A period of 0 makes a counter, which is switched. Any other makes a sampler, which is filtered. */
static int open_faults(pid_t pid, unsigned int period)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = period,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

enum verdict check_paranoid(struct doctor *doctor)
{
	long level = doctor_read_number("/proc/sys/kernel/perf_event_paranoid", HIGHEST_PARANOID);
	int fd = open_faults(0, 0), error = errno;

	doctor->events_open = fd >= 0;
	if (fd >= 0)
		close(fd);
	/* Only some distributions' kernels give the higher levels a meaning. */
	if (level > HIGHEST_PARANOID && (fd >= 0 ? !geteuid() : error == EACCES)) {
		doctor_advises(
			doctor,
			"echo kernel.perf_event_paranoid=%d | sudo tee /etc/sysctl.d/60-perf.conf && sudo sysctl -p /etc/sysctl.d/60-perf.conf%s",
			HIGHEST_PARANOID, doctor->in_container ? "   # on the host" : "");
		return doctor_finds(doctor, fd >= 0 ? VERDICT_WARNING : VERDICT_FAILED,
				    "perf_event_paranoid is %ld, so only root can profile", level);
	}
	if (fd >= 0)
		return doctor_finds(doctor, VERDICT_OK,
				    "perf_event_paranoid is %ld, and you can profile", level);
	doctor_advises(doctor, doctor->in_container ?
				       "docker run --cap-add PERFMON ..." :
				       "sudo journalctl -g 'denied|SECCOMP'   # names the policy");
	return doctor_finds(doctor, VERDICT_FAILED, "a policy refuses perf_event_open: %s",
			    strerror(error));
}

static void fault(unsigned int times)
{
	static volatile char *page;

	if (!page)
		page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	while (page != MAP_FAILED && times--) {
		madvise((void *)page, 1, MADV_DONTNEED);
		*page = 1;
	}
}

/* The first round is unwatched. It brings in the code and the stack, which fault too. */
static _Noreturn void run_child(int parent)
{
	char byte = 0;

	do {
		fault(FAULTS_OUTSIDE);
		perfgate_region_open();
		fault(FAULTS_INSIDE);
		perfgate_region_close();
		fault(FAULTS_OUTSIDE);
	} while (write(parent, &byte, 1) == 1 && read(parent, &byte, 1) == 1);
	_exit(EXIT_SUCCESS);
}

static enum verdict compare(struct doctor *doctor, struct perfgate_session *session, int counter)
{
	struct perfgate_stats stats;
	unsigned long long count;

	if (perfgate_session_get_stats(session, &stats, sizeof(stats)))
		return doctor_finds(doctor, VERDICT_FAILED, "%s", perfgate_last_error());
	if (read(counter, &count, sizeof(count)) != sizeof(count))
		return doctor_finds(doctor, VERDICT_FAILED, "cannot read the counter");
	return doctor_finds(
		doctor,
		count == FAULTS_INSIDE && stats.samples_kept == FAULTS_INSIDE ? VERDICT_OK :
										VERDICT_FAILED,
		"a child made %d of its %d page faults in a region: %llu counted, %llu sampled",
		FAULTS_INSIDE, FAULTS_INSIDE + 2 * FAULTS_OUTSIDE, count,
		(unsigned long long)stats.samples_kept);
}

static enum verdict watch_round(struct doctor *doctor, pid_t child, int channel)
{
	struct perfgate_session *session = perfgate_session_open();
	int counter = open_faults(child, 0), sampler = open_faults(child, 1);
	enum verdict verdict = VERDICT_FAILED;
	char byte = 0;

	if (counter < 0 || sampler < 0)
		doctor_finds(doctor, verdict, "cannot watch a child: %s", strerror(errno));
	else if (!session || perfgate_session_add_event(session, counter) ||
		 perfgate_session_add_event(session, sampler))
		doctor_finds(doctor, verdict, "%s", perfgate_last_error());
	else if (send(channel, &byte, 1, MSG_NOSIGNAL) != 1 || read(channel, &byte, 1) != 1)
		doctor_finds(doctor, verdict, "the child died");
	else
		verdict = compare(doctor, session, counter);
	perfgate_session_close(session);
	if (counter >= 0)
		close(counter);
	if (sampler >= 0)
		close(sampler);
	return verdict;
}

enum verdict check_gate(struct doctor *doctor)
{
	enum verdict verdict;
	int ends[2];
	pid_t child;
	char byte;

	if (!doctor->armed || !doctor->events_open)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs armed probes and perf events");
	/* Each attempt has a session of its own, and this user may have only one left. */
	perfgate_session_close(doctor->session);
	doctor->session = NULL;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		die("cannot make a socket pair: %s", strerror(errno));
	child = fork();
	if (child < 0)
		die("cannot start a child: %s", strerror(errno));
	if (!child) {
		close(ends[0]);
		run_child(ends[1]);
	}
	close(ends[1]);

	doctor_advises(doctor, FIX_RELOAD "   # if it fails again, report it with this output");
	verdict = doctor_finds(doctor, VERDICT_FAILED, "the child died");
	if (read(ends[0], &byte, 1) == 1) {
		for (int i = 0; i < ATTEMPTS && verdict != VERDICT_OK; i++)
			verdict = watch_round(doctor, child, ends[0]);
	}
	close(ends[0]);
	waitpid(child, NULL, 0);
	return verdict;
}
