// SPDX-License-Identifier: MIT
/* The check of perfgate doctor --hardware: measures on each core PMU, and prints the results. */
#include <linux/perf_event.h>
#include <string.h>

#include "doctor_hardware.h"

static const struct method methods[] = {
	{ "counted", PERF_COUNT_HW_INSTRUCTIONS, .sampled = false },
	{ "counted", PERF_COUNT_HW_CPU_CYCLES, .sampled = false },
	{ "frequency", PERF_COUNT_HW_CPU_CYCLES, .sampled = true, .frequency = true },
	{ "period", PERF_COUNT_HW_CPU_CYCLES, .sampled = true },
	{ "frequency", PERF_COUNT_HW_CPU_CYCLES, .sampled = true, .frequency = true,
	  .precise = true },
	{ "period", PERF_COUNT_HW_CPU_CYCLES, .sampled = true, .precise = true },
};

static void measure_pmu(struct doctor *doctor, const struct pmu *pmu)
{
	struct hardware *hardware = doctor->hardware;
	struct measurement last = { .cpu = pmu_pick_cpu(pmu) };

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		last = (struct measurement){ .pmu = pmu,
					     .method = &methods[i],
					     .cpu = last.cpu,
					     .loop_cycles = last.loop_cycles,
					     .loop_ns = last.loop_ns };
		measure_loop(doctor, &last);
		hardware->measurements =
			grown(hardware->measurements, hardware->nr_measurements, sizeof(last));
		hardware->measurements[hardware->nr_measurements++] = last;
	}
}

enum verdict check_hardware(struct doctor *doctor)
{
	struct hardware *hardware = doctor->hardware;
	size_t counts[VERDICT_FAILED + 1] = { 0 }, made;

	hardware_describe(hardware);
	if (!doctor->armed || !doctor->events_open)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs armed probes and perf events");
	for (size_t i = 0; i < hardware->nr_pmus; i++) {
		if (hardware->pmus[i].core)
			measure_pmu(doctor, &hardware->pmus[i]);
	}
	for (size_t i = 0; i < hardware->nr_measurements; i++)
		counts[hardware->measurements[i].verdict]++;
	made = hardware->nr_measurements - counts[VERDICT_SKIPPED];

	if (!made) {
		doctor_advises(
			doctor,
			"perfgate record -e cpu-clock ...   # needs none; or give a virtual machine a PMU");
		return doctor_finds(doctor, VERDICT_WARNING, "%s, so nothing was measured",
				    hardware->nr_measurements ?
					    "no hardware counter opens" :
					    "this machine shows no hardware counters");
	}
	if (counts[VERDICT_FAILED]) {
		doctor_advises(
			doctor,
			"perfgate doctor --hardware   # if it fails again, report it with this output");
		return doctor_finds(doctor, VERDICT_FAILED, "%zu of %zu measurements went wrong",
				    counts[VERDICT_FAILED], made);
	}
	if (counts[VERDICT_WARNING]) {
		doctor_advises(doctor,
			       "perfgate doctor --hardware   # with no other profiler at work");
		return doctor_finds(doctor, VERDICT_WARNING,
				    "the machine's counters spoiled %zu of %zu measurements",
				    counts[VERDICT_WARNING], made);
	}
	return doctor_finds(doctor, VERDICT_OK, "%zu of %zu measurements were possible, and right",
			    made, hardware->nr_measurements);
}

static void print_row(const struct measurement *m, int width)
{
	printf("%-8s%-*s %-15s%-10s", doctor_verdict_name(m->verdict), width, m->pmu->name,
	       m->event, m->method->name);
	if (m->gated_by) {
		printf("%-8s%12llu%12llu", m->gated_by, m->expected, m->got);
		if (m->method->sampled)
			printf("%8llu%8llu", m->samples_inside, m->samples_outside);
		if (*m->note)
			printf("\n%8s", "");
	}
	puts(m->note);
}

void hardware_print_text(const struct doctor *doctor)
{
	const struct hardware *hardware = doctor->hardware;
	size_t width = strlen("PMU");

	printf("\nCPU     %s\nkernel  %s %s %s\nPMUs   ", hardware->cpu_model,
	       doctor->system.release, doctor->system.version, doctor->system.machine);
	for (const struct pmu *pmu = hardware->pmus; pmu < hardware->pmus + hardware->nr_pmus;
	     pmu++) {
		printf(" %s", pmu->name);
		if (*pmu->cpus)
			printf(" (CPUs %s)", pmu->cpus);
		if (pmu->core && strlen(pmu->name) > width)
			width = strlen(pmu->name);
	}
	putchar('\n');
	if (hardware->nr_measurements)
		printf("\n%-8s%-*s %-15s%-10s%-8s%12s%12s%8s%8s\n", "", (int)width, "PMU", "event",
		       "method", "gated by", "expected", "got", "samples", "outside");
	for (size_t i = 0; i < hardware->nr_measurements; i++)
		print_row(&hardware->measurements[i], (int)width);
}

static void text_or_null(struct json *json, const char *key, const char *text)
{
	if (text && *text)
		json_string(json, key, text);
	else
		json_null(json, key);
}

static void number_or_null(struct json *json, const char *key, bool known,
			   unsigned long long number)
{
	if (known)
		json_number(json, key, number);
	else
		json_null(json, key);
}

static void print_json_row(struct json *json, const struct measurement *m)
{
	bool sampled = m->gated_by && m->method->sampled;

	json_open(json, NULL, '{');
	json_string(json, "status", doctor_verdict_name(m->verdict));
	text_or_null(json, "message", m->note);
	json_string(json, "pmu", m->pmu->name);
	number_or_null(json, "cpu", m->cpu >= 0, m->cpu);
	json_string(json, "event", m->event);
	json_string(json, "method", m->method->name);
	text_or_null(json, "gated_by", m->gated_by);
	number_or_null(json, "expected", m->gated_by, m->expected);
	number_or_null(json, "got", m->gated_by, m->got);
	number_or_null(json, "samples", sampled, m->samples_inside);
	number_or_null(json, "outside", sampled, m->samples_outside);
	json_close(json, '}');
}

void hardware_print_json(const struct doctor *doctor, struct json *json)
{
	const struct hardware *hardware = doctor->hardware;

	json_open(json, "hardware", '{');
	json_string(json, "cpu", hardware->cpu_model);
	json_string(json, "kernel", doctor->system.release);
	json_string(json, "kernel_build", doctor->system.version);
	json_string(json, "architecture", doctor->system.machine);
	json_open(json, "pmus", '[');
	for (size_t i = 0; i < hardware->nr_pmus; i++) {
		json_open(json, NULL, '{');
		json_string(json, "name", hardware->pmus[i].name);
		json_bool(json, "core", hardware->pmus[i].core);
		text_or_null(json, "cpus", hardware->pmus[i].cpus);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "measurements", '[');
	for (size_t i = 0; i < hardware->nr_measurements; i++)
		print_json_row(json, &hardware->measurements[i]);
	json_close(json, ']');
	json_close(json, '}');
}
