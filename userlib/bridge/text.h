/* SPDX-License-Identifier: MIT */
/*
 * Copies and compares names. For a short one, a call into the C library would cost as much as all the
 * rest of a marker. Reading past a name's end is safe within its page.
 */
#ifndef BRIDGE_TEXT_H
#define BRIDGE_TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include <linux/perfgate.h>

#define QUICK __attribute__((always_inline))

/* The longest name that a path keeps whole, and its NUL. */
#define RANGE_TEXT (PERFGATE_MAX_NAME + 1)

#ifdef __SSE2__
#include <emmintrin.h>

static inline QUICK bool is_far_from_page_end(const char *name)
{
	return ((uintptr_t)name + RANGE_TEXT) & (4095 & ~(RANGE_TEXT - 1));
}

static inline QUICK __m128i chunk_at(const char *text)
{
	return _mm_loadu_si128((const __m128i *)text);
}

static inline QUICK unsigned int equal_bytes(__m128i left, __m128i right)
{
	return _mm_movemask_epi8(_mm_cmpeq_epi8(left, right));
}

/*
 * Both are for a text with room for RANGE_TEXT bytes. False can also mean that they did not try.
 * The copy fails for a name that does not fit or has the unwanted character, which may be NUL for none.
 */
static inline QUICK bool text_copy_quickly(char *text, const char *name, char unwanted)
{
	if (!is_far_from_page_end(name))
		return false;
#pragma GCC unroll 8
	for (int at = 0; at < RANGE_TEXT; at += 16) {
		__m128i chunk = chunk_at(name + at);
		unsigned int ends = equal_bytes(chunk, _mm_setzero_si128());

		_mm_storeu_si128((__m128i *)(text + at), chunk);
		if (unwanted && (equal_bytes(chunk, _mm_set1_epi8(unwanted)) & (ends - 1)))
			return false;
		if (ends)
			return true;
	}
	return false;
}

static inline QUICK bool text_equals_quickly(const char *text, const char *name)
{
	if (!is_far_from_page_end(name))
		return false;
#pragma GCC unroll 8
	for (int at = 0; at < RANGE_TEXT; at += 16) {
		__m128i chunk = chunk_at(name + at);
		unsigned int ends = equal_bytes(chunk, _mm_setzero_si128());
		unsigned int differences = equal_bytes(chunk, chunk_at(text + at)) ^ 0xffff;

		if (ends)
			return !(differences & (ends ^ (ends - 1)));
		if (differences)
			return false;
	}
	return false;
}
#else
static inline QUICK bool text_copy_quickly(char *text, const char *name, char unwanted)
{
	return memccpy(text, name, '\0', RANGE_TEXT) && !(unwanted && strchr(text, unwanted));
}

static inline QUICK bool text_equals_quickly(const char *text, const char *name)
{
	return !strcmp(text, name);
}
#endif

#endif
