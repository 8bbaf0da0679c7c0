// SPDX-License-Identifier: MIT
/* The program of the trial that measures what boundaries cost: regions with nothing in them. */
#include <link.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <perfgate.h>
#include <perfgate/region.h>

#include "run/empty_regions.h"
#include "util/capture.h"
#include "util/util.h"

#define ROUNDS 200

static __attribute__((noinline)) void marked(void)
{
	PERFGATE_REGION(EMPTY_MARKER);
}

/* It begins by saving a register, as most functions do, which the kernel need not step over. */
__attribute__((visibility("hidden"))) void probed(void), probed_return(void);
#ifdef __aarch64__
__asm__(".pushsection .text; .balign 4; probed: stp x29, x30, [sp, -16]!; ldp x29, x30, [sp], 16; probed_return: ret; .popsection");
#else
__asm__(".pushsection .text; probed: push %rbp; pop %rbp; probed_return: ret; .popsection");
#endif

static void go_through(void (*empty)(void), const char *around)
{
	for (int round = 0; round < ROUNDS; round++) {
		empty();
		perfgate_region_push(around);
		for (int i = 0; i < EMPTY_INSIDE; i++)
			empty();
		perfgate_region_pop();
	}
}

/* Turns an address into an offset in the program's file, which comes first. */
static int find_offset(struct dl_phdr_info *file, size_t size, void *offset)
{
	uintptr_t address = *(__u64 *)offset - file->dlpi_addr;

	(void)size;
	for (int i = 0; i < file->dlpi_phnum; i++) {
		__auto_type part = &file->dlpi_phdr[i];

		if (part->p_type == PT_LOAD && address - part->p_vaddr < part->p_filesz)
			*(__u64 *)offset = address - part->p_vaddr + part->p_offset;
	}
	return 1;
}

static int open_probe(void (*place)(void))
{
	char *type = capture_file("/sys/bus/event_source/devices/uprobe/type", NULL);
	struct perf_event_attr attr = {
		.type = type ? strtoul(type, NULL, 10) : PERF_TYPE_MAX,
		.size = sizeof(attr),
		.sample_period = 1,
		.uprobe_path = (uintptr_t) "/proc/self/exe",
		.probe_offset = (uintptr_t)place,
	};

	free(type);
	dl_iterate_phdr(find_offset, &attr.probe_offset);
	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool add_probes(int session)
{
	struct perfgate_event leave = { sizeof(leave), 0, open_probe(probed_return),
					PERFGATE_ROLE_EXIT };
	struct perfgate_name enter = { sizeof(enter), open_probe(probed), EMPTY_FUNCTION };

	return !ioctl(session, PERFGATE_IOC_ADD_EVENT, &leave) &&
	       !ioctl(session, PERFGATE_IOC_ADD_FUNCTION, &enter);
}

int empty_regions_run(const char *session_fd)
{
	unsetenv("PERFGATE_MARKERS");
	go_through(marked, AROUND_MARKERS);
	if (!session_fd)
		return 0;
	if (!add_probes((int)strtol(session_fd, NULL, 10)))
		return EXIT_TROUBLE;
	go_through(probed, AROUND_FUNCTIONS);
	return 0;
}
