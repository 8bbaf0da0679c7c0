// SPDX-License-Identifier: MIT
/*
 * NVTX 3. Each program or library that has its header loads the file in NVTX_INJECTION64_PATH, and
 * lets InitializeInjectionNvtx2() fill its tables of functions.
 */
#include <locale.h>
#include <wchar.h>

#include "handles.h"
#include "ranges.h"

#define CALLBACKS_TABLE 1
#define CORE 1
#define CORE2 5

/* What a push or a pop returns when no tool counts the levels. */
#define UNTRACKED (-2)

enum message_type {
	NARROW = 1,
	WIDE,
	REGISTERED
};

struct attributes {
	uint16_t version, size;
	uint32_t unused[5];
	uint64_t payload;
	int32_t message_type;
	const void *message;
};

struct callbacks {
	size_t size;
	int (*get_table)(int module, void ****table, unsigned int *size);
};

/* In UTF-8, whatever the program's locale. The text has room for RANGE_TEXT bytes and a NUL. */
static const char *narrowed(char *text, const wchar_t *wide)
{
	static locale_t _Atomic unicode;
	int error = errno;
	locale_t before;

	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	before = uselocale(unicode);
	memset(text, 0, RANGE_TEXT + 1);
	if (wide)
		wcsrtombs(text, &wide, RANGE_TEXT, &(mbstate_t){ 0 });
	uselocale(before);
	errno = error;
	return text;
}

/* The handle of a domain or of a registered string is its text. The default domain is NULL. */
static const char *create_wide(const wchar_t *wide)
{
	char text[RANGE_TEXT + 1];

	return handle_text(narrowed(text, wide));
}

static const char *register_string(const char *domain, const char *text)
{
	(void)domain;
	return handle_text(text);
}

static const char *register_wide(const char *domain, const wchar_t *wide)
{
	(void)domain;
	return create_wide(wide);
}

static __attribute__((noinline)) int push_narrow_in(const char *domain, const char *text)
{
	range_begin_copy(domain, text);
	return UNTRACKED;
}

static __attribute__((noinline)) int push_wide_in(const char *domain, const wchar_t *wide)
{
	char text[RANGE_TEXT + 1];

	return push_narrow_in(domain, narrowed(text, wide));
}

static int push_in(const char *domain, const struct attributes *event)
{
	const void *message = event ? event->message : NULL;

	if (message && event->message_type == NARROW)
		return push_narrow_in(domain, message);
	if (message && event->message_type == WIDE)
		return push_wide_in(domain, message);
	range_begin(domain, message && event->message_type == REGISTERED ? message : NULL);
	return UNTRACKED;
}

static int pop_in(const char *domain)
{
	range_end(domain);
	return UNTRACKED;
}

static int push(const struct attributes *event)
{
	return push_in(NULL, event);
}

static int push_narrow(const char *text)
{
	return push_narrow_in(NULL, text);
}

static int push_wide(const wchar_t *wide)
{
	return push_wide_in(NULL, wide);
}

static int pop(void)
{
	return pop_in(NULL);
}

/* Stands for each way to start a range that any thread may end. It needs none of their arguments. */
static uint64_t start(void)
{
	note_trouble(NOTE_LEFT_OUT, "nvtxRangeStart");
	return 0;
}

static const struct binding {
	int module;
	unsigned int index;
	void *function;
} bindings[] = {
	{ CORE, 4, start },
	{ CORE, 5, start },
	{ CORE, 6, start },
	{ CORE, 8, push },
	{ CORE, 9, push_narrow },
	{ CORE, 10, push_wide },
	{ CORE, 11, pop },
	{ CORE2, 2, start },
	{ CORE2, 4, push_in },
	{ CORE2, 5, pop_in },
	{ CORE2, 10, register_string },
	{ CORE2, 11, register_wide },
	{ CORE2, 12, handle_text },
	{ CORE2, 13, create_wide },
	{ 0 },
};

EXPORT int InitializeInjectionNvtx2(const void *(*get_export_table)(uint32_t id))
{
	const struct callbacks *callbacks = get_export_table(CALLBACKS_TABLE);

	if (!callbacks || callbacks->size < sizeof(*callbacks))
		return 0;
	for (const struct binding *binding = bindings; binding->function; binding++) {
		unsigned int size;
		void ***table;

		if (callbacks->get_table(binding->module, &table, &size) && binding->index < size &&
		    table[binding->index])
			*table[binding->index] = binding->function;
	}
	return 1;
}
