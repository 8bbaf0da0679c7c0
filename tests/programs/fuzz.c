// SPDX-License-Identifier: MIT
/*
 * fuzz SEED OPERATIONS PMU TRACEPOINT...: three threads use the module's ioctls at random, well and
 * badly, on shared sessions and on events that watch the program callers. It fails on an errno that
 * the ABI does not allow, and prints how many events were added, how many were refused, and how many
 * probes of pairs were added, which takes an odd seed. The last three tracepoints are uprobes in callers.
 * If UNCORE holds the type of the stand-in for an uncore PMU, it opens hardware events too.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <linux/perfgate.h>

#include "tids.h"

#define THREADS 3
#define SESSIONS 4
#define EVENTS 24
#define FIRST_SESSION 100
#define FIRST_EVENT (FIRST_SESSION + SESSIONS)
#define UNCORE_EVENTS 2
#define FIRST_UNCORE (FIRST_EVENT + EVENTS)
#define STANDIN_MARKS 0x10
#define UPROBES 3

static pid_t *tids;
static int pmu, uncore, nr_tracepoints;
static char **tracepoints;
static atomic_long operations, added, refused, probes;
/* Once this process has asked for adoption, no event that it opens can become a trigger. */
static atomic_long before_adoption;
static __thread unsigned int seed;

static unsigned int below(unsigned int bound)
{
	return (rand_r(&seed) >> 4) % bound;
}

static int any_session(void)
{
	return FIRST_SESSION + below(SESSIONS);
}

static int any_event(void)
{
	return FIRST_EVENT + below(EVENTS + (uncore ? UNCORE_EVENTS : 0));
}

/* Closes what was there, perhaps while another thread is using it. */
static void install(int fd, int slot)
{
	if (fd >= 0) {
		dup2(fd, slot);
		close(fd);
	}
}

/* Periods are short, so that NMIs land inside the module's own work. */
static void choose_hardware(struct perf_event_attr *attr)
{
	bool marks = below(2);

	attr->type = marks ? PERF_TYPE_RAW : PERF_TYPE_HARDWARE;
	attr->config = marks ? STANDIN_MARKS : PERF_COUNT_HW_CPU_CYCLES;
	if (!below(4))
		return;
	attr->freq = !marks && !below(4);
	attr->sample_period = marks ? 1 + below(3) : attr->freq ? 1000 : 500000;
	attr->precise_ip = below(3);
}

/* Never in a group, since it is on a CPU that comes and goes. */
static int open_uncore_event(void)
{
	struct perf_event_attr attr = { .type = uncore, .size = sizeof(attr), .config = 1 };
	int slot = FIRST_UNCORE + below(UNCORE_EVENTS);

	attr.disabled = below(2);
	install(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0), slot);
	return slot;
}

static void choose_kind(struct perf_event_attr *attr)
{
	static const unsigned int software[] = { PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_TASK_CLOCK,
						 PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_DUMMY,
						 PERF_COUNT_SW_CONTEXT_SWITCHES };
	unsigned int kind = below(400);

	if (uncore && !below(3)) {
		choose_hardware(attr);
		return;
	}
	if (kind < 180) {
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = atoi(tracepoints[below(nr_tracepoints)]);
		attr->sample_period = below(3) > 0;
		return;
	}
	/* Arming the probes of lock-acquire takes as long as a thousand other operations. */
	attr->type = kind < 340 ? PERF_TYPE_SOFTWARE : pmu;
	attr->config = kind < 340 ? software[below(5)] :
		       kind < 399 ? PERFGATE_PMU_SCALE + below(8) :
				    PERFGATE_PMU_LOCK_ACQUIRE;
	attr->sample_period = below(2) * 20000000;
}

static int open_event(void)
{
	static __thread struct perf_event_attr attr;
	static __thread int leader, pid, cpu;
	int group = below(4) ? -1 : leader, slot = FIRST_EVENT + below(EVENTS);

	/* The kernel's own groups do not survive hotplug (docs/limits.md), which spares CPU 0. */
	if (pid < 0 && cpu > 0)
		group = -1;
	/* Siblings and sinks need the target of the event before them. */
	if (group < 0 && below(3)) {
		pid = below(8) ? tids[below(NR_TIDS)] : -1;
		cpu = pid < 0 || !below(4) ? (int)below(4) : -1;
		attr.inherit = below(4) > 0;
	}
	attr = (struct perf_event_attr){ .size = sizeof(attr),
					 .inherit = attr.inherit,
					 .disabled = below(2),
					 .enable_on_exec = !below(4),
					 .mmap = !below(8),
					 .sample_type = below(2) * (PERF_SAMPLE_CALLCHAIN |
								    PERF_SAMPLE_PERIOD) };
	attr.sample_type |= below(2) * PERF_SAMPLE_RAW;
	choose_kind(&attr);
	install(syscall(SYS_perf_event_open, &attr, pid, cpu, group, 0), slot);
	if (group < 0)
		leader = slot;
	return slot;
}

