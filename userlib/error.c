// SPDX-License-Identifier: MIT
/* Each thread's message about its latest failure. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <perfgate.h>

#include "internal.h"

static _Thread_local char message[384];

PERFGATE_EXPORT const char *perfgate_last_error(void)
{
	return message;
}

int perfgate__fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	errno = error;
	return -1;
}

int perfgate__explain(int error, const char *action, const struct perfgate__cause *causes)
{
	while (causes && causes->error && causes->error != error)
		causes++;
	return perfgate__fail(error, "cannot %s: %s", action,
			      causes && causes->error ? causes->text : strerror(error));
}
