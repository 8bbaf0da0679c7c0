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
 *   perfgate_region_open(), perfgate_region_close()   the two prctl calls, which do not nest
 *
 * Names that end in an underscore are private.
 */
#ifndef PERFGATE_REGION_H
#define PERFGATE_REGION_H

#define PERFGATE_INLINE_ __attribute__((__always_inline__, __unused__))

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

static inline PERFGATE_INLINE_ unsigned int perfgate_begin_block_(const char *name)
{
	(void)name;
	return 0;
}

static inline PERFGATE_INLINE_ void perfgate_end_block_(const unsigned int *depth)
{
	(void)depth;
}

#else

#include <errno.h>
#include <stdint.h>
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
	PERFGATE_MARKER_SLOTS_ = 72,
	PERFGATE_MARKER_PLAIN_SLOTS_ = 32,
	PERFGATE_MARKER_DEPTH_ = 0xff,
	PERFGATE_MARKER_CHANGE_ = 0x100,
	PERFGATE_MAX_NAME_ = 127,
	PERFGATE_RECORDER_TOKEN_BYTES_ = 32,
	PERFGATE_RECORDER_CODE_BYTES_ = 0x10000
};

struct perfgate_marker_ {
	uint32_t state, fast, notify, stray_pops;
	uint64_t self, hook, reserved[4];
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
						   uintptr_t name)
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

#if defined(__x86_64__) && defined(__LP64__)
/* The C library's wrapper, and saving errno from it, would cost as much as the rest of a marker. */
static inline PERFGATE_INLINE_ void perfgate_announce_(unsigned long operation)
{
	register long fourth __asm__("r10") = 0;
	register long fifth __asm__("r8") = 0;
	long result;

	do {
		result = 157; /* prctl */
		__asm__ volatile("syscall"
				 : "+a"(result)
				 : "D"((long)PERFGATE_PRCTL_), "S"(operation), "d"(0L), "r"(fourth),
				   "r"(fifth)
				 : "rcx", "r11", "cc", "memory");
	} while (result == -EINTR);
}
#else
static PERFGATE_SLOW_ void perfgate_announce_(unsigned long operation)
{
	const int error = errno;

	perfgate_prctl_(PERFGATE_PRCTL_, operation, PERFGATE_NULL_, PERFGATE_NULL_);
	errno = error;
}
#endif

static inline PERFGATE_INLINE_ void perfgate_notify_(struct perfgate_marker_ *block,
						     unsigned long operation)
{
	typedef void hook_function(struct perfgate_marker_ *, unsigned long);
	const uintptr_t hook = block->hook & UINTPTR_MAX;

	if (hook)
		((hook_function *)hook)(block, operation);
	else
		perfgate_announce_(operation);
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
	       (name && top > 1 && !strncmp((const char *)top, name, PERFGATE_MAX_NAME_));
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

	if (slot < block->notify && slot < PERFGATE_MARKER_PLAIN_SLOTS_) {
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

/* Regions that were left open inside the block, as by an exception or a return, end with it. */
static PERFGATE_SLOW_ void perfgate_pop_through_(unsigned int slot)
{
	while ((perfgate_registered_()->state & PERFGATE_MARKER_DEPTH_) > slot + 1)
		perfgate_pop_any_();
	perfgate_pop_any_();
}

static inline PERFGATE_INLINE_ void perfgate_end_block_(const unsigned int *slot)
{
	struct perfgate_marker_ *block;
	uint32_t state;

	PERFGATE_BARRIER_();
	block = perfgate_block_;
	state = block->state + PERFGATE_MARKER_CHANGE_ - 1;
	if (__builtin_expect((uint8_t)state != (uint8_t)*slot, 0)) {
		perfgate_pop_through_(*slot);
	} else if (*slot < block->fast) {
		PERFGATE_BARRIER_();
		block->name[*slot] = 0;
		__atomic_store_n(&block->state, state, __ATOMIC_RELEASE);
		PERFGATE_BARRIER_();
	} else {
		perfgate_pop_slowly_();
	}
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

#define PERFGATE_JOIN_(left, right) left##right
#define PERFGATE_GUARD_(number) PERFGATE_JOIN_(perfgate_guard_, number)
#define PERFGATE_REGION(name)                                                            \
	__attribute__((__cleanup__(perfgate_end_block_), __unused__)) const unsigned int \
	PERFGATE_GUARD_(__COUNTER__) = perfgate_begin_block_(name)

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
#endif

#endif /* PERFGATE_REGION_H */
