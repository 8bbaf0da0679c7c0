// SPDX-License-Identifier: MIT
/*
 * The checks of perfgate doctor that ask whether each of the module's probes fires. One can be
 * registered and armed on a function that the kernel's compiler has also inlined into its callers.
 * Each check needs its own probes and those for calls, and no others.
 */
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate/region.h>

#include "doctor/checks.h"
#include "doctor/trial.h"

#define DEAD "the module's probe never fires on this kernel: "
#define SHELL "/bin/sh"

/* The module's periodic sweep may happen to stand in for its probe, but not each time. */
#define CLOSES 4

static enum verdict try_hook(struct doctor *doctor, void (*body)(struct trial *trial))
{
	if (!doctor->armed || !doctor->events_open)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs armed probes and perf events");
	doctor_advises(doctor, FIX_REPORT);
	return trial_run_patiently(doctor, body);
}

static enum verdict try_gated_hook(struct doctor *doctor, void (*body)(struct trial *trial))
{
	if (!doctor->hears_calls)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs the module to see prctls");
	return try_hook(doctor, body);
}

static void expect_call(struct trial *trial, void (*step)(void), const char *name)
{
	unsigned long long before = trial_stats(trial).calls;

	trial_ask(trial, step);
	if (trial_stats(trial).calls == before)
		trial_ends(trial, VERDICT_FAILED, DEAD "a program's prctl(%s) goes unseen", name);
}

static void try_call(struct trial *trial)
{
	trial_add(trial, trial_open(trial, page_faults(1)));
	expect_call(trial, step_open, "PR_TASK_PERF_EVENTS_ENABLE");
	expect_call(trial, step_close, "PR_TASK_PERF_EVENTS_DISABLE");
	doctor_finds(trial->doctor, VERDICT_OK, "the module sees a program's two prctls");
}

enum verdict check_call(struct doctor *doctor)
{
	enum verdict verdict = try_hook(doctor, try_call);

	doctor->hears_calls = verdict == VERDICT_OK;
	return verdict;
}

static void try_adoption(struct trial *trial)
{
	if (perfgate_session_adopt(trial->session, 0))
		trial_ends(trial, VERDICT_FAILED, "%s", perfgate_last_error());
	trial_open(trial, page_faults(1));
	if (!trial_stats(trial).events)
		trial_ends(trial, VERDICT_FAILED,
			   DEAD "perf_event_open goes unseen, so perf would measure everything");
	doctor_finds(trial->doctor, VERDICT_OK, "the module sees the events that a profiler opens");
}

enum verdict check_adoption(struct doctor *doctor)
{
	return try_hook(doctor, try_adoption);
}

static void step_exec(void)
{
	execle(SHELL, "sh", "-c", ":", NULL, (char *[]){ NULL });
	_exit(EXIT_NOT_FOUND);
}

static void try_exec(struct trial *trial)
{
	struct perf_event_attr attr = page_faults(0);
	unsigned long long count;
	int gated, ungated;

	attr.disabled = 1;
	attr.enable_on_exec = 1;
	gated = trial_add(trial, trial_open(trial, attr));
	ungated = trial_open(trial, attr);
	trial_ask(trial, step_exec);
	waitid(P_PID, trial->child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);

	if (!trial_count(trial, ungated))
		trial_ends(trial, VERDICT_SKIPPED, "needs " SHELL);
	count = trial_count(trial, gated);
	if (count)
		trial_ends(trial, VERDICT_FAILED,
			   DEAD "an exec started a counter outside a region: %llu counted for 0",
			   count);
	doctor_finds(trial->doctor, VERDICT_OK, "an exec starts no counter outside a region");
}

static void step_push(void)
{
	unsetenv("PERFGATE_MARKERS");
	perfgate_region_push("doctor");
}

