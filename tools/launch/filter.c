// SPDX-License-Identifier: MIT
/* The seccomp filter through which perfgate hears a program's prctls without the module. */
#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate.h>

#include "launch/launch.h"
#include "launch/filter.h"
#include "util/shortage.h"
#include "util/util.h"

#define API_WITH_LISTENERS 5
#define X32_CALL 0x40000000

/* The first call of each thread and process that glibc starts, and of Go's threads. Neither minds EINTR. */
static int stop_new_tasks(scmp_filter_ctx filter)
{
	return seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(set_robust_list), 0) ?:
		       seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(sigaltstack), 1,
					SCMP_A0(SCMP_CMP_EQ, 0));
}

bool filter_is_prctl(const struct seccomp_data *call)
{
	uint32_t arch = call->arch == SCMP_ARCH_X86_64 && (call->nr & X32_CALL) ? SCMP_ARCH_X32 :
										  call->arch;

	return call->nr == seccomp_syscall_resolve_name_arch(arch, "prctl");
}

int filter_compile(bool hears_new_tasks)
{
	static const int options[] = { PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE,
				       PERFGATE_PRCTL };
	scmp_filter_ctx filter = allocated(seccomp_init(SCMP_ACT_ALLOW));
	bool on_x86 = seccomp_arch_native() == SCMP_ARCH_X86_64;
	int file = memfd_create("filter", MFD_CLOEXEC);
	int error = file < 0 ? -errno :
			       seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);

	/* Whether a listener can be had is for the launcher to find out. */
	error = error ?: seccomp_api_set(API_WITH_LISTENERS);
	error = error ?: seccomp_arch_add(filter, on_x86 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM);
	if (on_x86)
		error = error ?: seccomp_arch_add(filter, SCMP_ARCH_X32);
	for (size_t i = 0; !error && i < ARRAY_SIZE(options); i++)
		error = seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SCMP_SYS(prctl), 1,
					 SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, options[i]));
	if (hears_new_tasks)
		error = error ?: stop_new_tasks(filter);
	error = error ?: seccomp_export_bpf(filter, file);
	seccomp_release(filter);
	if (!error)
		return file;
	close(file);
	return error;
}

int filter_try(void)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	int status = 0, error = errno;

	if (!child) {
		int file = filter_compile(false),
		    listener = file < 0 ? file : launch_install_filter(file);

		_exit(listener < 0 ? -listener : 0);
	}
	if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0)
		error = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
	signal(SIGCHLD, inherited);
	return error;
}

const char *filter_advice(int error)
{
	if (error == EBUSY)
		return "A process can have one listener, and another perfgate, a sandbox or WSL2's mirrored networking has it. Use named regions, which need none, or the module; on WSL2, or else set networkingMode=nat in .wslconfig";
	return shortage_advice(error) ?:
		       "Use named regions, which need none; or in a container, allow the system call seccomp";
}

bool filter_let_through(int listener, __u64 id)
{
	struct seccomp_notif_resp answer = { .id = id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	return !ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
