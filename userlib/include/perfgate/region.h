/* SPDX-License-Identifier: MIT */
/*
 * Marks the parts of a program that are to be profiled. There is nothing to link, and all of it is
 * harmless without a profiler or without the module. Defining PERFGATE_DISABLE compiles it away.
 *
 *   perfgate_region_push(name)   begins a named region, inside the thread's present one
 *   perfgate_region_pop()        ends it. The name must stay readable and unchanged until then.
 *   PERFGATE_REGION(name);       does both, for the rest of the block, and ends any left open inside
 *
 * They leave errno alone. After a thread's first in each program or library, they are
 * async-signal-safe. With PERFGATE_MARKERS=off in the environment they make no system call.
 *
 * A span is one call that is set aside, goes on elsewhere, or hands jobs to other threads:
 *
 *   perfgate_span_begin(&span, name)  the call begins, inside the thread's present path
 *   perfgate_span_note(&span, text)   copies up to 127 bytes, which are shown with this call
 *   perfgate_span_enter(&span)        the thread has the span's path; any thread, and several at once
 *   perfgate_span_leave(&span)        it has its own again
 *   perfgate_span_end(&span)          on any thread
 *   perfgate_span_carry(&span)        in place of begin and end: takes the present path, and is no call
 *
 * The span and its name must last until it has ended and all threads have left it, but for the thread
 * that ended it. It may be moved while no thread is in it. These are not for signal handlers.
 *
 *   perfgate_region_open(), perfgate_region_close()   the two prctl calls, which do not nest
 *
 * Names that end in an underscore are private.
 */
#ifndef PERFGATE_REGION_H
#define PERFGATE_REGION_H

#include <stdint.h>

#define PERFGATE_INLINE_ __attribute__((__always_inline__, __unused__))

/* Its fields are private. They are those of struct perfgate_span_data in <linux/perfgate.h>. */
struct perfgate_span {
	uint64_t check_ __attribute__((__aligned__(8)));
	uint64_t inside_, name_, key_;
	uint32_t state_, call_[13];
	char note_[128], path_[808];
};

struct perfgate_guard_ {
	unsigned int slot;
	const char *name;
};

#ifdef PERFGATE_DISABLE

static inline PERFGATE_INLINE_ void perfgate_region_push(const char *name)
{
	(void)name;
}

static inline PERFGATE_INLINE_ void perfgate_region_pop(void)
{
}

static inline PERFGATE_INLINE_ void perfgate_region_open(void)
{
}

static inline PERFGATE_INLINE_ void perfgate_region_close(void)
{
}

static inline PERFGATE_INLINE_ void perfgate_span_begin(struct perfgate_span *span,
							const char *name)
{
	(void)span;
	(void)name;
}

static inline PERFGATE_INLINE_ void perfgate_span_note(struct perfgate_span *span, const char *text)
{
	(void)span;
	(void)text;
}

static inline PERFGATE_INLINE_ void perfgate_span_carry(struct perfgate_span *span)
{
	(void)span;
}

static inline PERFGATE_INLINE_ void perfgate_span_enter(struct perfgate_span *span)
{
	(void)span;
}

static inline PERFGATE_INLINE_ void perfgate_span_leave(struct perfgate_span *span)
{
	(void)span;
}

static inline PERFGATE_INLINE_ void perfgate_span_end(struct perfgate_span *span)
{
	(void)span;
}

static inline PERFGATE_INLINE_ unsigned int perfgate_begin_block_(const char *name)
{
	(void)name;
	return 0;
}

static inline PERFGATE_INLINE_ void perfgate_end_guard_(const struct perfgate_guard_ *guard)
{
	(void)guard;
}

