// SPDX-License-Identifier: MIT
/* The checks of perfgate doctor that ask whether this user can open events, and gate them. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "doctor/trial.h"

#define HIGHEST_PARANOID 2

enum verdict check_paranoid(struct doctor *doctor)
{
	long level = doctor_read_number("/proc/sys/kernel/perf_event_paranoid", HIGHEST_PARANOID);
	int fd = open_event(page_faults(0), 0, -1), error = errno;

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

static void try_gate(struct trial *trial)
{
	int counter = trial_add(trial, trial_open(trial, page_faults(0)));
	unsigned long long counted, sampled;

	trial_add(trial, trial_open(trial, page_faults(1)));
	trial_ask(trial, step_fault_around_region);
	counted = trial_count(trial, counter);
	sampled = trial_stats(trial).samples_kept;
	trial_ends(trial,
		   counted == FAULTS_INSIDE && sampled == FAULTS_INSIDE ? VERDICT_OK :
									  VERDICT_FAILED,
		   "a child made %d of its %d page faults in a region: %llu counted, %llu sampled",
		   FAULTS_INSIDE, FAULTS_IN_ALL, counted, sampled);
}

enum verdict check_gate(struct doctor *doctor)
{
	if (!doctor->hears_calls)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs the module to see prctls");
	doctor_advises(doctor, FIX_REPORT);
	return trial_run_patiently(doctor, try_gate);
}
