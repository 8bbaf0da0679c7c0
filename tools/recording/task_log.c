// SPDX-License-Identifier: MIT
/*
 * What happens to a program's tasks, in the order of time. Forks, execs and exits come from a dummy perf
 * event of our own on each CPU. Context switches come from another, so that they cannot crowd those out.
 * For waits, what the scheduler does on each CPU is sorted in among them.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "launch/descriptors.h"
#include "recording/clock.h"
#include "recording/memory.h"
#include "recording/task_log.h"
#include "recording/wakers.h"
#include "util/containers.h"

#define MOST_BYTES (512 << 10)
#define MOST_THREADS (ARENA_BYTES / ARENA_PAGE)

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
	char bytes[160];
};

struct stamp {
	uint32_t pid, tid;
	uint64_t time_ns;
};

struct buffer {
	int fd;
	bool has_switches;
	int cpu; /* if it has the records of a whole CPU; otherwise -1 */
	struct perf_event_mmap_page *page;
	uint64_t latest_ns;
};

static struct buffer *buffers;
static size_t length;
static struct task_event *queue;
static uint32_t arrivals;
static uint64_t released_ns;

static void unmap(void)
{
	for_each(buffer, buffers) {
		if (buffer->page)
			munmap(buffer->page, length);
		buffer->page = NULL;
	}
}

void task_log_close(void)
{
	unmap();
	for_each(buffer, buffers)
		close(buffer->fd);
	cpu_log_close();
	arrfree(buffers);
	arrfree(queue);
}

static bool map(size_t bytes)
{
	unmap();
	length = bytes + getpagesize();
	for_each(buffer, buffers) {
		void *page = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->fd, 0);

		if (page == MAP_FAILED)
			return false;
		buffer->page = page;
	}
	return true;
}

static void open_on_each_cpu(pid_t pid, bool switches, bool promptly)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					.inherit = 1,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.comm = !switches,
					.task = !switches,
					.watermark = promptly,
					.sample_id_all = 1,
					.use_clockid = 1,
					.context_switch = switches,
					.wakeup_watermark = promptly,
					.clockid = CLOCK_MONOTONIC };

	for (long cpu = 0, cpus = sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		int fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, -1,
				      PERF_FLAG_FD_CLOEXEC);

		require(fd >= 0, "follow the program's threads");
		arrput(buffers, ((struct buffer){ fd, switches, .cpu = -1 }));
	}
}

static void open_cpu_logs(void)
{
	for (int cpu = 0, cpus = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < cpus; cpu++) {
		int fd = cpu_log_open(cpu);

		if (fd >= 0)
			arrput(buffers, ((struct buffer){ fd, true, .cpu = cpu }));
	}
}

/* perf record has taken all the memory that a user may lock for nothing, so this counts against ulimit -l. */
void task_log_open(pid_t pid, int poller, bool promptly)
{
	task_log_close();
	open_on_each_cpu(pid, false, promptly);
	open_on_each_cpu(pid, true, false);
	if (rules.finds_wakers)
		open_cpu_logs();
	for (size_t bytes = MOST_BYTES; !map(bytes); bytes /= 2) {
		if (bytes <= (size_t)getpagesize())
			die("cannot lock memory to follow the program's threads: %s. Raise ulimit -l, or leave some with perf record's -m 64",
			    strerror(errno));
	}
	cpu_log_start();
	for_each(buffer, buffers)
		epoll_ctl(poller, EPOLL_CTL_ADD, buffer->fd,
			  &(struct epoll_event){ EPOLLIN | EPOLLET, { .fd = buffer->fd } });
}

/* One that comes too late for its time was still being written then. */
static void enqueue(struct task_event event)
{
	event.time_ns = MAX(event.time_ns, released_ns);
	event.order = arrivals++;
	arrput(queue, event);
}