static void check(int result, int command)
{
	static const int allowed[] = { ENOTTY, EFAULT, EINVAL, E2BIG,	   EBADF,  EBADFD, EEXIST,
				       EBUSY,  ELOOP,  ENXIO,  EOPNOTSUPP, EDQUOT, ENOENT, ENOSPC };

	if (command == PERFGATE_IOC_ADD_EVENT)
		*(result ? &refused : &added) += 1;
	probes += command == PERFGATE_IOC_ADD_PROBE && !result;
	for (size_t i = 0; result && i < sizeof(allowed) / sizeof(*allowed); i++)
		result = errno != allowed[i];
	if (result)
		err(1, "ioctl %#x", command);
}

static void request(int session, int command, __u32 a, __u32 b, __u32 c)
{
	__u32 words[1024] = { 16, a, b, c };

	if (command == PERFGATE_IOC_GET_INFO || command >= (int)PERFGATE_IOC_GET_STATS)
		words[0] = sizeof(words);
	if (command == PERFGATE_IOC_SET_SAMPLING || command == PERFGATE_IOC_SET_TALLIES)
		words[0] = 16;
	if (command == PERFGATE_IOC_SELECT_REGION || command == PERFGATE_IOC_ADD_FUNCTION) {
		words[0] = sizeof(struct perfgate_name);
		if (!below(8))
			memset(words + 2, 'a' + below(26), PERFGATE_MAX_NAME + below(2));
	}
	if (command == PERFGATE_IOC_ADD_PROBE) {
		words[0] = sizeof(struct perfgate_probe);
		words[3] = 0;
		memset(words + 4, c, below(8) ? 1 : PERFGATE_MAX_NAME + below(2));
		if (b == PERFGATE_ROLE_BEGIN && below(4))
			((struct perfgate_probe *)words)->note_offset =
				below(4) ? 8 : below(24) - 4;
	}
	if (!below(16))
		words[below(6)] = below(2) ? below(5000) : 1U << below(32);
	check(ioctl(session, command, below(64) ? (void *)words : (void *)-(long)below(9)),
	      command);
}

static void renew_session(void)
{
	int session = any_session();

	install(open(PERFGATE_DEVICE, O_RDWR), session);
	for (int left = below(3) ? 0 : below(8) ? 2 : 40; left; left--)
		request(session, PERFGATE_IOC_SELECT_REGION, 0, 'a' + below(4), 0);
	if (below(3))
		request(session, PERFGATE_IOC_CONFIGURE, !below(8) + 2 * below(2) * below(32),
			below(4), below(2));
	else
		request(session, PERFGATE_IOC_CONFIGURE,
			PERFGATE_CONFIG_STRICT_PATHS + 2 * below(2) * below(16),
			PERFGATE_SCOPE_TEAM, below(2));
	request(session, PERFGATE_IOC_SET_SAMPLING, below(8), below(2) * below(16), 0);
	if (below(3))
		request(session, PERFGATE_IOC_SET_TALLIES, below(16), below(2) ? 64 : below(3), 0);
}

static void read_rows(void)
{
	__u32 histogram[PERFGATE_BUCKETS];
	struct perfgate_row row = { .size = sizeof(row), .histogram = (unsigned long)histogram };
	struct perfgate_open_calls calls = { .size = sizeof(calls),
					     .cursor = below(4) ? 0 : -below(3),
					     .age_ns = below(2) << 20 };
	int session = any_session(), result = 0;

	for (int left = 100; left && !result; left--)
		result = ioctl(session, PERFGATE_IOC_NEXT_ROW, &row);
	check(result, PERFGATE_IOC_NEXT_ROW);
	for (int left = 100; left--;) {
		result = ioctl(session, PERFGATE_IOC_NEXT_OPEN_CALLS, &calls);
		left = result ? 0 : left;
	}
	check(result, PERFGATE_IOC_NEXT_OPEN_CALLS);
}

/* Samples with labels, and the helpers that write calls, waits and wakeups, on one task. */
static void record_waits(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.inherit = 1,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_RAW | PERF_SAMPLE_CALLCHAIN };
	int session = any_session(), pid = tids[below(NR_TIDS)], cpu = below(2);

	for (int config = PERFGATE_PMU_CALLS - 1; config <= PERFGATE_PMU_WAKEUPS; config++) {
		int slot = FIRST_EVENT + below(EVENTS);

		attr.type = config < PERFGATE_PMU_CALLS ? PERF_TYPE_TRACEPOINT : pmu;
		attr.config = config < PERFGATE_PMU_CALLS ? atoi(tracepoints[0]) : config;
		attr.exclude_kernel = below(2);
		install(syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0), slot);
		request(session, PERFGATE_IOC_ADD_EVENT, 0, slot, 0);
	}
}

