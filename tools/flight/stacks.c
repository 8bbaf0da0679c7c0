// SPDX-License-Identifier: MIT
/*
 * The stacks of long waits, read from outside while they last. The thread is neither stopped nor signalled.
 * Unlike a sample at each context switch, this costs short waits nothing, needs neither frame pointers nor
 * the right to sample the kernel, and works for a wait that never ends.
 */
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "flight/stacks.h"
#include "util/containers.h"

#define STACK_BYTES 8192
#define PIECE_BYTES 4096
#define MOST_COPIES 256

/* The registers that perf asks for. All but these two are unknown, and the unwinding ends where it needs one. */
#ifdef __aarch64__
#define REGISTERS ((1ULL << 33) - 1)
#define SP_REGISTER 31
#define PC_REGISTER 32
#else
#define REGISTERS 0xff0fffULL
#define SP_REGISTER 7
#define PC_REGISTER 8
#endif

static struct stack_copy *copies;

const struct stack_copy *stacks_find(uint32_t tid, uint64_t from_ns, uint64_t to_ns)
{
	for_each(copy, copies) {
		if (copy->tid == tid && copy->before_ns >= from_ns && copy->after_ns <= to_ns)
			return copy;
	}
	return NULL;
}

/* The line ends with the two, unless it is "running". */
static bool read_registers(const struct call *call, struct stack_copy *copy)
{
	uint64_t *registers[] = { &copy->pc, &copy->sp };
	char path[64], line[256] = "", *space;
	bool is_read;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/task/%u/syscall", call->pid, call->tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	is_read = read(fd, line, sizeof(line) - 1) > 0;
	close(fd);
	for (size_t i = 0; is_read && i < ARRAY_SIZE(registers) && (space = strrchr(line, ' '));
	     i++) {
		*registers[i] = strtoull(space, NULL, 16);
		*space = '\0';
	}
	return copy->pc && copy->sp;
}

/* The stack may end sooner, and a read fails for the whole of a piece. */
static void read_memory(struct stack_copy *copy)
{
	struct iovec local = { bytes_add(&copy->memory, NULL, STACK_BYTES), STACK_BYTES };
	struct iovec pieces[STACK_BYTES / PIECE_BYTES + 1];
	uint64_t at = copy->sp;
	ssize_t got;

	for (size_t i = 0; i < ARRAY_SIZE(pieces); at += pieces[i++].iov_len)
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		pieces[i] = (struct iovec){ (void *)at, PIECE_BYTES - at % PIECE_BYTES };
	got = process_vm_readv((pid_t)copy->tid, &local, 1, pieces, ARRAY_SIZE(pieces), 0);
	copy->memory.size = got > 0 ? got - got % sizeof(uint64_t) : 0;
}

static void drop_oldest(void)
{
	bytes_free(&copies->memory);
	arrdel(copies, 0);
}

bool stacks_take(const struct call *call)
{
	struct stack_copy copy = { call->tid, .before_ns = monotonic_ns() };

	if (!call->wait_ns || call->wait_kind != PERFGATE_WAIT_BLOCKED ||
	    stacks_find(call->tid, call->wait_ns, UINT64_MAX))
		return false;
	if (!read_registers(call, &copy))
		return true;
	read_memory(&copy);
	copy.after_ns = monotonic_ns();
	if (arrlen(copies) == MOST_COPIES)
		drop_oldest();
	arrput(copies, copy);
	return true;
}

bool stacks_are_kept(void)
{
	return arrlen(copies);
}

void stacks_forget(uint64_t time_ns)
{
	while (arrlen(copies) && copies->after_ns < time_ns)
		drop_oldest();
}

void stacks_describe(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = REGISTERS;
	attr->sample_stack_user = STACK_BYTES;
	attr->exclude_callchain_user = 1;
}

static void put_kernels_chain(struct bytes *body, struct cursor chain)
{
	uint64_t length = cursor_u64(&chain), count = 0;
	const char *first = chain.at;

	while (count < length && cursor_u64(&chain) != (uint64_t)PERF_CONTEXT_USER)
		count++;
	bytes_add_u64(body, count);
	bytes_add(body, first, count * sizeof(uint64_t));
}

void stacks_put(struct bytes *out, const struct parsed_sample *sample,
		const struct stack_copy *copy)
{
	put_kernels_chain(out, sample->chain);
	bytes_add(out, sample->raw.at, sample->raw.end - sample->raw.at);
	bytes_add_u64(out, PERF_SAMPLE_REGS_ABI_64);
	for (int i = 0; i < 64; i++) {
		if (i == PC_REGISTER || i == SP_REGISTER)
			bytes_add_u64(out, i == PC_REGISTER ? copy->pc : copy->sp);
		else if (REGISTERS >> i & 1)
			bytes_add_u64(out, 0);
	}
	bytes_add_u64(out, copy->memory.size);
	bytes_add(out, copy->memory.data, copy->memory.size);
	if (copy->memory.size)
		bytes_add_u64(out, copy->memory.size);
}
