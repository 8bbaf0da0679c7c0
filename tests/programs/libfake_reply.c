// SPDX-License-Identifier: MIT
/*
 * Preloaded into the command, it alters the module's replies, for what a guest cannot be made to
 * show on demand. The variable FAKE_field sets that field.
 */
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/perfgate.h>

static __u64 faked(const char *variable, __u64 real)
{
	const char *text = getenv(variable);

	return text ? strtoull(text, NULL, 0) : real;
}

#define FAKE(reply, field) ((reply)->field = faked("FAKE_" #field, (reply)->field))

int ioctl(int fd, unsigned long command, ...)
{
	struct perfgate_stats *stats;
	struct perfgate_info *info;
	va_list args;
	void *reply;
	int result;

	va_start(args, command);
	reply = va_arg(args, void *);
	va_end(args);
	result = syscall(SYS_ioctl, fd, command, reply);
	stats = reply;
	info = reply;

	if (!result && command == PERFGATE_IOC_GET_INFO)
		FAKE(info, abi_version);
	if (!result && command == PERFGATE_IOC_GET_STATS) {
		FAKE(stats, missed);
		FAKE(stats, samples_kept);
		FAKE(stats, ungated_bpf);
		FAKE(stats, ungated_group);
		FAKE(stats, filtered_events);
	}
	return result;
}
