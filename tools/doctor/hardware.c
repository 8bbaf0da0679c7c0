// SPDX-License-Identifier: MIT
/* The check of perfgate doctor --hardware: measures on each core PMU, and prints the results. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "doctor/checks.h"
#include "doctor/hardware.h"
#include "util/containers.h"
#include "util/host.h"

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
		arrput(hardware->measurements, last);
	}
}

enum verdict check_hardware(struct doctor *doctor)
{
	struct hardware *hardware = doctor->hardware;
	size_t counts[VERDICT_FAILED + 1] = { 0 }, made;

	hardware->cpu_model = host_cpu_model();
	hardware->pmus = machine_pmus(&hardware->nr_pmus);
	if (!doctor->armed || !doctor->events_open)
		return doctor_finds(doctor, VERDICT_SKIPPED, "needs armed probes and perf events");
	for (size_t i = 0; i < hardware->nr_pmus; i++) {
		if (hardware->pmus[i].core)
			measure_pmu(doctor, &hardware->pmus[i]);
	}
	for (size_t i = 0; i < arrlenu(hardware->measurements); i++)
		counts[hardware->measurements[i].verdict]++;
	made = arrlenu(hardware->measurements) - counts[VERDICT_SKIPPED];

	if (!made) {
		doctor_advises(
			doctor,
			"perfgate record -e cpu-clock ...   # needs none; or give a virtual machine a PMU");
		return doctor_finds(doctor, VERDICT_WARNING, "%s, so nothing was measured",
				    arrlenu(hardware->measurements) ?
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
			    made, arrlenu(hardware->measurements));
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
	if (arrlenu(hardware->measurements))
		printf("\n%-8s%-*s %-15s%-10s%-8s%12s%12s%8s%8s\n", "", (int)width, "PMU", "event",
		       "method", "gated by", "expected", "got", "samples", "outside");
	for (size_t i = 0; i < arrlenu(hardware->measurements); i++)
		print_row(&hardware->measurements[i], (int)width);
}

static json_t *text_or_null(const char *text)
{
	return text_json(*text ? text : NULL);
}

static json_t *count_or_null(bool known, unsigned long long count)
{
	return known ? count_json(count) : json_null();
}

static void add_row(json_t *rows, const struct measurement *m)
{
	bool sampled = m->gated_by && m->method->sampled;
	json_t *row = put_element(rows, json_object());

	put_member(row, "status", text_json(doctor_verdict_name(m->verdict)));
	put_member(row, "message", text_or_null(m->note));
	put_member(row, "pmu", text_json(m->pmu->name));
	put_member(row, "cpu", count_or_null(m->cpu >= 0, m->cpu));
	put_member(row, "event", text_json(m->event));
	put_member(row, "method", text_json(m->method->name));
	put_member(row, "gated_by", text_json(m->gated_by));
	put_member(row, "expected", count_or_null(m->gated_by, m->expected));
	put_member(row, "got", count_or_null(m->gated_by, m->got));
	put_member(row, "samples", count_or_null(sampled, m->samples_inside));
	put_member(row, "outside", count_or_null(sampled, m->samples_outside));
}

json_t *hardware_json(const struct doctor *doctor)
{
	const struct hardware *hardware = doctor->hardware;
	json_t *object = json_object(), *pmus, *rows;

	put_member(object, "cpu", text_json(hardware->cpu_model));
	put_member(object, "kernel", text_json(doctor->system.release));
	put_member(object, "kernel_build", text_json(doctor->system.version));
	put_member(object, "architecture", text_json(doctor->system.machine));
	pmus = put_member(object, "pmus", json_array());
	for (size_t i = 0; i < hardware->nr_pmus; i++) {
		json_t *pmu = put_element(pmus, json_object());

		put_member(pmu, "name", text_json(hardware->pmus[i].name));
		put_member(pmu, "core", json_boolean(hardware->pmus[i].core));
		put_member(pmu, "cpus", text_or_null(hardware->pmus[i].cpus));
	}
	rows = put_member(object, "measurements", json_array());
	for (size_t i = 0; i < arrlenu(hardware->measurements); i++)
		add_row(rows, &hardware->measurements[i]);
	return object;
}

void hardware_free(struct hardware *hardware)
{
	free(hardware->cpu_model);
	free(hardware->pmus);
	arrfree(hardware->measurements);
}