#else

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#ifdef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wold-style-cast"
#define PERFGATE_NULL_ nullptr
extern "C" {
#else
#define PERFGATE_NULL_ NULL
#endif

/* The marker ABI of <linux/perfgate.h>, again, so that this file can be copied by itself. */
enum {
	PERFGATE_PRCTL_ = 0x50474154,
	PERFGATE_MARKER_REGISTER_ = 1,
	PERFGATE_MARKER_NEEDS_MEMORY_ = 1,
	PERFGATE_MARKER_PUSHED_ = 2,
	PERFGATE_MARKER_POPPED_ = 3,
	PERFGATE_MARKER_LEFT_ = 1,
	PERFGATE_MARKER_SPAN_BEGUN_ = 4,
	PERFGATE_MARKER_SPAN_ENDED_ = 5,
	PERFGATE_MARKER_MISUSED_ = 6,
	PERFGATE_MARKER_OVERTAKEN_ = 7,
	PERFGATE_SPAN_THREAD_BITS_ = 16,
	PERFGATE_MARKER_SLOTS_ = 72,
	PERFGATE_MARKER_PLAIN_SLOTS_ = 32,
	PERFGATE_MARKER_DEPTH_ = 0xff,
	PERFGATE_MARKER_CHANGE_ = 0x100,
	PERFGATE_MAX_NAME_ = 127,
	PERFGATE_RECORDER_TOKEN_BYTES_ = 32,
	PERFGATE_RECORDER_CODE_BYTES_ = 0x10000
};

#define PERFGATE_MARKER_IN_SPAN_ UINT64_C(0x8080000000000000)
#define PERFGATE_SPAN_OPEN_ UINT64_C(0x4e45504f4e415053)
#define PERFGATE_SPAN_ENDED_ UINT64_C(0x454e4f444e415053)

struct perfgate_marker_ {
	uint32_t state, fast, notify, stray_pops;
	uint64_t self, hook;
	uint32_t hears_spans, early_leaves;
	uint64_t time_ns, reserved[2];
	uint64_t name[PERFGATE_MARKER_SLOTS_];
	uint32_t repeats[PERFGATE_MARKER_SLOTS_];
};

struct perfgate_recorder_ {
	struct perfgate_marker_ *(*find_block)(struct perfgate_recorder_ *self);
};

/* One of each for a program or library. A thread starts on a block that sends it the slow way. */
#define PERFGATE_ONE_ __attribute__((__weak__, __visibility__("hidden")))
extern struct perfgate_marker_ perfgate_unregistered_;
extern __thread struct perfgate_marker_ *perfgate_block_;
extern __thread struct perfgate_marker_ perfgate_unheard_;
extern struct perfgate_recorder_ *perfgate_recorder_of_process_;
extern char perfgate_has_looked_;
PERFGATE_ONE_ struct perfgate_recorder_ *perfgate_recorder_of_process_;
PERFGATE_ONE_ char perfgate_has_looked_;
PERFGATE_ONE_ struct perfgate_marker_ perfgate_unregistered_;
PERFGATE_ONE_ __thread struct perfgate_marker_ *perfgate_block_ = &perfgate_unregistered_;
PERFGATE_ONE_ __thread struct perfgate_marker_ perfgate_unheard_;

#define PERFGATE_SLOW_ __attribute__((__noinline__, __cold__, __unused__))
#define PERFGATE_BARRIER_() __atomic_signal_fence(__ATOMIC_SEQ_CST)

/* Without the module, a prctl waits for an answer, and a signal can cut that short. */
static inline PERFGATE_INLINE_ void perfgate_prctl_(int option, unsigned long operation,
						    void *first, void *second)
{
	while (prctl(option, operation, first, second, 0UL) && errno == EINTR)
		;
}

static inline PERFGATE_INLINE_ uintptr_t perfgate_ask_(void *memory)
{
	uint64_t answer = 0;

	perfgate_prctl_(PERFGATE_PRCTL_, PERFGATE_MARKER_REGISTER_, &answer, memory);
	return answer & UINTPTR_MAX;
}

static inline PERFGATE_INLINE_ int perfgate_is_off_(void)
{
	const char *setting = getenv("PERFGATE_MARKERS");

	return setting && !strcmp(setting, "off");
}

#if (defined(__x86_64__) || defined(__aarch64__)) && defined(__LP64__)
/* By other names, so that no further header's come into the program. */
#define PERFGATE_LIBC_ __attribute__((__visibility__("default")))
extern unsigned long perfgate_getauxval_(unsigned long type) __asm__("getauxval") PERFGATE_LIBC_;
extern long perfgate_syscall_(long number, ...) __asm__("syscall") PERFGATE_LIBC_;

/*
 * A program that perfgate starts maps its recorder from the file that the variable names. This is done as
 * the program or library is loaded, before any sandbox is in place.
 */
static __attribute__((__constructor__, __cold__, __noinline__)) void perfgate_attach_(void)
{
	typedef struct perfgate_recorder_ *entry_point(long, unsigned long);
#ifdef __x86_64__
	const long nr_openat = 257, nr_pread = 17, nr_close = 3;
#else
	const long nr_openat = 56, nr_pread = 67, nr_close = 57;
#endif
	const long read_write_quietly = 02 | 0400 | 04000 | 02000000, from_cwd = -100;
	const unsigned long at_secure = 23, at_vdso = 33;
	const char *setting = perfgate_has_looked_ ? PERFGATE_NULL_ : getenv("PERFGATE_RECORDER");
	const int error = errno;
	char token[PERFGATE_RECORDER_TOKEN_BYTES_] = { 0 };
	void *code = MAP_FAILED;
	long fd;

	perfgate_has_looked_ = 1;
	if (!setting || strlen(setting) <= sizeof(token) || perfgate_is_off_() ||
	    perfgate_getauxval_(at_secure)) {
		errno = error;
		return;
	}
	fd = perfgate_syscall_(nr_openat, from_cwd, setting + sizeof(token), read_write_quietly);
	perfgate_syscall_(nr_pread, fd, token, sizeof(token), 0L);
	if (!memcmp(token, setting, sizeof(token)))
		code = mmap(PERFGATE_NULL_, PERFGATE_RECORDER_CODE_BYTES_, PROT_READ | PROT_EXEC,
			    MAP_PRIVATE, (int)fd, 0);
	if (code != MAP_FAILED)
		perfgate_recorder_of_process_ = ((entry_point *)((uintptr_t)code + sizeof(token)))(
			fd, perfgate_getauxval_(at_vdso));
	/* Only the first library's copy of the code stays in use. */
	if (code != MAP_FAILED &&
	    (!perfgate_recorder_of_process_ ||
	     (uintptr_t)perfgate_recorder_of_process_->find_block - (uintptr_t)code >=
		     PERFGATE_RECORDER_CODE_BYTES_))
		munmap(code, PERFGATE_RECORDER_CODE_BYTES_);
	perfgate_syscall_(nr_close, fd);
	errno = error;
}
#else
static inline PERFGATE_INLINE_ void perfgate_attach_(void)
{
}
#endif

/* The block outlives this library, and then this thread: a later one is given it. */
static PERFGATE_SLOW_ struct perfgate_marker_ *perfgate_register_(void)
{
	const size_t size = sizeof(struct perfgate_marker_);
	/* Strict C has neither MAP_ANONYMOUS nor MAP_STACK, which keeps huge pages away. */
	const int anonymous = 0x20 | 0x20000;
	const int error = errno;
	struct perfgate_recorder_ *recorder;
	uintptr_t answer;

	/* Another constructor may mark before ours has run. */
	if (!perfgate_has_looked_)
		perfgate_attach_();
	recorder = perfgate_recorder_of_process_;
	if (recorder)
		answer = (uintptr_t)recorder->find_block(recorder);
	else
		answer = perfgate_is_off_() ? 0 : perfgate_ask_(PERFGATE_NULL_);
	if (answer == PERFGATE_MARKER_NEEDS_MEMORY_) {
		void *page = mmap(PERFGATE_NULL_, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | anonymous, -1, 0);

		answer = perfgate_ask_(page);
		if (page != MAP_FAILED && answer != (uintptr_t)page)
			munmap(page, size);
	}
	errno = error;
	perfgate_unheard_.fast = PERFGATE_MARKER_PLAIN_SLOTS_;
	perfgate_block_ = answer ? (struct perfgate_marker_ *)answer : &perfgate_unheard_;
	return perfgate_block_;
}

static inline PERFGATE_INLINE_ struct perfgate_marker_ *perfgate_registered_(void)
{
	return perfgate_block_ == &perfgate_unregistered_ ? perfgate_register_() : perfgate_block_;
}

/* In this order, a signal handler's markers can come between any two steps. */
static inline PERFGATE_INLINE_ void perfgate_fill_(struct perfgate_marker_ *block, uint32_t state,
						   uint64_t name)
{
	PERFGATE_BARRIER_();
	__atomic_store_n(&block->state, state + PERFGATE_MARKER_CHANGE_ + 1, __ATOMIC_RELEASE);
	PERFGATE_BARRIER_();
	block->name[state & PERFGATE_MARKER_DEPTH_] = name;
	PERFGATE_BARRIER_();
}

/* The state is the new one. */
static inline PERFGATE_INLINE_ void perfgate_empty_(struct perfgate_marker_ *block, uint32_t state)
{
	PERFGATE_BARRIER_();
	block->name[state & PERFGATE_MARKER_DEPTH_] = 0;
	__atomic_store_n(&block->state, state, __ATOMIC_RELEASE);
	PERFGATE_BARRIER_();
}

/*
 * The C library's wrapper, and saving errno from it, would cost as much as the rest of a marker.
 * Instrumentation can put a call into any basic block, so the registers are set in that of the asm.
 */
#if defined(__x86_64__) && defined(__LP64__)
static inline PERFGATE_INLINE_ void perfgate_announce_(unsigned long operation, void *argument)
{
	long result;

	do {
		register long fourth __asm__("r10") = 0;
		register long fifth __asm__("r8") = 0;

		result = 157; /* prctl */
		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"((long)PERFGATE_PRCTL_), "S"(operation), "d"(argument),
				   "r"(fourth), "r"(fifth)
				 : "rcx", "r11", "cc", "memory");
	} while (result == -EINTR);
}
#elif defined(__aarch64__) && defined(__LP64__)
static inline PERFGATE_INLINE_ void perfgate_announce_(unsigned long operation, void *argument)
{
	long result;

	do {
		register long first __asm__("x0") = PERFGATE_PRCTL_;
		register unsigned long second __asm__("x1") = operation;
		register void *third __asm__("x2") = argument;
		register long fourth __asm__("x3") = 0;
		register long fifth __asm__("x4") = 0;
		register long number __asm__("x8") = 167; /* prctl */

		__asm__ volatile("svc 0"
				 : "+r"(first)
				 : "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(number)
				 : "memory");
		result = first;
	} while (result == -EINTR);
}
#else
static PERFGATE_SLOW_ void perfgate_announce_(unsigned long operation, void *argument)
{
	const int error = errno;

	perfgate_prctl_(PERFGATE_PRCTL_, operation, argument, PERFGATE_NULL_);
	errno = error;
}
#endif

