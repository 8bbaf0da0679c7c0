// SPDX-License-Identifier: MIT
/* The seccomp filter through which perfgate hears a program's prctls without the module. */
#include <errno.h>
#include <linux/filter.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <perfgate.h>

#include "userspace/filter.h"
#include "util/shortage.h"
#include "util/util.h"

#define MOST_INSTRUCTIONS 128
/* SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, of Linux 5.19: no signal cuts a call short once we have it. */
#define WAIT_KILLABLE (1UL << 5)

static bool compile(struct sock_fprog *program)
{
	static const int options[] = { PR_TASK_PERF_EVENTS_ENABLE, PR_TASK_PERF_EVENTS_DISABLE,
				       PERFGATE_PRCTL };
	scmp_filter_ctx filter = allocated(seccomp_init(SCMP_ACT_ALLOW));
	bool on_x86 = seccomp_arch_native() == SCMP_ARCH_X86_64;
	int file = memfd_create("filter", MFD_CLOEXEC);
	int error = file < 0 ? -errno :
			       seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);

	error = error ?: seccomp_arch_add(filter, on_x86 ? SCMP_ARCH_X86 : SCMP_ARCH_ARM);
	error = error ?: on_x86 ? seccomp_arch_add(filter, SCMP_ARCH_X32) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		error = error ?:
				seccomp_rule_add(
					filter, SCMP_ACT_NOTIFY, SCMP_SYS(prctl), 1,
					SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, options[i]));
	error = error ?: seccomp_export_bpf(filter, file);
	if (!error)
		program->len =
			pread(file, program->filter, program->len * sizeof(*program->filter), 0) /
			sizeof(*program->filter);
	seccomp_release(filter);
	close(file);
	errno = -error;
	return !error;
}

/* libseccomp 2.5 cannot ask for all of these. Without SPEC_ALLOW, older kernels slow the program down. */
static int load(const struct sock_fprog *program)
{
	unsigned long flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
	long listener =
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | WAIT_KILLABLE, program);

	if (listener < 0 && errno == EINVAL)
		listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
	return (int)listener;
}

/* With CAP_SYS_ADMIN, the program need not do without setuid. */
int filter_install(void)
{
	struct sock_filter instructions[MOST_INSTRUCTIONS];
	struct sock_fprog program = { MOST_INSTRUCTIONS, instructions };
	int listener = compile(&program) ? load(&program) : -1;

	if (listener < 0 && errno == EACCES && !prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L))
		listener = load(&program);
	return listener;
}

int filter_try(void)
{
	sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
	pid_t child = fork();
	int status = 0, error = errno;

	if (!child)
		_exit(filter_install() < 0 ? errno : 0);
	if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) > 0)
		error = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
	signal(SIGCHLD, inherited);
	return error;
}

const char *filter_advice(int error)
{
	if (error == EBUSY)
		return "Another perfgate, or a sandbox around this process, has the one seccomp listener that it can have. Run outside that, or use the module";
	return shortage_advice(error) ?:
		       "In a container, allow the system call seccomp; gVisor and emulators have no seccomp listeners";
}

bool filter_let_through(int listener, __u64 id)
{
	struct seccomp_notif_resp answer = { .id = id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

	return !ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}
