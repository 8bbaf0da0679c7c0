// SPDX-License-Identifier: MIT
/*
 * One measurement of perfgate doctor --hardware. A child runs a loop in a region, and a copy of it
 * before and after. The loop's instructions are known; its cycles come from an ungated counter.
 */
#include <errno.h>
#include <sched.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "doctor/loop.h"
#include "doctor/trial.h"

#define ROUNDS 200000000ULL
#define ROUNDS_OUTSIDE (ROUNDS / 4) /* before the region, and again after it */
#define INSTRUCTIONS_A_ROUND 2

#define SAMPLES_WANTED 200
#define LOWEST_FREQUENCY 100ULL
#define BUFFER_SIZE (256 * 1024UL)
#define MOST_PRECISE 3
#define PMU_TYPE_SHIFT 32 /* PERF_PMU_TYPE_SHIFT, which older headers lack */

/* In percent. A gate that misses a call is wrong by 25 at least. */
#define COUNTED_TOLERANCE 1
#define SAMPLED_TOLERANCE 10

#ifdef __aarch64__
#define SPIN "1: subs %0, %0, 1; b.ne 1b"
#else
#define SPIN "1: dec %0; jnz 1b"
#endif

/* Each loop has a section to itself, whose bounds the linker provides. */
#define IN_SECTION(name) __attribute__((noinline, section(name)))

static __always_inline void spin(unsigned long rounds)
{
	__asm__ volatile(SPIN : "+r"(rounds) : : "cc");
}

static IN_SECTION("loop_inside") void step_inside(void)
{
	spin(ROUNDS);
}

static IN_SECTION("loop_outside") void step_outside(void)
{
	spin(ROUNDS_OUTSIDE);
}

struct reading {
	uint64_t count;
	uint64_t enabled_ns;
	uint64_t running_ns;
};

struct sample {
	struct perf_event_header header;
	uint64_t ip;
	uint64_t period;
};

static struct perf_event_attr counter_attr(const struct measurement *m)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_HARDWARE,
		.config = m->method->event,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

/* These fields, and no wakeup_events, leave Intel's driver free to use large PEBS. */
static struct perf_event_attr sampler_attr(const struct measurement *m)
{
	unsigned long long limit =
		doctor_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 1000);
	unsigned long long wanted = SAMPLES_WANTED * 1000000000ULL / m->loop_ns;
	unsigned long long frequency = MAX(MIN(MAX(wanted, LOWEST_FREQUENCY), limit / 2), 1);
	struct perf_event_attr attr = counter_attr(m);
	double samples = (double)frequency * (double)m->loop_ns / 1e9;

	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD;
	attr.freq = m->method->frequency;
	if (attr.freq)
		attr.sample_freq = frequency;
	else
		attr.sample_period = (uint64_t)((double)m->loop_cycles / samples) + 1;
	return attr;
}

/* Where a kernel does not take the PMU in the config, the CPU decides. */
static int open_on_pmu(struct trial *trial, struct perf_event_attr attr)
{
	const struct measurement *m = trial->data;
	struct perf_event_attr named = attr;
	int event;

	named.config |= (uint64_t)m->pmu->type << PMU_TYPE_SHIFT;
	event = *m->pmu->cpus ? open_event(named, trial->child, m->cpu) : -1;
	return event >= 0 ? event : open_event(attr, trial->child, m->cpu);
}

/* The highest precision that opens, like perf's default event. AMD's IBS may refuse exclusions. */
static int open_precise(struct trial *trial, struct perf_event_attr *attr)
{
	int error = 0;

	for (int exclude = 1; exclude >= 0; exclude--) {
		for (int level = MOST_PRECISE; level; level--) {
			int event;

			attr->exclude_kernel = exclude;
			attr->exclude_hv = exclude;
			attr->precise_ip = level;
			event = open_on_pmu(trial, *attr);
			if (event >= 0)
				return event;
			if (exclude)
				error = errno;
		}
	}
	errno = error;
	return -1;
}

static int opened(struct trial *trial, int event)
{
	if (event < 0)
		trial_ends(trial, VERDICT_SKIPPED, "the kernel does not offer it to this user: %s",
			   strerror(errno));
	return event;
}

static void name_event(struct measurement *m, const struct perf_event_attr *attr)
{
	snprintf(m->event, sizeof(m->event), "%s:%s%.*s",
		 m->method->event == PERF_COUNT_HW_INSTRUCTIONS ? "instructions" : "cycles",
		 attr->exclude_kernel ? "u" : "", (int)attr->precise_ip, "ppp");
}

static int open_gated(struct trial *trial)
{
	struct measurement *m = trial->data;
	struct perf_event_attr attr = m->method->sampled ? sampler_attr(m) : counter_attr(m);
	int event = opened(trial, m->method->precise ? open_precise(trial, &attr) :
						       open_on_pmu(trial, attr));

	name_event(m, &attr);
	return trial_add(trial, event);
}

static struct reading take_reading(struct trial *trial, int event)
{
	struct reading reading;

	if (read(event, &reading, sizeof(reading)) != sizeof(reading))
		trial_ends(trial, VERDICT_FAILED, "cannot read the counter");
	if (reading.running_ns < reading.enabled_ns - reading.enabled_ns / 1000)
		trial_ends(trial, VERDICT_WARNING, "other profilers hold the counters");
	return reading;
}