static inline PERFGATE_INLINE_ void perfgate_tell_(struct perfgate_marker_ *block,
						   unsigned long operation, void *argument)
{
	typedef void hook_function(struct perfgate_marker_ *, unsigned long, void *);
	const uintptr_t hook = block->hook & UINTPTR_MAX;

	if (hook)
		((hook_function *)hook)(block, operation, argument);
	else
		perfgate_announce_(operation, argument);
	/* --function cannot find the return of a function that ends in a jump through a pointer. */
	__asm__ volatile("");
}

static inline PERFGATE_INLINE_ void perfgate_notify_(struct perfgate_marker_ *block,
						     unsigned long operation)
{
	perfgate_tell_(block, operation, PERFGATE_NULL_);
}

static PERFGATE_SLOW_ void perfgate_misused_(struct perfgate_marker_ *block)
{
	if (block->hears_spans)
		perfgate_notify_(block, PERFGATE_MARKER_MISUSED_);
}

static inline PERFGATE_INLINE_ int perfgate_is_span_(uint64_t name)
{
	return (name & PERFGATE_MARKER_IN_SPAN_) == PERFGATE_MARKER_IN_SPAN_;
}

/* A sample cannot bring a page in, so the marker does. */
static inline PERFGATE_INLINE_ char perfgate_touch_(const volatile char *byte)
{
	return *byte;
}

