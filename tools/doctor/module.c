// SPDX-License-Identifier: MIT
/* The checks of perfgate doctor that ask whether the module can be built and loaded. */
#include <stdlib.h>
#include <string.h>

#include "doctor/checks.h"

#define OLDEST_KERNEL "5.10"
#define EFI "/sys/firmware/efi/"
#define SECURE_BOOT EFI "efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTES_SIZE 4
#define LOCKDOWN "/sys/kernel/security/lockdown"
#define UBUNTU_KEY "/var/lib/shim-signed/mok/MOK.der"
#define DKMS_TREE "/var/lib/dkms/perfgate"
#define DKMS_KEY "/var/lib/dkms/mok.pub"

/* Frees the text, which may be NULL. */
static bool holds(char *text, const char *part)
{
	bool found = text && strstr(text, part);

	free(text);
	return found;
}

static const char *missing_option(const char *release, bool for_module)
{
	/* All but the first are for the module. */
	static const char *const needed[] = { "CONFIG_PERF_EVENTS=y", "CONFIG_KPROBES=y",
					      "CONFIG_EVENT_TRACING=y", "CONFIG_FILE_LOCKING=y" };
	char *config = doctor_read(NULL, "/boot/config-%s", release);
	const char *missing = NULL;

	if (!config)
		config = doctor_read(NULL, "/lib/modules/%s/build/.config", release);
	for (size_t i = 0; config && !missing && i < (for_module ? ARRAY_SIZE(needed) : 1); i++) {
		if (!strstr(config, needed[i]))
			missing = needed[i];
	}
	free(config);
	return missing;
}

enum verdict check_kernel(struct doctor *doctor)
{
	const char *release = doctor->system.release;
	const char *missing = missing_option(release, !doctor->does_without);

	doctor_advises_package(doctor, "linux-image-generic", "kernel", "kernel-default", "linux");
	if (strverscmp(release, OLDEST_KERNEL) < 0)
		return doctor_finds(doctor, VERDICT_FAILED, "Linux %s is older than " OLDEST_KERNEL,
				    release);
	if (missing)
		return doctor_finds(doctor, VERDICT_FAILED, "Linux %s was built without %s",
				    release, missing);
	return doctor_finds(doctor, VERDICT_OK, "Linux %s", release);
}

static bool is_built(const struct doctor *doctor)
{
	return holds(doctor_read(NULL, "/lib/modules/%s/modules.dep", doctor->system.release),
		     "perfgate.ko");
}

bool module_is_installed(const struct doctor *doctor)
{
	return !doctor->in_container && (is_built(doctor) || doctor_sees(DKMS_TREE));
}

enum verdict check_headers(struct doctor *doctor)
{
	const char *release = doctor->system.release;
	char makefile[128];

	snprintf(makefile, sizeof(makefile), "/lib/modules/%s/build/Makefile", release);
	if (doctor_sees(makefile))
		return doctor_finds(doctor, VERDICT_OK, "the kernel's headers are installed");
	doctor_advises_package(doctor, "linux-headers-$(uname -r)", "kernel-devel-$(uname -r)",
			       "kernel-default-devel", "linux-headers");
	return doctor_finds(doctor,
			    doctor->loaded || is_built(doctor) ? VERDICT_WARNING : VERDICT_FAILED,
			    "the kernel's headers are missing, so DKMS cannot build the module");
}

enum verdict check_built(struct doctor *doctor)
{
	doctor->is_built = is_built(doctor);
	if (doctor->is_built)
		return doctor_finds(doctor, VERDICT_OK, "the module is installed for this kernel");
	if (doctor_sees(DKMS_TREE))
		doctor_advises(doctor, "sudo dkms autoinstall");
	else
		doctor_advises(doctor, "sudo make install   # in perfgate's source directory");
	return doctor_finds(doctor, doctor->loaded ? VERDICT_WARNING : VERDICT_FAILED,
			    "the module is not installed for this kernel%s",
			    doctor->loaded ? ", so it will be gone after a reboot" : "");
}

static bool secure_boot_is_on(void)
{
	size_t size = 0;
	char *variable = doctor_read(&size, SECURE_BOOT);
	bool on = size > EFI_ATTRIBUTES_SIZE && variable[EFI_ATTRIBUTES_SIZE];

	free(variable);
	return on;
}

