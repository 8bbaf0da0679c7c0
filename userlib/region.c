// SPDX-License-Identifier: MIT
/* The functions of <perfgate/region.h> as real symbols, for languages that cannot include it. */
#define perfgate_region_push inline_push
#define perfgate_region_pop inline_pop
#define perfgate_region_open inline_open
#define perfgate_region_close inline_close
#define perfgate_span_begin inline_begin
#define perfgate_span_note inline_note
#define perfgate_span_carry inline_carry
#define perfgate_span_enter inline_enter
#define perfgate_span_leave inline_leave
#define perfgate_span_end inline_end
#include <perfgate/region.h>
#undef perfgate_region_push
#undef perfgate_region_pop
#undef perfgate_region_open
#undef perfgate_region_close
#undef perfgate_span_begin
#undef perfgate_span_note
#undef perfgate_span_carry
#undef perfgate_span_enter
#undef perfgate_span_leave
#undef perfgate_span_end

#include <linux/perfgate.h>
#include <stddef.h>

#include "internal.h"

_Static_assert(sizeof(struct perfgate_span) == sizeof(struct perfgate_span_data) &&
		       offsetof(struct perfgate_span, note_) ==
			       offsetof(struct perfgate_span_data, note),
	       "a span is as the marker ABI has it");

PERFGATE_EXPORT void perfgate_region_push(const char *name)
{
	inline_push(name);
}

PERFGATE_EXPORT void perfgate_region_pop(void)
{
	inline_pop();
}

PERFGATE_EXPORT void perfgate_region_open(void)
{
	inline_open();
}

PERFGATE_EXPORT void perfgate_region_close(void)
{
	inline_close();
}

PERFGATE_EXPORT void perfgate_span_begin(struct perfgate_span *span, const char *name)
{
	inline_begin(span, name);
}

PERFGATE_EXPORT void perfgate_span_note(struct perfgate_span *span, const char *text)
{
	inline_note(span, text);
}

PERFGATE_EXPORT void perfgate_span_carry(struct perfgate_span *span)
{
	inline_carry(span);
}

PERFGATE_EXPORT void perfgate_span_enter(struct perfgate_span *span)
{
	inline_enter(span);
}

PERFGATE_EXPORT void perfgate_span_leave(struct perfgate_span *span)
{
	inline_leave(span);
}

PERFGATE_EXPORT void perfgate_span_end(struct perfgate_span *span)
{
	inline_end(span);
}