/* Returns 0 for a name that may be null or reach into the next page, and touches any other. */
static inline PERFGATE_INLINE_ int perfgate_touch_quickly_(const char *name)
{
	if (__builtin_constant_p(__builtin_strlen(name)))
		perfgate_touch_(name + __builtin_strlen(name));
	else if (!(((uintptr_t)name + PERFGATE_MAX_NAME_ + 1) & 0xf00))
		return 0;
	perfgate_touch_(name);
	return 1;
}

static inline PERFGATE_INLINE_ int perfgate_repeats_(const struct perfgate_marker_ *block,
						     uint32_t depth, const char *name)
{
	uintptr_t top;

	if (depth <= PERFGATE_MARKER_PLAIN_SLOTS_)
		return 0;
	top = block->name[depth - 1] & UINTPTR_MAX;
	return depth >= PERFGATE_MARKER_SLOTS_ ||
	       (name && top > 1 && !perfgate_is_span_(block->name[depth - 1]) &&
		!strncmp((const char *)top, name, PERFGATE_MAX_NAME_));
}

static PERFGATE_SLOW_ void perfgate_push_any_(const char *name)
{
	struct perfgate_marker_ *block = perfgate_registered_();
	const uint32_t state = block->state, depth = state & PERFGATE_MARKER_DEPTH_;
	int length = name && perfgate_touch_quickly_(name) ? PERFGATE_MAX_NAME_ + 1 : 0;

	while (name && length <= PERFGATE_MAX_NAME_ && perfgate_touch_(name + length))
		length++;
	if (perfgate_repeats_(block, depth, name)) {
		block->repeats[depth - 1]++;
		return;
	}
	/* No name at all becomes one that cannot be read. */
	perfgate_fill_(block, state, name ? (uintptr_t)name : 1);
	if (depth < block->notify)
		perfgate_notify_(block, PERFGATE_MARKER_PUSHED_);
}

static PERFGATE_SLOW_ void perfgate_pop_any_(void)
{
	struct perfgate_marker_ *block = perfgate_registered_();
	const uint32_t state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	const uint32_t slot = state & PERFGATE_MARKER_DEPTH_;

	if (slot >= PERFGATE_MARKER_SLOTS_) {
		block->stray_pops += block->stray_pops < UINT32_MAX;
		if (block->notify)
			perfgate_notify_(block, PERFGATE_MARKER_POPPED_);
	} else if (block->repeats[slot]) {
		block->repeats[slot]--;
	} else {
		/* A region around a span is ending first. It will end when the span is left. */
		if (perfgate_is_span_(block->name[slot]) && block->hears_spans) {
			block->early_leaves++;
			perfgate_misused_(block);
		}
		perfgate_empty_(block, state);
		if (slot < block->notify)
			perfgate_notify_(block, PERFGATE_MARKER_POPPED_);
	}
}

