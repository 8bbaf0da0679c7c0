// SPDX-License-Identifier: MIT
/* The checks of perfgate doctor that ask whether this user can start a session, and run perf. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "doctor/checks.h"
#include "perf/ask.h"
#include "util/capture.h"

#define OPEN_TO_ALL 0666

/* The minor number is chosen at each load, so a container's node can be left behind. */
static bool is_the_device(const struct stat *node)
{
	char *numbers = doctor_read(NULL, "/sys/class/misc/perfgate/dev");
	char found[32];
	bool same;

	snprintf(found, sizeof(found), "%u:%u\n", major(node->st_rdev), minor(node->st_rdev));
	same = S_ISCHR(node->st_mode) && (!numbers || equal(numbers, found));
	free(numbers);
	return same;
}

enum verdict check_device(struct doctor *doctor)
{
	struct stat node;
	int fd;

	if (!doctor->loaded)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs the module");
	if (doctor->in_container)
		doctor_advises(doctor, "docker run --device " PERFGATE_DEVICE " ...");
	else
		doctor_advises(
			doctor,
			"sudo rm -f %1$s && sudo mknod -m 666 %1$s c $(tr : ' ' </sys/class/misc/perfgate/dev)",
			PERFGATE_DEVICE);
	if (stat(PERFGATE_DEVICE, &node))
		return doctor_finds(doctor, VERDICT_FAILED, PERFGATE_DEVICE " is missing");
	if (!is_the_device(&node))
		return doctor_finds(doctor, VERDICT_FAILED,
				    PERFGATE_DEVICE " does not lead to the module");

	fd = open(PERFGATE_DEVICE, O_RDWR | O_CLOEXEC);
	doctor->device_opens = fd >= 0;
	if (fd >= 0) {
		close(fd);
	} else if (errno == EDQUOT) {
		doctor_advises(doctor, "perfgate status   # lists the runs; end some of them");
		return doctor_finds(
			doctor, VERDICT_FAILED,
			"this user has as many runs at once as the module's max_sessions allows");
	} else if (errno != EACCES || (node.st_mode & OPEN_TO_ALL) == OPEN_TO_ALL) {
		if (!doctor->in_container)
			doctor_advises(
				doctor,
				"sudo systemctl set-property UNIT 'DeviceAllow=%s rw'   # for the unit that this runs in",
				PERFGATE_DEVICE);
		return doctor_finds(doctor, VERDICT_FAILED, "a policy keeps %s closed: %s",
				    PERFGATE_DEVICE, strerror(errno));
	}
	if ((node.st_mode & OPEN_TO_ALL) == OPEN_TO_ALL)
		return doctor_finds(doctor, VERDICT_OK, PERFGATE_DEVICE " is open to all users");
	doctor_advises(doctor, "sudo chmod 666 " PERFGATE_DEVICE);
	return doctor_finds(doctor, doctor->device_opens ? VERDICT_WARNING : VERDICT_FAILED,
			    PERFGATE_DEVICE " has mode %04o, which keeps %s out",
			    node.st_mode & ALLPERMS, doctor->device_opens ? "other users" : "you");
}

enum verdict check_abi(struct doctor *doctor)
{
	struct perfgate_info info;

	if (!doctor->device_opens)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs the device");
	doctor_advises(doctor, FIX_RELOAD "   # with both installed from one release");
	doctor->session = perfgate_session_open();
	if (!doctor->session || perfgate_session_get_info(doctor->session, &info, sizeof(info)))
		return doctor_finds(doctor, VERDICT_FAILED, "%s", perfgate_last_error());
	doctor->session_starts = true;
	if (strncmp(info.version, perfgate_version(), sizeof(info.version)) != 0)
		return doctor_finds(doctor, VERDICT_WARNING,
				    "the ABI matches, but the module is %.*s and the command is %s",
				    (int)sizeof(info.version), info.version, perfgate_version());
	return doctor_finds(doctor, VERDICT_OK, "module and command are both %s, with ABI %u",
			    perfgate_version(), info.abi_version);
}

/* Finding perf is not enough: on some systems it is a script that looks for the kernel's own. */
enum verdict check_perf(struct doctor *doctor)
{
	const char *perf = perf_path();
	enum verdict verdict;
	int error;
	char *line = capture_output((char *[]){ (char *)perf, "--version", NULL }, true, &error);

	*strchrnul(line, '\n') = '\0';
	if (error)
		verdict = doctor_finds(doctor, VERDICT_FAILED, "cannot run %s: %s", perf,
				       error > 0 ? strerror(error) : line);
	else
		verdict = doctor_finds(doctor, VERDICT_OK, "%s", line);
	free(line);

	if (equal(perf, getenv("PERF")))
		doctor_advises(doctor, "unset PERF");
	else
		doctor_advises_package(doctor,
				       doctor_sees("/etc/dpkg/origins/ubuntu") ?
					       "linux-tools-$(uname -r)" :
					       "linux-perf",
				       "perf", "perf", "perf");
	return verdict;
}

enum verdict check_probes(struct doctor *doctor)
{
	struct perfgate_stats stats;

	if (!doctor->session)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs a usable module");
	doctor_advises(doctor, FIX_RELOAD);
	if (perfgate_session_get_stats(doctor->session, &stats, sizeof(stats)))
		return doctor_finds(doctor, VERDICT_FAILED, "%s", perfgate_last_error());
	doctor->armed = !(stats.state & PERFGATE_STATE_DISARMED);
	if (doctor->armed)
		return doctor_finds(doctor, VERDICT_OK, "the module's probes are armed");
	if (doctor_read_number("/proc/sys/kernel/ftrace_enabled", 1))
		doctor_advises(doctor, "echo 1 | sudo tee /sys/kernel/debug/kprobes/enabled");
	else
		doctor_advises(doctor, "sudo sysctl kernel.ftrace_enabled=1");
	return doctor_finds(doctor, VERDICT_FAILED,
			    "the kernel's probes are disarmed, so the module sees no prctl");
}
