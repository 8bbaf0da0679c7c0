// SPDX-License-Identifier: MIT
/* refuse CALL COMMAND...: runs it with that system call refused, as a container's policy might. */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned int number_of(const char *call)
{
	if (!strcmp(call, "perf_event_open"))
		return SYS_perf_event_open;
	if (!strcmp(call, "seccomp"))
		return SYS_seccomp;
	if (!strcmp(call, "pidfd_getfd"))
		return SYS_pidfd_getfd;
	if (!strcmp(call, "process_vm_writev"))
		return SYS_process_vm_writev;
	errx(2, "usage: refuse CALL COMMAND...");
}

int main(int argc, char **argv)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(argc > 2 ? argv[1] : ""), 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog policy = { sizeof(rules) / sizeof(*rules), rules };

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &policy, 0, 0))
		err(1, "seccomp");
	execvp(argv[2], argv + 2);
	err(127, "%s", argv[2]);
}