/* The usual reason to be here is that somebody listens, and that needs few steps. */
static PERFGATE_SLOW_ void perfgate_push_slowly_(const char *name)
{
	struct perfgate_marker_ *block = perfgate_block_;
	const uint32_t state = block->state, depth = state & PERFGATE_MARKER_DEPTH_;

	if (depth < block->notify && depth < PERFGATE_MARKER_PLAIN_SLOTS_ &&
	    perfgate_touch_quickly_(name)) {
		perfgate_fill_(block, state, (uintptr_t)name);
		perfgate_notify_(block, PERFGATE_MARKER_PUSHED_);
	} else {
		perfgate_push_any_(name);
	}
}

static PERFGATE_SLOW_ void perfgate_pop_slowly_(void)
{
	struct perfgate_marker_ *block = perfgate_block_;
	const uint32_t state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	const uint32_t slot = state & PERFGATE_MARKER_DEPTH_;

	if (slot < block->notify && slot < PERFGATE_MARKER_PLAIN_SLOTS_ &&
	    (int64_t)block->name[slot] >= 0) {
		perfgate_empty_(block, state);
		perfgate_notify_(block, PERFGATE_MARKER_POPPED_);
	} else {
		perfgate_pop_any_();
	}
}

/* Returns the region's slot. */
static inline PERFGATE_INLINE_ unsigned int perfgate_begin_block_(const char *name)
{
	struct perfgate_marker_ *block = perfgate_block_;
	const uint32_t state = block->state;

	if ((state & PERFGATE_MARKER_DEPTH_) < block->fast && perfgate_touch_quickly_(name)) {
		perfgate_fill_(block, state, (uintptr_t)name);
		return state & PERFGATE_MARKER_DEPTH_;
	}
	/* By this text, perfgate record knows that the program has names. */
	__asm__ volatile("" : : "r"("PERFGATE_HAS_NAMES"));
	perfgate_push_slowly_(name);
	return (perfgate_block_->state - 1) & PERFGATE_MARKER_DEPTH_;
}

static inline PERFGATE_INLINE_ void perfgate_region_push(const char *name)
{
	(void)perfgate_begin_block_(name);
}

static inline PERFGATE_INLINE_ void perfgate_region_pop(void)
{
	struct perfgate_marker_ *block;
	uint32_t state;

	PERFGATE_BARRIER_();
	block = perfgate_block_;
	state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	if ((state & PERFGATE_MARKER_DEPTH_) < block->fast)
		perfgate_empty_(block, state);
	else
		perfgate_pop_slowly_();
}

/*
 * Regions that were left open inside the block, as by an exception or a return, end with it. So one
 * that ends after the region around it, as under coroutines, has ended already.
 */
static PERFGATE_SLOW_ void perfgate_end_any_(unsigned int slot, const char *name)
{
	struct perfgate_marker_ *block = perfgate_registered_();
	const int is_gone = (block->state & PERFGATE_MARKER_DEPTH_) <= slot;
	const uint32_t owed = block->early_leaves;

	if (block->hears_spans && name &&
	    (is_gone ||
	     (slot < PERFGATE_MARKER_PLAIN_SLOTS_ && block->name[slot] != (uintptr_t)name)))
		perfgate_tell_(block, PERFGATE_MARKER_OVERTAKEN_, (void *)(uintptr_t)name);
	if (is_gone)
		return;
	while ((block->state & PERFGATE_MARKER_DEPTH_) > slot + 1)
		perfgate_pop_any_();
	perfgate_pop_any_();
	block->early_leaves = owed;
}

static PERFGATE_SLOW_ void perfgate_end_slowly_(unsigned int slot, const char *name)
{
	struct perfgate_marker_ *block = perfgate_block_;
	const uint32_t state = block->state + PERFGATE_MARKER_CHANGE_ - 1;

	if ((uint8_t)state == slot && slot < block->notify && slot < PERFGATE_MARKER_PLAIN_SLOTS_ &&
	    block->name[slot] == (uintptr_t)name) {
		perfgate_empty_(block, state);
		perfgate_notify_(block, PERFGATE_MARKER_POPPED_);
	} else {
		perfgate_end_any_(slot, name);
	}
}