static bool lockdown_is(const char *mode)
{
	return holds(doctor_read(NULL, LOCKDOWN), mode);
}

static bool signatures_are_enforced(void)
{
	return holds(doctor_read(NULL, "/sys/module/module/parameters/sig_enforce"), "Y");
}

/* The lists of the machine owner's keys hold each certificate as it is. */
static bool is_enrolled(const char *path)
{
	static const char *const lists[] = {
		EFI "mok-variables/MokListRT",
		EFI "efivars/MokListRT-605dab50-e046-4300-abb6-3dd810dd8b23",
	};
	size_t key_size = 0, list_size;
	char *key = doctor_read(&key_size, "%s", path);
	bool found = false;

	for (size_t i = 0; key_size && !found && i < ARRAY_SIZE(lists); i++) {
		char *list = doctor_read(&list_size, "%s", lists[i]);

		found = list && memmem(list, list_size, key, key_size);
		free(list);
	}
	free(key);
	return found;
}

enum verdict check_secure_boot(struct doctor *doctor)
{
	const char *key = doctor_sees(UBUNTU_KEY) ? UBUNTU_KEY : DKMS_KEY;

	if (!secure_boot_is_on())
		return doctor_finds(doctor, VERDICT_OK, "Secure Boot is off");
	if (is_enrolled(key))
		return doctor_finds(doctor, VERDICT_OK, "Secure Boot is on, and %s is enrolled",
				    key);
	if (doctor->loaded || (lockdown_is("[none]") && !signatures_are_enforced()))
		return doctor_finds(doctor, VERDICT_OK,
				    "Secure Boot is on, but does not stop the module");
	doctor_advises(doctor, "%ssudo mokutil --import %s   # then reboot, and choose Enroll MOK",
		       doctor_sees(key) ? "" : "sudo dkms autoinstall && ", key);
	return doctor_finds(doctor, VERDICT_FAILED,
			    "Secure Boot is on, and the key that DKMS signs with is not enrolled");
}

static void advise_booting_without(struct doctor *doctor, const char *argument)
{
	if (doctor_sees("/usr/sbin/grubby"))
		doctor_advises(doctor,
			       "sudo grubby --update-kernel=ALL --remove-args=%s   # then reboot",
			       argument);
	else
		doctor_advises(
			doctor,
			"sudo sed -Ei 's/%s(=[a-z0-9]+)?//' /etc/default/grub && sudo grub-mkconfig -o /boot/grub/grub.cfg   # then reboot",
			argument);
}

enum verdict check_lockdown(struct doctor *doctor)
{
	bool strict = lockdown_is("[confidentiality]");
	bool locked = strict || lockdown_is("[integrity]");

	advise_booting_without(doctor, locked ? "lockdown" : "module.sig_enforce");
	/* Under Secure Boot the cure is a key, which has a check of its own. */
	if (!doctor->loaded && !secure_boot_is_on() && (locked || signatures_are_enforced()))
		return doctor_finds(doctor, VERDICT_FAILED,
				    "%s admits only modules whose signature the kernel trusts",
				    locked ? "lockdown" : "module.sig_enforce");
	if (strict)
		return doctor_finds(
			doctor, VERDICT_WARNING,
			"lockdown for confidentiality keeps tracepoints and probes from perf, and so --function and --usdt");
	return doctor_finds(doctor, VERDICT_OK, "%s",
			    locked ? "lockdown for integrity leaves perf alone" :
				     "the kernel is not locked down");
}

enum verdict check_loaded(struct doctor *doctor)
{
	if (doctor->loaded)
		return doctor_finds(doctor, VERDICT_OK, "the module is loaded");
	if (doctor->does_without)
		return doctor_finds(
			doctor, VERDICT_SKIPPED,
			"the module is optional, and is not here. It adds -p, -a, --function and cheap prctls. To see what it needs: PERFGATE_BACKEND=module perfgate doctor");
	if (doctor_read_number("/proc/sys/kernel/modules_disabled", 0)) {
		doctor_advises(doctor, "sudo reboot   # the module is loaded early in the boot");
		return doctor_finds(doctor, VERDICT_FAILED,
				    "the module is not loaded, and kernel.modules_disabled is set");
	}
	doctor_advises(doctor, "sudo modprobe perfgate%s",
		       doctor->in_container ? "   # on the container's host" : "");
	return doctor_finds(doctor, VERDICT_FAILED, "the module is not loaded");
}
