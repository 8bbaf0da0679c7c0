// SPDX-License-Identifier: MIT
/*
 * pictured SCENE: what the page is tested on. Its work is page faults.
 *
 *   five      20 requests of five regions, from two callers
 *   names     300 regions whose C++ names differ only in the middle or at the end
 *   crash     a request, and then SIGSEGV inside two regions
 *   unmarked  faults, and no region
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <perfgate/region.h>

#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static long page_size;

static inline __attribute__((always_inline)) void touch(long pages)
{
	char *memory =
		mmap(NULL, pages * page_size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (long i = 0; i < pages; i++)
		((volatile char *)memory)[i * page_size] = 1; /* the hot line */
	munmap(memory, pages * page_size);
}

static APART void decode(void)
{
	touch(10);
}

static APART void compress(void)
{
	touch(20);
}

static APART void scan(long pages)
{
	touch(pages);
}

static APART void check_once(void)
{
	touch(1);
}

static APART void parse_request(void)
{
	PERFGATE_REGION("parse");
	static int calls;

	if (!calls++)
		check_once();
	decode();
	scan(2);
}

static APART void find_documents(void)
{
	PERFGATE_REGION("search");

	scan(8);
	perfgate_region_push("rank");
	scan(4);
	perfgate_region_pop();
}

static APART void answer(void)
{
	PERFGATE_REGION("request");

	scan(1);
	parse_request();
	find_documents();
	perfgate_region_push("reply");
	compress();
	perfgate_region_pop();
}

static APART void serve(int requests)
{
	while (requests--)
		answer();
}

static APART void retry(void)
{
	answer();
}

static APART void mark_names(void)
{
	static char names[300][128];

	for (int i = 0; i < 300; i++) {
		if (i % 10)
			sprintf(names[i],
				"acme::storage::engine::detail::ColumnReader<std::basic_string<char>, acme::Arena>::read_block_%d",
				i);
		else
			sprintf(names[i],
				"acme::storage::engine::detail::TableScanner<acme::schema::Table%d, std::allocator<acme::Row>>::scan_all_partitions",
				i);
	}
	for (int table = 0; table < 300; table += 10) {
		PERFGATE_REGION(names[table]);

		for (int i = table + 1; i < table + 10; i++) {
			PERFGATE_REGION(names[i]);

			scan(i == 177 ? 50 : 1 + i % 3);
		}
	}
}

static APART void crash(void)
{
	PERFGATE_REGION("shutdown");
	PERFGATE_REGION("flush");

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	signal(SIGSEGV, SIG_DFL);
	raise(SIGSEGV);
}

int main(int argc, char **argv)
{
	const char *scene = argc > 1 ? argv[1] : "five";

	page_size = sysconf(_SC_PAGESIZE);
	/* The code's own pages are faulted in before any region. */
	scan(1);
	if (!strcmp(scene, "five")) {
		serve(15);
		for (int i = 0; i < 5; i++)
			retry();
	} else if (!strcmp(scene, "names")) {
		mark_names();
	} else if (!strcmp(scene, "crash")) {
		serve(1);
		crash();
	}
	return 0;
}