static inline PERFGATE_INLINE_ void perfgate_end_guard_(const struct perfgate_guard_ *guard)
{
	struct perfgate_marker_ *block;
	uint32_t state;

	PERFGATE_BARRIER_();
	block = perfgate_block_;
	state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	if (__builtin_expect((uint8_t)state == (uint8_t)guard->slot && guard->slot < block->fast,
			     1)) {
		PERFGATE_BARRIER_();
		block->name[guard->slot] = 0;
		__atomic_store_n(&block->state, state, __ATOMIC_RELEASE);
		PERFGATE_BARRIER_();
	} else {
		perfgate_end_slowly_(guard->slot, guard->name);
	}
}

static inline PERFGATE_INLINE_ int perfgate_spans_are_unheard_(const struct perfgate_marker_ *block)
{
	return block->fast > block->hears_spans;
}

static PERFGATE_SLOW_ void perfgate_span_begin_slowly_(struct perfgate_span *span)
{
	struct perfgate_marker_ *block = perfgate_registered_();

	span->state_ = block->state;
	if (block->hears_spans)
		perfgate_tell_(block, PERFGATE_MARKER_SPAN_BEGUN_, span);
}

static inline PERFGATE_INLINE_ void perfgate_span_start_(struct perfgate_span *span, uintptr_t name)
{
	const struct perfgate_marker_ *block = perfgate_block_;

	span->check_ = PERFGATE_SPAN_OPEN_;
	span->inside_ = span->key_ = 0;
	span->name_ = name;
	span->state_ = block->state;
	span->note_[0] = 0;
	if (perfgate_spans_are_unheard_(block))
		return;
	__asm__ volatile("" : : "r"("PERFGATE_HAS_NAMES"));
	perfgate_span_begin_slowly_(span);
}

static inline PERFGATE_INLINE_ void perfgate_span_begin(struct perfgate_span *span,
							const char *name)
{
	if (name)
		perfgate_touch_(name);
	perfgate_span_start_(span, name ? (uintptr_t)name : 1);
}

static inline PERFGATE_INLINE_ void perfgate_span_carry(struct perfgate_span *span)
{
	perfgate_span_start_(span, 0);
}

static PERFGATE_SLOW_ void perfgate_span_note_slowly_(struct perfgate_span *span, const char *text)
{
	int length = 0;

	for (; text && length < PERFGATE_MAX_NAME_ && text[length]; length++)
		span->note_[length] = text[length];
	span->note_[length] = 0;
}

static inline PERFGATE_INLINE_ void perfgate_span_note(struct perfgate_span *span, const char *text)
{
	if (span->key_)
		perfgate_span_note_slowly_(span, text);
}

/* Keeps the time for which any thread has been in the span. The step is 1 or -1. */
static inline PERFGATE_INLINE_ void perfgate_span_count_(struct perfgate_span *span, int step,
							 uint64_t time_ns)
{
	const uint64_t time = time_ns << PERFGATE_SPAN_THREAD_BITS_;
	uint64_t inside = __atomic_load_n(&span->inside_, __ATOMIC_RELAXED), next;

	do {
		const uint16_t threads = (uint16_t)inside;

		if (span->check_ != PERFGATE_SPAN_OPEN_ || (step < 0 && !threads))
			return;
		next = step > 0 ? inside + 1 - (threads ? 0 : time) :
				  inside - 1 + (threads > 1 ? 0 : time);
	} while (!__atomic_compare_exchange_n(&span->inside_, &inside, next, 1, __ATOMIC_RELAXED,
					      __ATOMIC_RELAXED));
}

static inline PERFGATE_INLINE_ uint64_t perfgate_span_slot_(const struct perfgate_span *span)
{
	return (uintptr_t)span | PERFGATE_MARKER_IN_SPAN_;
}

static PERFGATE_SLOW_ void perfgate_span_enter_slowly_(struct perfgate_span *span)
{
	struct perfgate_marker_ *block = perfgate_registered_();
	const uint32_t state = block->state, depth = state & PERFGATE_MARKER_DEPTH_;

	if (depth >= PERFGATE_MARKER_SLOTS_) {
		block->repeats[PERFGATE_MARKER_SLOTS_ - 1]++;
		return;
	}
	perfgate_fill_(block, state, perfgate_span_slot_(span));
	if (depth >= block->notify)
		return;
	perfgate_notify_(block, PERFGATE_MARKER_PUSHED_);
	if (span->check_ == PERFGATE_SPAN_OPEN_)
		perfgate_span_count_(span, 1, block->time_ns);
	else if (span->check_ != PERFGATE_SPAN_ENDED_)
		perfgate_misused_(block);
}

static inline PERFGATE_INLINE_ void perfgate_span_enter(struct perfgate_span *span)
{
	struct perfgate_marker_ *block = perfgate_block_;
	const uint32_t state = block->state;

	if ((state & PERFGATE_MARKER_DEPTH_) < block->fast)
		perfgate_fill_(block, state, perfgate_span_slot_(span));
	else
		perfgate_span_enter_slowly_(span);
}

