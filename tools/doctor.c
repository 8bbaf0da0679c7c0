// SPDX-License-Identifier: MIT
/* perfgate doctor: runs the checks in order, and prints what each found. */
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "capture.h"
#include "commands.h"
#include "doctor_hardware.h"
#include "json.h"

static const struct check {
	const char *id;
	enum verdict (*run)(struct doctor *doctor);
	bool needs_host; /* it reads files that a container lacks, or has its own of */
} checks[] = {
	{ "kernel", check_kernel, false },     { "headers", check_headers, true },
	{ "built", check_built, true },	       { "secure-boot", check_secure_boot, true },
	{ "lockdown", check_lockdown, true },  { "loaded", check_loaded, false },
	{ "device", check_device, false },     { "abi", check_abi, false },
	{ "perf", check_perf, false },	       { "paranoid", check_paranoid, false },
	{ "probes", check_probes, false },     { "call", check_call, false },
	{ "adoption", check_adoption, false }, { "exec", check_exec, false },
	{ "wish", check_wish, false },	       { "veto", check_veto, false },
	{ "close", check_close, false },       { "gate", check_gate, false },
};

static const char *const verdict_names[] = {
	[VERDICT_OK] = "ok",
	[VERDICT_SKIPPED] = "skipped",
	[VERDICT_WARNING] = "warning",
	[VERDICT_FAILED] = "failed",
};

const char *doctor_verdict_name(enum verdict verdict)
{
	return verdict_names[verdict];
}

enum verdict doctor_finds(struct doctor *doctor, enum verdict verdict, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(doctor->message, sizeof(doctor->message), format, args);
	va_end(args);
	return verdict;
}

void doctor_advises(struct doctor *doctor, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(doctor->fix, sizeof(doctor->fix), format, args);
	va_end(args);
}

void doctor_advises_package(struct doctor *doctor, const char *debian, const char *fedora,
			    const char *suse, const char *arch)
{
	if (doctor_sees("/usr/bin/dnf"))
		doctor_advises(doctor, "sudo dnf install %s", fedora);
	else if (doctor_sees("/usr/bin/zypper"))
		doctor_advises(doctor, "sudo zypper install %s", suse);
	else if (doctor_sees("/usr/bin/pacman"))
		doctor_advises(doctor, "sudo pacman -S %s", arch);
	else
		doctor_advises(doctor, "sudo apt-get install %s", debian);
}

bool doctor_sees(const char *path)
{
	return !access(path, F_OK);
}

char *doctor_read(size_t *size, const char *format, ...)
{
	char path[256];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return capture_file(path, size);
}

long doctor_read_number(const char *path, long otherwise)
{
	char *text = capture_file(path, NULL);
	long number = text ? strtol(text, NULL, 10) : otherwise;

	free(text);
	return number;
}

static void print_text(const struct doctor *doctor, const char *id, enum verdict verdict)
{
	printf("%-8s%-12s %s\n", verdict_names[verdict], id, doctor->message);
	if (verdict >= VERDICT_WARNING)
		printf("%20s fix: %s\n", "", doctor->fix);
}

static void print_json(struct json *json, const struct doctor *doctor, const char *id,
		       enum verdict verdict)
{
	json_open(json, NULL, '{');
	json_string(json, "id", id);
	json_string(json, "status", verdict_names[verdict]);
	json_string(json, "message", doctor->message);
	if (verdict >= VERDICT_WARNING)
		json_string(json, "fix", doctor->fix);
	else
		json_null(json, "fix");
	json_close(json, '}');
}

/* Prints text unless json is given. Returns whether the check did not fail. */
static bool run_check(struct doctor *doctor, const struct check *check, struct json *json)
{
	enum verdict verdict;

	if (check->needs_host && doctor->in_container)
		verdict = doctor_finds(doctor, VERDICT_SKIPPED,
				       "this is a container: ask on its host");
	else
		verdict = check->run(doctor);
	if (json)
		print_json(json, doctor, check->id, verdict);
	else
		print_text(doctor, check->id, verdict);
	return verdict != VERDICT_FAILED;
}

static bool run_checks(struct doctor *doctor, struct json *json)
{
	static const struct check hardware = { "hardware", check_hardware, false };
	bool healthy = true;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		healthy &= run_check(doctor, &checks[i], json);
	if (doctor->hardware)
		healthy &= run_check(doctor, &hardware, json);
	perfgate_session_close(doctor->session);
	return healthy;
}

int command_doctor(char **args)
{
	struct doctor doctor = {
		.loaded = doctor_sees("/sys/module/perfgate") ||
			  (!doctor_sees("/sys/module") && doctor_sees(PERFGATE_DEVICE)),
		.in_container = doctor_sees("/.dockerenv") || doctor_sees("/run/.containerenv") ||
				doctor_sees("/run/systemd/container") || getenv("container") ||
				getenv("KUBERNETES_SERVICE_HOST"),
	};
	struct json json = { .file = stdout };
	struct hardware hardware = { 0 };
	bool healthy;

	command_check_flags("doctor", args, (const char *[]){ "--hardware", "--json", NULL });
	if (command_has_flag(args, "--hardware"))
		doctor.hardware = &hardware;
	uname(&doctor.system);
	/* An ignored SIGCHLD would lose the exit status of the checks' children. */
	signal(SIGCHLD, SIG_DFL);

	if (command_has_flag(args, "--json")) {
		json_open(&json, NULL, '{');
		json_string(&json, "version", perfgate_version());
		json_open(&json, "checks", '[');
		healthy = run_checks(&doctor, &json);
		json_close(&json, ']');
		if (doctor.hardware)
			hardware_print_json(&doctor, &json);
		json_bool(&json, "ok", healthy);
		json_close(&json, '}');
	} else {
		healthy = run_checks(&doctor, NULL);
		if (doctor.hardware)
			hardware_print_text(&doctor);
	}
	hardware_free(&hardware);
	finish_stdout();
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}
