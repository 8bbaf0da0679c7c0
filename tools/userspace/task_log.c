// SPDX-License-Identifier: MIT
/* Forks, execs, exits and context switches, from a dummy perf event of our own on each CPU. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "userspace/descriptors.h"
#include "userspace/queue.h"
#include "userspace/task_log.h"
#include "util/util.h"

#define MOST_BYTES (256 << 10)

/* Each ends with a struct stamp. */
union record {
	struct perf_event_header head;
	struct {
		struct perf_event_header head;
		uint32_t pid, maker_pid, tid, maker;
	} task;
	struct {
		struct perf_event_header head;
		uint32_t pid, tid;
		char name[16];
	} comm;
	char bytes[64];
};

struct stamp {
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct buffer {
	int fd;
	struct perf_event_mmap_page *page;
};

static struct buffer *buffers;
static size_t count, mapped, length;

static void unmap(void)
{
	while (mapped)
		munmap(buffers[--mapped].page, length);
}

void task_log_close(void)
{
	unmap();
	while (count)
		close(buffers[--count].fd);
	free(buffers);
	buffers = NULL;
}

static bool map(size_t bytes)
{
	unmap();
	length = bytes + getpagesize();
	for (; mapped < count; mapped++) {
		buffers[mapped].page = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED,
					    buffers[mapped].fd, 0);
		if (buffers[mapped].page == MAP_FAILED)
			return false;
	}
	return true;
}

/* perf record has taken all the memory that a user may lock for nothing, so this counts against ulimit -l. */
void task_log_open(pid_t pid, bool with_switches)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					.inherit = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.comm = 1,
					.task = 1,
					.sample_id_all = 1,
					.use_clockid = 1,
					.context_switch = with_switches,
					.clockid = CLOCK_MONOTONIC };

	task_log_close();
	for (long cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		require(fd >= 0, "follow the program's threads");
		buffers = grown(buffers, count, sizeof(*buffers));
		buffers[count++].fd = fd;
	}
	for (size_t bytes = MOST_BYTES; !map(bytes); bytes /= 2) {
		if (bytes <= (size_t)getpagesize())
			die("cannot lock memory to follow the program's threads: %s. Raise ulimit -l, or leave some with perf record's -m 64",
			    strerror(errno));
	}
}

static void translate(const union record *record)
{
	struct journal_entry entry;
	struct stamp stamp;

	memcpy(&stamp, record->bytes + record->head.size - sizeof(stamp), sizeof(stamp));
	memset(&entry, 0, ENTRY_HEAD);
	entry.time_ns = stamp.time_ns;
	if (record->head.type == PERF_RECORD_SWITCH) {
		entry.kind = !(record->head.misc & PERF_RECORD_MISC_SWITCH_OUT) ? ENTRY_RUNS :
			     record->head.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ?
										  ENTRY_PREEMPTED :
										  ENTRY_BLOCKS;
	} else if (record->head.type == PERF_RECORD_COMM) {
		entry.kind =
			record->head.misc & PERF_RECORD_MISC_COMM_EXEC ? ENTRY_EXEC : ENTRY_RENAME;
		entry.size = strnlen(record->comm.name, sizeof(record->comm.name));
		memcpy(entry.data, record->comm.name, entry.size);
		stamp.tid = record->comm.tid;
	} else if (record->head.type == PERF_RECORD_FORK) {
		entry.kind = ENTRY_FORK;
		entry.size = sizeof(struct birth);
		memcpy(entry.data, &(struct birth){ record->task.pid, record->task.maker },
		       entry.size);
		stamp.tid = record->task.tid;
	} else if (record->head.type == PERF_RECORD_EXIT) {
		entry.kind = ENTRY_EXIT;
	} else {
		return;
	}
	queue_add(&entry, stamp.tid);
}

static bool read_buffer(struct perf_event_mmap_page *page)
{
	uint64_t head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;
	const char *bytes = (char *)page + page->data_offset;
	bool whole = head - tail + sizeof(union record) < page->data_size;
	union record record;

	for (; tail < head; tail += record.head.size) {
		size_t at = tail & (page->data_size - 1);
		size_t before_end = MIN(sizeof(record), page->data_size - at);

		memcpy(&record, bytes + at, before_end);
		memcpy(record.bytes + before_end, bytes, sizeof(record) - before_end);
		whole &= record.head.type != PERF_RECORD_LOST;
		if (record.head.size <= sizeof(record))
			translate(&record);
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	return whole;
}

bool task_log_read(void)
{
	bool whole = true;

	for (size_t i = 0; i < mapped; i++)
		whole &= read_buffer(buffers[i].page);
	return whole;
}
