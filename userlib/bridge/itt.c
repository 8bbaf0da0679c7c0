// SPDX-License-Identifier: MIT
/*
 * ITT's tasks. A program loads the collector in INTEL_LIBITTNOTIFY64, and binds these by name if
 * INTEL_ITTNOTIFY_GROUPS has "structure". Its __itt_api_version() is in ../preload/itt_control.c.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "handles.h"
#include "ranges.h"

struct domain {
	int enabled;
	const char *name;
	void *wide_name;
	int reserved;
	struct domain *_Atomic ours; /* a field that is left to the collector */
	void *next;
};

typedef const char *_Atomic atomic_text;

struct string {
	const char *text;
	void *wide_text;
	int reserved;
	atomic_text fitted; /* a field that is left to the collector */
	void *next;
};

struct id {
	unsigned long long parts[3];
};

static void fill_domain(void *handle, const char *name)
{
	*(struct domain *)handle = (struct domain){ .enabled = 1, .name = name, .ours = handle };
}

static void fill_string(void *handle, const char *text)
{
	((struct string *)handle)->text = text;
}

static const struct handles domains = { sizeof(struct domain), fill_domain };
static const struct handles strings = { sizeof(struct string), fill_string };

EXPORT struct domain *__itt_domain_create(const char *name)
{
	return handle_for(&domains, name);
}

EXPORT struct string *__itt_string_handle_create(const char *text)
{
	return handle_for(&strings, text);
}

/* A program makes handles by itself until it has loaded the collector, so a domain can have two. */
static inline QUICK const void *stack_of(struct domain *domain)
{
	struct domain *ours = domain ? domain->ours : NULL;

	if (__builtin_expect(domain && !ours, 0)) {
		ours = __itt_domain_create(domain->name);
		domain->ours = ours;
	}
	return ours;
}

static inline QUICK const char *name_of(struct string *string)
{
	const char *fitted = string ? string->fitted : NULL;

	if (__builtin_expect(string && !fitted, 0)) {
		fitted = name_lasting(string->text);
		string->fitted = fitted;
	}
	return fitted;
}

EXPORT void __itt_task_begin(struct domain *domain, struct id id, struct id parent,
			     struct string *name)
{
	(void)id;
	(void)parent;
	range_begin(stack_of(domain), name_of(name));
}

EXPORT void __itt_task_begin_fn(struct domain *domain, struct id id, struct id parent,
				void *function)
{
	char offset[NAME_MAX + sizeof("+0x0123456789abcdef")];
	Dl_info place = { .dli_fname = "" };

	(void)id;
	(void)parent;
	if (!dladdr(function, &place) || !place.dli_sname)
		snprintf(offset, sizeof(offset), "%s+%#tx", basename(place.dli_fname),
			 (char *)function - (char *)place.dli_fbase);
	range_begin_copy(stack_of(domain), place.dli_sname ?: offset);
}

EXPORT void __itt_task_end(struct domain *domain)
{
	range_end(stack_of(domain));
}

/* These may end on any thread, or bring their own times. Their arguments are not needed. */
#define LEFT_OUT(function)                              \
	EXPORT void function(void)                      \
	{                                               \
		note_trouble(NOTE_LEFT_OUT, #function); \
	}

LEFT_OUT(__itt_task_begin_overlapped)
LEFT_OUT(__itt_task_begin_overlapped_ex)
LEFT_OUT(__itt_task_begin_ex)
LEFT_OUT(__itt_task_begin_fn_ex)