static void translate(const union record *record)
{
	uint16_t misc = record->head.misc;
	struct task_event event;
	struct stamp stamp;

	memcpy(&stamp, record->bytes + record->head.size - sizeof(stamp), sizeof(stamp));
	event = (struct task_event){ clock_from_monotonic(stamp.time_ns), .tid = stamp.tid };
	if (record->head.type == PERF_RECORD_SWITCH) {
		event.kind = !(misc & PERF_RECORD_MISC_SWITCH_OUT)	? TASK_RUNS :
			     misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? TASK_IS_PREEMPTED :
									  TASK_BLOCKS;
	} else if (record->head.type == PERF_RECORD_COMM) {
		event.kind = misc & PERF_RECORD_MISC_COMM_EXEC ? TASK_EXECS : TASK_RENAMES;
		event.tid = record->comm.tid;
		strncpy(event.comm, record->comm.name, sizeof(event.comm));
	} else if (record->head.type == PERF_RECORD_FORK) {
		event.kind = TASK_FORKS;
		event.tid = record->task.tid;
		event.pid = record->task.pid;
		event.maker = record->task.maker;
	} else if (record->head.type == PERF_RECORD_EXIT) {
		event.kind = TASK_EXITS;
	} else {
		return;
	}
	enqueue(event);
}

/* What was lost came after the latest record of that CPU. */
static void translate_for_cpu(const union record *record, struct buffer *buffer)
{
	struct task_event event = { buffer->latest_ns, .is_of_cpu = true,
				    .of_cpu = { CPU_LOSES_RECORDS, .cpu = buffer->cpu } };
	uint64_t time_ns;

	if (record->head.type == PERF_RECORD_SAMPLE &&
	    cpu_log_translate(buffer->cpu, record->bytes + sizeof(record->head),
			      record->head.size - sizeof(record->head), &event.of_cpu, &time_ns))
		event.time_ns = buffer->latest_ns = clock_from_monotonic(time_ns);
	else if (record->head.type != PERF_RECORD_LOST)
		return;
	enqueue(event);
}

static bool read_buffer(struct buffer *buffer)
{
	struct perf_event_mmap_page *page = buffer->page;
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
		if (record.head.size <= sizeof(record) && buffer->cpu >= 0)
			translate_for_cpu(&record, buffer);
		else if (record.head.size <= sizeof(record))
			translate(&record);
	}
	__atomic_store_n(&page->data_tail, tail, __ATOMIC_RELEASE);
	return whole;
}

static void read_new_threads(arena_ref next)
{
	for (size_t left = MOST_THREADS; next && left--;) {
		struct thread *thread = arena_at(arena, next);

		enqueue((struct task_event){ thread->made_ns, .kind = TASK_MARKS,
					     .tid = thread->tid, .thread = thread });
		/* A list that the program has bent into a ring ends after one round. */
		next = __atomic_exchange_n(&thread->next_new, 0, __ATOMIC_RELAXED);
	}
}

static int compare_events(const void *a, const void *b)
{
	const struct task_event *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return (int32_t)(left->order - right->order);
}

/* What is read after the clock has all that came before, and a thread's birth before its first marker. */
uint64_t task_log_read(void (*take)(const struct task_event *event), struct task_losses *losses)
{
	uint64_t now_ns = clock_advance();
	arena_ref threads = __atomic_exchange_n(&arena->new_threads, 0, __ATOMIC_SEQ_CST);
	ptrdiff_t due = 0;

	for_each(buffer, buffers)
		*(buffer->has_switches ? &losses->switches : &losses->tasks) |=
			!read_buffer(buffer);
	read_new_threads(threads);
	if (queue)
		qsort(queue, arrlenu(queue), sizeof(*queue), compare_events);
	for (; due < arrlen(queue) && queue[due].time_ns <= now_ns; due++) {
		if (queue[due].is_of_cpu)
			wakers_take(&queue[due].of_cpu, queue[due].time_ns);
		else
			take(&queue[due]);
	}
	if (due)
		arrdeln(queue, 0, due);
	return released_ns = MAX(released_ns, now_ns);
}
