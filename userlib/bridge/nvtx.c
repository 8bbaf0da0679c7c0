// SPDX-License-Identifier: MIT
/*
 * NVTX 3. Each program or library that has its header loads the file in NVTX_INJECTION64_PATH, and
 * lets InitializeInjectionNvtx2() fill its tables of functions.
 */
#include <limits.h>
#include <locale.h>
#include <wchar.h>

#include "handles.h"
#include "pytorch.h"
#include "ranges.h"

#define CALLBACKS_TABLE 1
#define CORE 1
#define CORE2 5

/* Of a character in UTF-8. */
#define MOST_BYTES 4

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

/* A copy to free, in UTF-8 whatever the program's locale. It ends at a character that is none. */
static char *narrowed(const wchar_t *wide)
{
	static locale_t _Atomic unicode;
	size_t room = wide ? wcslen(wide) * MOST_BYTES : 0;
	int error = errno;
	char *text = calloc(room + 1, 1);
	locale_t before;

	if (!unicode)
		unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	before = uselocale(unicode);
	if (wide && text)
		wcsrtombs(text, &wide, room, &(mbstate_t){ 0 });
	uselocale(before);
	errno = error;
	return text;
}

/* The handle of a domain or of a registered string is its text. The default domain is NULL. */
static const char *create_wide(const wchar_t *wide)
{
	char *text = narrowed(wide);
	const char *handle = name_lasting(text);

	free(text);
	return handle;
}

static const char *register_string(const char *domain, const char *text)
{
	(void)domain;
	return name_lasting(text);
}

static const char *register_wide(const char *domain, const wchar_t *wide)
{
	(void)domain;
	return create_wide(wide);
}

/* The level of the domain's innermost range from this one outwards, which is -1 if there is none. */
static inline QUICK int level_in(const char *domain, const struct range *range)
{
	while (range && range->stack != domain)
		range = range->next;
	return range ? range->level : -1;
}

/* Ranges that found no room are taken to be of the domain in hand. */
static __attribute__((noinline, cold)) int innermost_level(const char *domain)
{
	return level_in(domain, ranges.open) + (int)(ranges.skipped & (INT_MAX >> 1));
}

/* A push returns the level of its range within the domain, and so does its pop. */
static inline QUICK int level_of_latest(const char *domain)
{
	struct range *range = ranges.open;

	if (ranges.skipped)
		return innermost_level(domain);
	range->level = level_in(domain, range->next) + 1;
	return range->level;
}

static __attribute__((noinline)) void begin_slowly(const char *domain, const char *text)
{
	int error = errno;
	char *operation = text ? pytorch_without_ids(text) : NULL;

	range_begin_copy_slowly(domain, operation ?: text);
	free(operation);
	errno = error;
}

static __attribute__((noinline)) int push_narrow_in(const char *domain, const char *text)
{
	if (!range_begin_copy_quickly(domain, text, ','))
		begin_slowly(domain, text);
	return level_of_latest(domain);
}

static __attribute__((noinline)) int push_wide_in(const char *domain, const wchar_t *wide)
{
	char *text = narrowed(wide);
	int level = push_narrow_in(domain, text);

	free(text);
	return level;
}

static int push_in(const char *domain, const struct attributes *event)
{
	const void *message = event ? event->message : NULL;

	if (message && event->message_type == NARROW)
		return push_narrow_in(domain, message);
	if (message && event->message_type == WIDE)
		return push_wide_in(domain, message);
	range_begin(domain, message && event->message_type == REGISTERED ? message : NULL);
	return level_of_latest(domain);
}

static __attribute__((noinline, cold)) int pop_slowly(const char *domain)
{
	int level = innermost_level(domain);

	range_end_slowly(domain, NULL, true);
	return level;
}

static int pop_in(const char *domain)
{
	int level;

	if (!range_is_innermost(domain))
		return pop_slowly(domain);
	level = ranges.open->level;
	range_pop();
	return level;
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
	{ CORE2, 12, name_lasting },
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
