// SPDX-License-Identifier: MIT
/* What the checks share: their verdicts, their advice, and reading the machine's files. */
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "doctor/check.h"
#include "util/capture.h"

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