static void run_loops(struct trial *trial, int ungated)
{
	struct measurement *m = trial->data;
	struct reading before, after;

	trial_ask(trial, step_outside);
	trial_ask(trial, step_open);
	before = take_reading(trial, ungated);
	trial_ask(trial, step_inside);
	after = take_reading(trial, ungated);
	trial_ask(trial, step_close);
	trial_ask(trial, step_outside);

	m->ungated = after.count - before.count;
	if (!m->method->sampled && m->method->event == PERF_COUNT_HW_CPU_CYCLES) {
		m->loop_cycles = m->ungated;
		m->loop_ns = after.running_ns - before.running_ns;
	}
}

/* The buffer never wraps, as nothing is taken from it. Returns whether the kernel held any back. */
static bool tally(struct measurement *m, const struct perf_event_mmap_page *page)
{
	const char *next = (const char *)page + page->data_offset;
	const char *end = next + __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE);
	bool held_back = next + BUFFER_SIZE - end <= (long)sizeof(struct sample);

	while (next < end) {
		const struct sample *sample = (const struct sample *)next;

		next += sample->header.size;
		/* A frequency starts from a period of 1, so throttling at first means nothing. */
		if (sample->header.type == PERF_RECORD_THROTTLE && m->samples_inside)
			held_back = true;
		if (sample->header.type != PERF_RECORD_SAMPLE)
			continue;
		if (sample->ip >= (uintptr_t)inside_start && sample->ip < (uintptr_t)inside_end) {
			m->samples_inside++;
			m->got += sample->period;
		}
		m->samples_outside += sample->ip >= (uintptr_t)outside_start &&
				      sample->ip < (uintptr_t)outside_end;
	}
	return held_back;
}

static bool is_near(unsigned long long got, unsigned long long expected, unsigned int percent)
{
	return MAX(got, expected) - MIN(got, expected) <= expected * percent / 100;
}

/* What is wrong without the gate too is the machine's doing, and only a warning. */
static void judge(struct trial *trial, const struct perfgate_stats *stats, bool held_back)
{
	const struct measurement *m = trial->data;
	unsigned int tolerance = m->method->sampled ? SAMPLED_TOLERANCE : COUNTED_TOLERANCE;

	if (m->samples_outside)
		trial_ends(trial, VERDICT_FAILED, "samples from outside the region were kept");
	if (!m->ungated)
		trial_ends(trial, VERDICT_WARNING,
			   "the counter stands still, even without perfgate");
	if (is_near(m->got, m->expected, tolerance))
		return;
	if (is_near(m->got, m->ungated, tolerance))
		trial_ends(trial, VERDICT_WARNING, "the counter is as wrong without perfgate: %llu",
			   m->ungated);
	if (held_back && m->got < m->expected)
		trial_ends(trial, VERDICT_WARNING, "the kernel throttled or lost samples");
	if (stats->filtered_events && !stats->samples_kept && !stats->samples_dropped && !m->got)
		trial_ends(trial, VERDICT_WARNING, "the counter raises no interrupts");
	trial_ends(trial, VERDICT_FAILED, "more than %u%% from what was expected", tolerance);
}

static void try_loop(struct trial *trial)
{
	struct measurement *m = trial->data;
	struct perf_event_mmap_page *page = NULL;
	struct perfgate_stats stats;
	unsigned long long before;
	bool held_back = false;
	int gated, ungated;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(m->cpu, &cpus);
	if (sched_setaffinity(trial->child, sizeof(cpus), &cpus))
		trial_ends(trial, VERDICT_SKIPPED, "cannot run on CPU %d: %s", m->cpu,
			   strerror(errno));
	/* It has moved once it has run again. */
	trial_ask(trial, step_close);

	gated = open_gated(trial);
	ungated = opened(trial, open_on_pmu(trial, counter_attr(m)));
	if (m->method->sampled)
		page = mmap(NULL, getpagesize() + BUFFER_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED,
			    gated, 0);
	if (page == MAP_FAILED)
		trial_ends(trial, VERDICT_WARNING, "cannot map a buffer: %s", strerror(errno));

	before = take_reading(trial, gated).count;
	run_loops(trial, ungated);
	/* This brings in the samples that the hardware still holds. */
	ioctl(gated, PERF_EVENT_IOC_DISABLE, 0);
	m->got = take_reading(trial, gated).count - before;
	if (page) {
		m->got = 0;
		held_back = tally(m, page);
	}
	m->expected = m->method->event == PERF_COUNT_HW_INSTRUCTIONS ?
			      ROUNDS * INSTRUCTIONS_A_ROUND :
			      m->ungated;
	stats = trial_stats(trial);
	m->gated_by = stats.switched_events ? "switch" : "filter";
	judge(trial, &stats, held_back);
}

void measure_loop(struct doctor *doctor, struct measurement *m)
{
	struct perf_event_attr attr = counter_attr(m);
	enum verdict verdict;

	attr.precise_ip = m->method->precise;
	name_event(m, &attr);
	if (m->cpu < 0)
		verdict = doctor_finds(doctor, VERDICT_SKIPPED, "needs one of the PMU's CPUs");
	else if (m->method->sampled && !(m->loop_cycles && m->loop_ns))
		verdict = doctor_finds(doctor, VERDICT_SKIPPED, "needs a count of cycles");
	else
		verdict = trial_run(doctor, try_loop, m, sizeof(*m));
	m->verdict = verdict;
	if (verdict != VERDICT_OK)
		snprintf(m->note, sizeof(m->note), "%.*s", (int)sizeof(m->note) - 1,
			 doctor->message);
}