static void try_names(struct trial *trial)
{
	unsigned long long before;
	int counter;

	/* The child has called already, and then names would only label. */
	if (perfgate_session_configure(trial->session, PERFGATE_SCOPE_TEAM, PERFGATE_START_CLOSED,
				       PERFGATE_CONFIG_IGNORE_CALLS))
		trial_ends(trial, VERDICT_FAILED, "%s", perfgate_last_error());
	counter = trial_add(trial, trial_open(trial, page_faults(0)));
	trial_ask(trial, step_push);
	if (!trial_stats(trial).regions)
		trial_ends(trial, VERDICT_FAILED, DEAD "a program's markers go unseen");
	before = trial_count(trial, counter);
	trial_ask(trial, step_exec);
	waitid(P_PID, trial->child, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	if (trial_stats(trial).missed || trial_count(trial, counter) == before)
		trial_ends(trial, VERDICT_FAILED, DEAD "a named region is lost at an exec");
	doctor_finds(trial->doctor, VERDICT_OK, "a named region is measured, also across an exec");
}

enum verdict check_names(struct doctor *doctor)
{
	return try_gated_hook(doctor, try_names);
}

enum verdict check_exec(struct doctor *doctor)
{
	return try_gated_hook(doctor, try_exec);
}

/* The kernel reaches the probed functions from each of these by another path. */
enum way {
	BY_IOCTL,
	BY_PRCTL,
	NR_WAYS
};

static const char *const way_names[] = { [BY_IOCTL] = "ioctl", [BY_PRCTL] = "own prctl" };

/* Returns what a new counter makes of a round, once its profiler has enabled or disabled it. */
static unsigned long long count_after(struct trial *trial, enum way way, bool enable)
{
	struct perf_event_attr attr = page_faults(0);
	unsigned long long before;
	int counter, error;

	attr.disabled = enable;
	counter = trial_add(trial, trial_open(trial, attr));
	if (way == BY_IOCTL)
		error = ioctl(counter, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	else
		error = prctl(enable ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE,
			      0UL, 0UL, 0UL, 0UL);
	if (error)
		trial_ends(trial, VERDICT_FAILED, "a profiler's %s is refused: %s", way_names[way],
			   strerror(errno));
	before = trial_count(trial, counter);
	trial_ask(trial, step_fault_around_region);
	return trial_count(trial, counter) - before;
}

static volatile uint32_t watched;

static void step_write_in_region(void)
{
	step_open();
	watched = 1;
	step_close();
}

/* Only a breakpoint's attributes can be modified, so a machine with none to spare passes. */
static unsigned long long count_after_modify(struct trial *trial)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_BREAKPOINT,
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = (uintptr_t)&watched,
		.bp_len = sizeof(watched),
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
	int counter = open_event(attr, trial->child, -1);

	attr.disabled = 1;
	if (counter < 0 ||
	    ioctl(trial_add(trial, counter), PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr))
		return 0;
	trial_ask(trial, step_write_in_region);
	return trial_count(trial, counter);
}

static void expect_none(struct trial *trial, unsigned long long count, const char *way)
{
	if (count)
		trial_ends(
			trial, VERDICT_FAILED,
			DEAD
			"a region enabled a counter that was disabled by a profiler's %s: %llu counted for 0",
			way, count);
}

static void try_wish(struct trial *trial)
{
	for (enum way way = 0; way < NR_WAYS; way++)
		expect_none(trial, count_after(trial, way, false), way_names[way]);
	expect_none(trial, count_after_modify(trial), "MODIFY_ATTRIBUTES");
	doctor_finds(trial->doctor, VERDICT_OK, "a counter that its profiler disabled stays so");
}

enum verdict check_wish(struct doctor *doctor)
{
	return try_gated_hook(doctor, try_wish);
}

static void try_veto(struct trial *trial)
{
	for (enum way way = 0; way < NR_WAYS; way++) {
		unsigned long long count = count_after(trial, way, true);

		if (count != FAULTS_INSIDE)
			trial_ends(
				trial, VERDICT_FAILED,
				DEAD
				"an enable by a profiler's %s did not wait for a region: %llu counted for %d",
				way_names[way], count, FAULTS_INSIDE);
	}
	doctor_finds(trial->doctor, VERDICT_OK,
		     "a counter that its profiler enabled waits for a region");
}

enum verdict check_veto(struct doctor *doctor)
{
	return try_gated_hook(doctor, try_veto);
}

/*
 * Asking the module would make it look. So ask epoll, which forgets a file as it ends, and until
 * then reports a hangup for an event that has no buffer.
 */
static void try_close(struct trial *trial)
{
	struct epoll_event ready = { 0 };
	int epoll = epoll_create1(EPOLL_CLOEXEC);

	for (int i = 0; i < CLOSES; i++) {
		int event = trial_add(trial, trial_open(trial, page_faults(1)));

		if (epoll < 0 || epoll_ctl(epoll, EPOLL_CTL_ADD, event, &ready) ||
		    epoll_wait(epoll, &ready, 1, 0) != 1)
			trial_ends(trial, VERDICT_SKIPPED, "needs epoll");
		close(event);
		if (epoll_wait(epoll, &ready, 1, 0) > 0)
			trial_ends(trial, VERDICT_FAILED,
				   DEAD "an event runs on after its descriptor is closed");
	}
	doctor_finds(trial->doctor, VERDICT_OK, "an event ends when its descriptor is closed");
}

enum verdict check_close(struct doctor *doctor)
{
	return try_hook(doctor, try_close);
}
