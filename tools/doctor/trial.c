// SPDX-License-Identifier: MIT
/* Runs a trial of perfgate doctor, and the child that it watches. */
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "doctor/trial.h"

#define ATTEMPTS 3

struct shared {
	struct doctor doctor;
	max_align_t data[];
};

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

void step_open(void)
{
	perfgate_region_open();
}

void step_close(void)
{
	perfgate_region_close();
}

void step_fault_around_region(void)
{
	fault(FAULTS_OUTSIDE);
	perfgate_region_open();
	fault(FAULTS_INSIDE);
	perfgate_region_close();
	fault(FAULTS_OUTSIDE);
}

static _Noreturn void serve(int channel)
{
	void (*step)(void);
	char done = 0;

	while (read(channel, &step, sizeof(step)) == sizeof(step)) {
		step();
		send(channel, &done, 1, MSG_NOSIGNAL);
	}
	_exit(EXIT_SUCCESS);
}

void trial_ask(struct trial *trial, void (*step)(void))
{
	char done;

	if (send(trial->channel, &step, sizeof(step), MSG_NOSIGNAL) != sizeof(step) ||
	    read(trial->channel, &done, 1) < 0)
		trial_ends(trial, VERDICT_FAILED, "the child died");
}

static _Noreturn void leave(struct trial *trial, enum verdict verdict)
{
	if (trial->child > 0) {
		kill(trial->child, SIGKILL);
		waitpid(trial->child, NULL, 0);
	}
	_exit(verdict);
}

void trial_ends(struct trial *trial, enum verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(trial->doctor->message, sizeof(trial->doctor->message), format, args);
	va_end(args);
	leave(trial, verdict);
}

static void begin(struct trial *trial)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		trial_ends(trial, VERDICT_FAILED, "cannot make a socket pair: %s", strerror(errno));
	trial->child = fork();
	if (trial->child < 0)
		trial_ends(trial, VERDICT_FAILED, "cannot start a child: %s", strerror(errno));
	close(ends[!!trial->child]);
	if (!trial->child)
		serve(ends[1]);
	trial->channel = ends[0];

	/* An unwatched round brings in the code and the stack, which fault too. */
	trial_ask(trial, step_fault_around_region);
	trial->session = perfgate_session_open();
	if (!trial->session)
		trial_ends(trial, VERDICT_FAILED, "%s", perfgate_last_error());
}

enum verdict trial_run(struct doctor *doctor, void (*body)(struct trial *trial), void *data,
		       size_t size)
{
	struct shared *shared = mmap(NULL, sizeof(*shared) + size, PROT_READ | PROT_WRITE,
				     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int status;
	pid_t pid;

	if (shared == MAP_FAILED)
		die("out of memory");
	/* This user may have only one session left. */
	perfgate_session_close(doctor->session);
	doctor->session = NULL;
	shared->doctor = *doctor;
	if (data)
		memcpy(shared->data, data, size);

	pid = fork();
	if (!pid) {
		struct trial trial = { .doctor = &shared->doctor, .data = shared->data };

		begin(&trial);
		body(&trial);
		leave(&trial, VERDICT_OK);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0)
		die("cannot run a child: %s", strerror(errno));

	*doctor = shared->doctor;
	if (data)
		memcpy(data, shared->data, size);
	munmap(shared, sizeof(*shared) + size);
	if (WIFEXITED(status) && WEXITSTATUS(status) <= VERDICT_FAILED)
		return WEXITSTATUS(status);
	return doctor_finds(doctor, VERDICT_FAILED, "the check died: %s",
			    WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above");
}

enum verdict trial_run_patiently(struct doctor *doctor, void (*body)(struct trial *trial))
{
	enum verdict verdict = VERDICT_FAILED;

	for (int i = 0; i < ATTEMPTS && verdict == VERDICT_FAILED; i++)
		verdict = trial_run(doctor, body, NULL, 0);
	return verdict;
}

struct perf_event_attr page_faults(unsigned int period)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.sample_period = period,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

int open_event(struct perf_event_attr attr, pid_t pid, int cpu)
{
	attr.size = sizeof(attr);
	return (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

int trial_open(struct trial *trial, struct perf_event_attr attr)
{
	int event = open_event(attr, trial->child, -1);

	if (event < 0)
		trial_ends(trial, VERDICT_FAILED, "cannot watch a child: %s", strerror(errno));
	return event;
}

int trial_add(struct trial *trial, int event)
{
	if (perfgate_session_add_event(trial->session, event))
		trial_ends(trial, VERDICT_FAILED, "%s", perfgate_last_error());
	return event;
}

unsigned long long trial_count(struct trial *trial, int event)
{
	unsigned long long count;

	if (read(event, &count, sizeof(count)) != sizeof(count))
		trial_ends(trial, VERDICT_FAILED, "cannot read the counter");
	return count;
}

struct perfgate_stats trial_stats(struct trial *trial)
{
	struct perfgate_stats stats;

	if (perfgate_session_get_stats(trial->session, &stats, sizeof(stats)))
		trial_ends(trial, VERDICT_FAILED, "%s", perfgate_last_error());
	return stats;
}