/*
 * Pairs, functions and jumps on one task, which then gets time to hit them. Few names are used, so that
 * ends meet beginnings. The first event is weak, so that the session watches the task.
 */
static void add_uprobes(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.inherit = 1,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_RAW };
	int session = any_session(), pid = below(4) ? tids[PROBED_TID] : -1;

	for (int i = 0; i < 7; i++) {
		int role =
			below(2) ? PERFGATE_ROLE_BEGIN + below(2) : PERFGATE_ROLE_ENTER + below(7);
		int slot = FIRST_EVENT + below(EVENTS), name = 'a' + below(3);

		attr.config = atoi(tracepoints[i ? nr_tracepoints - 1 - below(UPROBES) : 0]);
		install(syscall(SYS_perf_event_open, &attr, pid, pid < 0 ? 0 : -1, -1, 0), slot);
		if (i && role >= PERFGATE_ROLE_BEGIN && role != PERFGATE_ROLE_EXIT)
			request(session, PERFGATE_IOC_ADD_PROBE, slot, role, name);
		else if (i && role == PERFGATE_ROLE_ENTER)
			request(session, PERFGATE_IOC_ADD_FUNCTION, slot, name, 0);
		else
			request(session, PERFGATE_IOC_ADD_EVENT, 0, slot, i ? role : 0);
	}
	usleep(5000);
}

static void add(int event)
{
	if (below(10))
		request(any_session(), PERFGATE_IOC_ADD_EVENT, 0, event, below(4) ? 0 : below(8));
	else if (below(2))
		request(any_session(), PERFGATE_IOC_ADD_PROBE, event, below(9), below(256));
	else
		request(any_session(), PERFGATE_IOC_ADD_FUNCTION, event, 'a' + below(400), 0);
}

static void map_for_a_moment(void)
{
	void *ring = mmap(NULL, 2 * 4096, PROT_READ | PROT_WRITE, MAP_SHARED, any_event(), 0);

	usleep(500);
	if (ring != MAP_FAILED)
		munmap(ring, 2 * 4096);
}

/* Its death races with the other threads' requests for adoption. */
static void lose_child(void)
{
	pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0, 0, 0, 0);

	if (!child)
		kill(getpid(), SIGKILL);
	if (child > 0)
		waitpid(child, NULL, 0);
}

static void operate(void)
{
	static const int commands[] = { PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE,
					PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_REFRESH };
	unsigned int choice = below(200);

	if (before_adoption-- > 0 && (choice == 21 || choice == 25))
		add_uprobes();
	else if (choice < 2)
		renew_session();
	else if (choice < 18)
		add(uncore && !below(16) ? open_uncore_event() : open_event());
	else if (choice < 20)
		install(below(2) ? eventfd(0, 0) : open("/dev/null", O_PATH), any_event());
	else if (choice < 21)
		map_for_a_moment();
	else if (choice < 22)
		request(any_session(), PERFGATE_IOC_ADOPT, below(2), 0, 0);
	else if (choice < 24)
		read_rows();
	else if (choice < 25)
		record_waits();
	else if (choice < 26)
		lose_child();
	else if (choice < 60)
		add(below(8) ? any_event() : (int)below(FIRST_EVENT));
	else if (choice < 80)
		request(any_session(), PERFGATE_IOC_REMOVE_EVENT, 0, any_event(), 0);
	else if (choice < 120)
		ioctl(any_event(), commands[below(4)], below(2));
	else if (choice < 135)
		prctl(below(2) ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
	else
		request(any_session(), PERFGATE_IOC_GET_INFO + (below(16) + 5) % 17, 0, below(4),
			0);
}

static void *run(void *own_seed)
{
	seed = (long)own_seed;
	renew_session();
	while (operations-- > 0)
		operate();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t threads[THREADS];

	if (argc < 5 + UPROBES)
		errx(2, "usage: fuzz SEED OPERATIONS PMU TRACEPOINT...");
	operations = atol(argv[2]);
	before_adoption = atol(argv[1]) % 2 * 4000;
	pmu = atoi(argv[3]);
	uncore = atoi(getenv("UNCORE") ?: "0");
	tracepoints = argv + 4;
	nr_tracepoints = argc - 4;
	tids = map_tids();
	for (long i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, run, (void *)(atol(argv[1]) * THREADS + i));
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%ld %ld %ld\n", added, refused, probes);
	return 0;
}
