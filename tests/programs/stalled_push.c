// SPDX-License-Identifier: MIT
/*
 * Stalls in the middle of a push, after the marker has seen that nobody listens: the name's page is
 * missing. Prints a line then, and goes on at the end of its input. Makes 20 marks in the region, and
 * 300 after it.
 */
#include <err.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <perfgate/region.h>

#define PAGE 4096
/* A name near either end of its page takes the slow way, which looks again after its stores. */
#define MIDDLE (PAGE / 2)
/* Longer than the module's longest wait for a second look. */
#define PAUSE_US 50000

static char text[PAGE] __attribute__((aligned(PAGE)));
static char *page;
static int faults;

static void *supply_name(void *unused)
{
	struct uffdio_copy copy = { .dst = (uintptr_t)page, .src = (uintptr_t)text, .len = PAGE };
	struct uffd_msg fault;

	if (read(faults, &fault, sizeof(fault)) != sizeof(fault))
		err(1, "read");
	puts("stalled");
	fflush(stdout);
	while (getchar() != EOF)
		;
	if (ioctl(faults, UFFDIO_COPY, &copy))
		err(1, "UFFDIO_COPY");
	return unused;
}

static void mark(int count)
{
	while (count--)
		syscall(SYS_getppid);
}

int main(void)
{
	struct uffdio_register range = { .range.len = PAGE, .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	pthread_t supplier;

	strcpy(text + MIDDLE, "late");
	page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	range.range.start = (uintptr_t)page;
	faults = (int)syscall(SYS_userfaultfd, 0);
	if (ioctl(faults, UFFDIO_API, &api) || ioctl(faults, UFFDIO_REGISTER, &range))
		err(1, "userfaultfd");
	if (pthread_create(&supplier, NULL, supply_name, NULL))
		errx(1, "cannot make a thread");
	perfgate_region_push("first");
	perfgate_region_pop();

	perfgate_region_push(page + MIDDLE);
	usleep(PAUSE_US);
	mark(20);
	perfgate_region_pop();
	mark(300);
	return 0;
}