/* Makes the span's slot the top one, ending what was left open inside. Returns 0 if there is none. */
static PERFGATE_SLOW_ int perfgate_span_uncover_(struct perfgate_marker_ *block, uint64_t wanted)
{
	uint32_t depth = block->state & PERFGATE_MARKER_DEPTH_;

	if (depth == PERFGATE_MARKER_SLOTS_ && block->repeats[depth - 1]) {
		block->repeats[depth - 1]--;
		return 0;
	}
	while (depth && depth <= PERFGATE_MARKER_SLOTS_ &&
	       (block->name[depth - 1] | 1) != (wanted | 1))
		depth--;
	if (!depth && block->early_leaves) {
		block->early_leaves--;
		perfgate_pop_any_();
		return 0;
	}
	if (!depth || depth != (block->state & PERFGATE_MARKER_DEPTH_))
		perfgate_misused_(block);
	while (depth && (block->state & PERFGATE_MARKER_DEPTH_) > depth) {
		const uint32_t owed = block->early_leaves;

		perfgate_pop_any_();
		block->early_leaves = owed;
	}
	return depth && depth <= PERFGATE_MARKER_SLOTS_;
}

static PERFGATE_SLOW_ void perfgate_span_leave_slowly_(struct perfgate_span *span)
{
	struct perfgate_marker_ *block = perfgate_registered_();
	const uint64_t wanted = perfgate_span_slot_(span);
	uint32_t state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	int is_there = 1;

	if ((uint8_t)state >= PERFGATE_MARKER_PLAIN_SLOTS_ ||
	    block->name[(uint8_t)state] != wanted) {
		if (!perfgate_span_uncover_(block, wanted))
			return;
		state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
		is_there = block->name[(uint8_t)state] == wanted;
	}
	perfgate_empty_(block, state);
	if ((uint8_t)state >= block->notify)
		return;
	perfgate_tell_(block, PERFGATE_MARKER_POPPED_, (void *)PERFGATE_MARKER_LEFT_);
	if (is_there)
		perfgate_span_count_(span, -1, block->time_ns);
}

static inline PERFGATE_INLINE_ void perfgate_span_leave(struct perfgate_span *span)
{
	struct perfgate_marker_ *block;
	uint32_t state;

	PERFGATE_BARRIER_();
	block = perfgate_block_;
	state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	if ((state & PERFGATE_MARKER_DEPTH_) < block->fast &&
	    block->name[state & PERFGATE_MARKER_DEPTH_] == perfgate_span_slot_(span))
		perfgate_empty_(block, state);
	else
		perfgate_span_leave_slowly_(span);
}

static PERFGATE_SLOW_ void perfgate_span_end_slowly_(struct perfgate_span *span)
{
	struct perfgate_marker_ *block = perfgate_registered_();
	const uint32_t depth = block->state & PERFGATE_MARKER_DEPTH_;
	uint32_t slot;
	int is_inside = 0;

	if (span->check_ != PERFGATE_SPAN_OPEN_) {
		perfgate_misused_(block);
		return;
	}
	for (slot = 0; slot < depth && slot < PERFGATE_MARKER_SLOTS_; slot++)
		is_inside |= block->name[slot] == perfgate_span_slot_(span);
	if (block->hears_spans && (span->name_ || is_inside))
		perfgate_tell_(block, PERFGATE_MARKER_SPAN_ENDED_, span);
	span->check_ = PERFGATE_SPAN_ENDED_;
	/* The span may be freed before this thread leaves it. The lowest bit says not to look. */
	while (is_inside && slot--)
		block->name[slot] |= block->name[slot] == perfgate_span_slot_(span);
}

static inline PERFGATE_INLINE_ void perfgate_span_end(struct perfgate_span *span)
{
	if (perfgate_spans_are_unheard_(perfgate_block_))
		span->check_ = PERFGATE_SPAN_ENDED_;
	else
		perfgate_span_end_slowly_(span);
}

static inline PERFGATE_INLINE_ void perfgate_region_open(void)
{
	perfgate_prctl_(PR_TASK_PERF_EVENTS_ENABLE, 0, PERFGATE_NULL_, PERFGATE_NULL_);
}

static inline PERFGATE_INLINE_ void perfgate_region_close(void)
{
	perfgate_prctl_(PR_TASK_PERF_EVENTS_DISABLE, 0, PERFGATE_NULL_, PERFGATE_NULL_);
}

#ifdef __cplusplus
}
#pragma GCC diagnostic pop
#endif

#endif /* PERFGATE_DISABLE */

