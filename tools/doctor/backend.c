// SPDX-License-Identifier: MIT
/* The check of perfgate doctor that says which backend a run would get. It loads no module. */
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "launch/filter.h"

static const char *why_no_module(const struct doctor *doctor)
{
	if (doctor->wants_userspace)
		return "PERFGATE_BACKEND asks for it";
	if (doctor->session_starts)
		return NULL;
	if (doctor->loaded)
		return "the module is loaded, but this user cannot use it";
	return "the module is not loaded";
}

enum verdict check_backend(struct doctor *doctor)
{
	const char *why = why_no_module(doctor);
	bool would_load =
		!doctor->wants_userspace && !doctor->loaded && doctor->is_built && !geteuid();
	int error;

	if (!doctor->events_open)
		return doctor_finds(doctor, VERDICT_SKIPPED, "each needs perf events");
	if (!why) {
		doctor->backend = "module";
		return doctor_finds(doctor, VERDICT_OK, "a run gets the module");
	}
	if (doctor->wants_module)
		return doctor_finds(doctor, VERDICT_SKIPPED,
				    "PERFGATE_BACKEND asks for the module, and %s", why);
	error = filter_try();
	doctor->backend = "userspace";
	if (error) {
		doctor_advises(doctor, "%s", filter_advice(error));
		return doctor_finds(
			doctor, VERDICT_OK,
			"named regions work now, with the userspace backend, since %s. The two prctls do not, since seccomp refuses a listener: %s",
			why, strerror(error));
	}
	return doctor_finds(doctor, VERDICT_OK,
			    "record and stat work now, with the userspace backend, since %s%s", why,
			    would_load ? "; a run as root first tries to load it" : "");
}
