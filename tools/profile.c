// SPDX-License-Identifier: MIT
/* One gated run, from opening the session to the exit status. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cgroup_clock.h"
#include "child.h"
#include "preload.h"
#include "profile.h"
#include "report.h"
#include "triggers.h"
#include "util.h"
#include "warnings.h"

static struct perfgate_session *start_session(const struct gate_options *options)
{
	uint32_t flags = options_config_flags(options);
	struct perfgate_session *session;
	struct perfgate_stats stats;

	if (options->any_process && options->scope != PERFGATE_SCOPE_ALL)
		die("--any-process has no meaning in scope %s. Add --scope=all, or leave it out",
		    scope_name(options->scope));

	session = perfgate_session_open();
	if (!session ||
	    perfgate_session_configure(session, options->scope, options->start, flags) ||
	    perfgate_session_get_stats(session, &stats, sizeof(stats)))
		die_of_library_error();
	if ((options->sampling || options->contexts) &&
	    perfgate_session_set_sampling(session, options->sampling, options->contexts))
		die_of_library_error();
	if (stats.state & PERFGATE_STATE_DISARMED)
		die("the kernel's probes are disarmed, so no call would be seen. " FIX_DISARMED);
	return session;
}

static void end_session(struct perfgate_session *session, struct profile *profile)
{
	if (perfgate_session_get_stats(session, &profile->stats, sizeof(profile->stats)) ||
	    perfgate_session_get_openers(session, &profile->openers, sizeof(profile->openers)))
		die_of_library_error();
	perfgate_session_close(session);
}

static FILE *open_report(const char *path)
{
	FILE *file = fopen(path, "we");

	if (!file)
		die("cannot write the report to '%s': %s. Give --gate-report another path", path,
		    strerror(errno));
	return file;
}

static bool close_report(FILE *file, const char *path)
{
	bool failed = ferror(file);

	if (fclose(file) || failed) {
		say("cannot write the report to '%s': %s", path, strerror(errno));
		return false;
	}
	return true;
}

int profile_run(struct profile *profile)
{
	const struct gate_options *options = &profile->options;
	struct perfgate_session *session = start_session(options);
	FILE *report = options->report_path ? open_report(options->report_path) : NULL;
	bool warn = !report && !options->quiet;
	/* Elsewhere stderr may be perf stat's machine-readable output. */
	bool inform = warn && isatty(STDERR_FILENO);
	bool reported = true;
	struct warning *warnings;
	int status;

	if (profile->in_cgroups && options->scope == PERFGATE_SCOPE_ALL)
		cgroup_clock_start();
	preload_prepare(profile);
	triggers_prepare(profile);
	/* Afterwards would be too late, so not even a report takes this one's place. */
	if (profile->hazard && !options->quiet)
		say("warning: %s", profile->hazard);
	if (inform && profile->notice)
		say("%s", profile->notice);
	profile->wait_status = child_run(session, profile);
	end_session(session, profile);

	warnings = warnings_find(profile);
	triggers_remove();
	if (inform)
		report_closing_line(profile);
	if (warn)
		warnings_print(warnings);
	if (report) {
		report_json(report, profile, warnings);
		reported = close_report(report, options->report_path);
	}
	warnings_free(warnings);
	options_free(&profile->options);

	status = child_mirror(profile->wait_status);
	if (status)
		return status;
	if (options->require_region && !(profile->stats.state & PERFGATE_STATE_OPENED)) {
		say("the gate never opened, and --require-region was given");
		return EXIT_NO_REGION;
	}
	return reported ? 0 : EXIT_TROUBLE;
}