static inline PERFGATE_INLINE_ struct perfgate_guard_ perfgate_begin_guard_(const char *name)
{
	struct perfgate_guard_ guard;

	guard.slot = perfgate_begin_block_(name);
	guard.name = name;
	return guard;
}

#define PERFGATE_JOIN_(left, right) left##right
#define PERFGATE_GUARD_(number) PERFGATE_JOIN_(perfgate_guard_, number)
#define PERFGATE_REGION(name)                                                                      \
	__attribute__((__cleanup__(perfgate_end_guard_), __unused__)) const struct perfgate_guard_ \
	PERFGATE_GUARD_(__COUNTER__) = perfgate_begin_guard_(name)

#ifdef __cplusplus
/* Keeps the gate open from its declaration to the end of the block. */
struct perfgate_region {
	perfgate_region()
	{
		perfgate_region_open();
	}

	~perfgate_region()
	{
		perfgate_region_close();
	}

	/* This forbids copying and assignment too. */
	perfgate_region(perfgate_region &&) = delete;
};

/* Files that are built with and without PERFGATE_DISABLE must not share these classes' functions. */
#ifdef PERFGATE_DISABLE
#define PERFGATE_VARIANT_ disabled_
#define PERFGATE_APART_
#else
#define PERFGATE_VARIANT_ enabled_
#define PERFGATE_APART_ __attribute__((__noinline__))
#endif

namespace perfgate
{
inline namespace PERFGATE_VARIANT_
{
/* A call from its construction to its destruction. With no name, a job that carries the present path. */
class span
{
	perfgate_span state_;

public:
	span()
	{
		perfgate_span_carry(&state_);
	}

	explicit span(const char *name)
	{
		perfgate_span_begin(&state_, name);
	}

	~span()
	{
		perfgate_span_end(&state_);
	}

	span(span &&) = delete;

	void note(const char *text)
	{
		perfgate_span_note(&state_, text);
	}

	perfgate_span *get()
	{
		return &state_;
	}
};

/* Keeps the thread in a span to the end of the block. An outer scope is one of the same coroutine. */
class scope
{
	perfgate_span *span_;
	scope *outer_;
	bool entered_ = false;

	/* Not inlined, since a coroutine may go on with another thread's thread-local data. */
	PERFGATE_APART_ void enter()
	{
		if (outer_)
			outer_->enter();
		if (!entered_)
			perfgate_span_enter(span_);
		entered_ = true;
	}

	PERFGATE_APART_ void leave(bool all)
	{
		if (entered_)
			perfgate_span_leave(span_);
		entered_ = false;
		if (all && outer_)
			outer_->leave(true);
	}

public:
	explicit scope(span &entered, scope *outer = nullptr) : span_(entered.get()), outer_(outer)
	{
		enter();
	}

	~scope()
	{
		leave(false);
	}

	scope(scope &&) = delete;

#ifdef __cpp_impl_coroutine
	/* co_await in(awaitable) leaves the span for as long as the coroutine is suspended. */
	template <class Awaitable> auto operator()(Awaitable &&awaitable)
	{
		return awaiter<decltype(awaiter_of(static_cast<Awaitable &&>(awaitable), 0))>{
			this, awaiter_of(static_cast<Awaitable &&>(awaitable), 0)
		};
	}

private:
	template <class Type>
	static auto awaiter_of(Type &&awaited, int)
		-> decltype(static_cast<Type &&>(awaited).operator co_await())
	{
		return static_cast<Type &&>(awaited).operator co_await();
	}

	template <class Type>
	static auto awaiter_of(Type &&awaited, long)
		-> decltype(operator co_await(static_cast<Type &&>(awaited)))
	{
		return operator co_await(static_cast<Type &&>(awaited));
	}

	template <class Type, class... None> static Type &awaiter_of(Type &&awaited, long, None...)
	{
		return awaited;
	}

	template <class Inner> struct awaiter {
		scope *in;
		Inner inner;

		bool await_ready()
		{
			return inner.await_ready();
		}

		template <class Handle> auto await_suspend(Handle handle)
		{
			in->leave(true);
			return inner.await_suspend(handle);
		}

		decltype(auto) await_resume()
		{
			in->enter();
			return inner.await_resume();
		}
	};
#endif
};

/* A span with its scope: a region for a coroutine, which passes each of its co_awaits through it. */
class async_region : public span, public scope
{
public:
	explicit async_region(const char *name) : span(name), scope(static_cast<span &>(*this))
	{
	}

	async_region(const char *name, scope &outer) : span(name), scope(*this, &outer)
	{
	}
};
} // namespace PERFGATE_VARIANT_
} /* namespace perfgate */
#endif

#endif /* PERFGATE_REGION_H */
