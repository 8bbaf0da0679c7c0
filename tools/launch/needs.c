// SPDX-License-Identifier: MIT
/* What the backend needs of the machine, for a run and for perfgate doctor. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stddef.h>

#include "perf/ask.h"
#include "launch/needs.h"

struct lack needs_of_events(void)
{
	int error = ask_kernel_for_event(
		(struct perf_event_attr){ .exclude_kernel = 1, .exclude_hv = 1 });

	if (error == EACCES)
		return (struct lack){
			"this user may not open perf events",
			"Allow it: sudo sysctl kernel.perf_event_paranoid=2; or put sudo before perfgate"
		};
	if (error == ENODEV)
		return (struct lack){ "this kernel has no perf events, as under gVisor",
				      "Run it on Linux itself: docker run --runtime=runc" };
	if (error == EPERM || error == ENOSYS)
		return (struct lack){
			"a seccomp policy or the kernel denies the system call perf_event_open",
			"In a container, allow it: --cap-add PERFMON, and for Docker before 23 or Podman before late 2025, --cap-add SYS_ADMIN; or add it to the seccomp profile"
		};
	return (struct lack){ NULL, NULL };
}
