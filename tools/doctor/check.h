/* SPDX-License-Identifier: MIT */
/* What the checks of perfgate doctor share. They change nothing on the machine. */
#ifndef TOOLS_DOCTOR_CHECK_H
#define TOOLS_DOCTOR_CHECK_H

#include <stdbool.h>
#include <sys/utsname.h>

#include <perfgate.h>

#include "util/util.h"

#define FIX_RELOAD "sudo rmmod perfgate && sudo modprobe perfgate"
#define FIX_REPORT FIX_RELOAD "   # if it fails again, report it with this output"

enum verdict {
	VERDICT_OK,
	VERDICT_SKIPPED,
	VERDICT_WARNING,
	VERDICT_FAILED
};

struct doctor {
	struct utsname system;
	bool in_container;
	bool loaded;
	bool wants_module, wants_userspace;
	bool does_without; /* the module is neither there nor asked for, so its absence is no fault */
	struct hardware *hardware; /* NULL without --hardware */

	/* What earlier checks found, for later ones. */
	bool is_built;
	bool device_opens;
	bool session_starts;
	bool events_open;
	bool armed;
	bool hears_calls;
	struct perfgate_session *session;
	const char *backend; /* NULL if a run would get none */

	/* The present check's result. */
	char message[512];
	char fix[512];
};

const char *doctor_verdict_name(enum verdict verdict);

/* Sets the message, and returns the verdict. */
enum verdict doctor_finds(struct doctor *doctor, enum verdict verdict, const char *format, ...)
	PRINTF(3, 4);

/* Sets the command that fixes a warning or a failure. */
void doctor_advises(struct doctor *doctor, const char *format, ...) PRINTF(2, 3);
void doctor_advises_package(struct doctor *doctor, const char *debian, const char *fedora,
			    const char *suse, const char *arch);

bool doctor_sees(const char *path);

/* Returns a file's contents and a NUL, for the caller to free, or NULL. size may be NULL. */
char *doctor_read(size_t *size, const char *format, ...) PRINTF(2, 3);
long doctor_read_number(const char *path, long otherwise);

#endif
