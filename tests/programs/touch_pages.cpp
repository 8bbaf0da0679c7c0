// SPDX-License-Identifier: MIT
/* Takes 500 page faults, then 1,000 under the C++ scope guard, then 700. */
#include <sys/mman.h>
#include <unistd.h>

#include <perfgate/region.h>

static __attribute__((noinline)) void touch(long pages)
{
	long size = sysconf(_SC_PAGESIZE);
	void *memory = mmap(nullptr, pages * size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, pages * size, MADV_NOHUGEPAGE);
	for (long page = 0; page < pages; page++)
		static_cast<volatile char *>(memory)[page * size] = 1;
}

int main()
{
	touch(500);
	{
		perfgate_region region;

		touch(1000);
	}
	touch(700);
}
