// SPDX-License-Identifier: MIT
/* perfgate doctor: runs the checks in order, and prints what each found. */
#include <signal.h>
#include <stdlib.h>

#include "cmd/commands.h"
#include "doctor/checks.h"
#include "doctor/hardware.h"
#include "run/options.h"

enum subject {
	ANY_RUN,
	MODULE,
	MODULE_ON_HOST, /* it reads files that a container lacks, or has its own of */
};

static const struct check {
	const char *id;
	enum verdict (*run)(struct doctor *doctor);
	enum subject subject;
} checks[] = {
	{ "kernel", check_kernel, ANY_RUN },
	{ "headers", check_headers, MODULE_ON_HOST },
	{ "built", check_built, MODULE_ON_HOST },
	{ "secure-boot", check_secure_boot, MODULE_ON_HOST },
	{ "lockdown", check_lockdown, MODULE_ON_HOST },
	{ "loaded", check_loaded, ANY_RUN },
	{ "device", check_device, MODULE },
	{ "abi", check_abi, MODULE },
	{ "perf", check_perf, ANY_RUN },
	{ "paranoid", check_paranoid, ANY_RUN },
	{ "probes", check_probes, MODULE },
	{ "call", check_call, MODULE },
	{ "adoption", check_adoption, MODULE },
	{ "exec", check_exec, MODULE },
	{ "names", check_names, MODULE },
	{ "wish", check_wish, MODULE },
	{ "veto", check_veto, MODULE },
	{ "close", check_close, MODULE },
	{ "gate", check_gate, MODULE },
	{ "backend", check_backend, ANY_RUN },
};

static void print_text(const struct doctor *doctor, const char *id, enum verdict verdict)
{
	printf("%-8s%-12s %s\n", doctor_verdict_name(verdict), id, doctor->message);
	if (verdict >= VERDICT_WARNING)
		printf("%20s fix: %s\n", "", doctor->fix);
}

static void add_json(json_t *list, const struct doctor *doctor, const char *id,
		     enum verdict verdict)
{
	json_t *check = put_element(list, json_object());

	put_member(check, "id", text_json(id));
	put_member(check, "status", text_json(doctor_verdict_name(verdict)));
	put_member(check, "message", text_json(doctor->message));
	put_member(check, "fix", text_json(verdict >= VERDICT_WARNING ? doctor->fix : NULL));
}

/* Prints text unless json is given. Returns whether the check did not fail. */
static bool run_check(struct doctor *doctor, const struct check *check, json_t *json)
{
	bool is_needless = check->subject != ANY_RUN && doctor->does_without;
	enum verdict verdict;

	if (is_needless)
		verdict = doctor_finds(doctor, VERDICT_SKIPPED, "the module is not installed");
	else if (check->subject == MODULE_ON_HOST && doctor->in_container)
		verdict = doctor_finds(doctor, VERDICT_SKIPPED,
				       "this is a container: ask on its host");
	else
		verdict = check->run(doctor);
	if (json)
		add_json(json, doctor, check->id, verdict);
	else if (!is_needless)
		print_text(doctor, check->id, verdict);
	return verdict != VERDICT_FAILED;
}

static bool run_checks(struct doctor *doctor, json_t *json)
{
	static const struct check hardware = { "hardware", check_hardware, ANY_RUN };
	bool healthy = true;

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		healthy &= run_check(doctor, &checks[i], json);
	if (doctor->hardware)
		healthy &= run_check(doctor, &hardware, json);
	perfgate_session_close(doctor->session);
	return healthy;
}

static int run_doctor(char **args)
{
	struct doctor doctor = {
		.loaded = doctor_sees("/sys/module/perfgate") ||
			  (!doctor_sees("/sys/module") && doctor_sees(PERFGATE_DEVICE)),
		.in_container = doctor_sees("/.dockerenv") || doctor_sees("/run/.containerenv") ||
				doctor_sees("/run/systemd/container") || getenv("container") ||
				getenv("KUBERNETES_SERVICE_HOST"),
		.wants_module = options_usual_backend() == BACKEND_MODULE,
		.wants_userspace = options_usual_backend() == BACKEND_USERSPACE,
	};
	struct hardware hardware = { 0 };
	bool healthy;

	if (!command_check_flags(&command_doctor, args,
				 (const char *[]){ "--hardware", "--json", NULL }))
		return STATUS_WANTS_HELP;
	if (command_has_flag(args, "--hardware"))
		doctor.hardware = &hardware;
	uname(&doctor.system);
	doctor.does_without =
		!doctor.loaded && !doctor.wants_module && !module_is_installed(&doctor);
	/* An ignored SIGCHLD would lose the exit status of the checks' children. */
	signal(SIGCHLD, SIG_DFL);

	if (command_has_flag(args, "--json")) {
		json_t *report = json_object();

		put_member(report, "version", text_json(perfgate_version()));
		healthy = run_checks(&doctor, put_member(report, "checks", json_array()));
		if (doctor.hardware)
			put_member(report, "hardware", hardware_json(&doctor));
		put_member(report, "backend", text_json(doctor.backend));
		put_member(report, "ok", json_boolean(healthy));
		print_and_free_json(stdout, report);
	} else {
		healthy = run_checks(&doctor, NULL);
		if (doctor.hardware)
			hardware_print_text(&doctor);
	}
	hardware_free(&hardware);
	finish_stdout();
	return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command command_doctor = {
	.name = "doctor",
	.summary = "check the installation, and print the fix for each failure",
	.usage = "[--hardware] [--json]",
	.help = "Checks that this user can profile on this machine, and prints the command that\n"
		"fixes each failure. It changes nothing. The exit status is 1 if a check failed.\n"
		"\n"
		"    perfgate doctor\n"
		"\n"
		"Options:\n"
		"  --hardware    also measure a known loop with the CPU's own counters\n"
		"  --json        print the results as JSON\n",
	.run = run_doctor,
};
