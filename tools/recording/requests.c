// SPDX-License-Identifier: MIT
/* Answers the tasks that wait for perfgate, in a prctl or in the recorder. */
#include <errno.h>
#include <fcntl.h>
#include <linux/audit.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launch/filter.h"
#include "recording/blocks.h"
#include "recording/census.h"
#include "recording/counting.h"
#include "recording/follow.h"
#include "recording/memory.h"
#include "recording/requests.h"
#include "recording/threads.h"

#define MOST_THREADS (ARENA_BYTES / ARENA_PAGE)

static void give_descriptor(int listener, __u64 id, int fd)
{
	struct seccomp_notif_addfd added = { .id = id, .srcfd = fd, .newfd_flags = O_CLOEXEC };
	struct seccomp_notif_resp answer = { .id = id };

	answer.val = fd < 0 ? -1 : ioctl(listener, SECCOMP_IOCTL_NOTIF_ADDFD, &added);
	answer.error = answer.val < 0 ? -EMFILE : 0;
	ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static void pass_marker(struct task *task, uint64_t operation, uint64_t argument)
{
	struct remote_mark remote;

	if (!blocks_read(task, operation, argument, &remote))
		return;
	counting_recall(task);
	if (!threads_make_remote(task)) {
		arena->unrecorded_calls++;
		return;
	}
	follow_marker(task, &remote.mark, 0);
	blocks_answer(task, &remote);
}

/* Returns whether it has answered. */
static bool serve_prctl(int listener, const struct seccomp_notif *request, struct task *task)
{
	uint64_t mask = request->data.arch & __AUDIT_ARCH_64BIT ? UINT64_MAX : UINT32_MAX;
	uint64_t operation = request->data.args[1] & mask, first = request->data.args[2] & mask;
	int option = (int)request->data.args[0];

	if (option != PERFGATE_PRCTL) {
		follow_call(task, option == PR_TASK_PERF_EVENTS_ENABLE,
			    operation == PERFGATE_PROXY_CALL);
	} else if (operation == RECORDER_GET_GROUP || operation == RECORDER_GET_COUNTER) {
		give_descriptor(listener, request->id,
				counting_lent_fd(task, first, operation == RECORDER_GET_GROUP));
		return true;
	} else if (operation == PERFGATE_MARKER_REGISTER) {
		SHARED_STORE(arena->has_threads, true);
		if (!ioctl(listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->id))
			census.findings.unreachable |=
				!blocks_register(task, first, request->data.args[3] & mask);
	} else if (operation == PERFGATE_MARKER_MISUSED) {
		__atomic_add_fetch(&arena->misused_spans, 1, __ATOMIC_RELAXED);
	} else if (operation == PERFGATE_MARKER_OVERTAKEN) {
		if (!__atomic_fetch_add(&arena->overtaken_regions, 1, __ATOMIC_RELAXED))
			blocks_read_name(task, first, arena->overtaken_name);
	} else {
		pass_marker(task, operation, first);
	}
	return false;
}

/*
 * Any other call is a new task's first, and catching up is all that it waits for. A task that is not known
 * has none of perf's events either, as after the exec of a setuid program.
 */
void requests_answer_call(int listener, struct seccomp_notif *request)
{
	struct task *task;

	memset(request, 0, sizeof(*request));
	if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, request))
		return;
	follow_catch_up();
	task = tasks_find_live(request->pid);
	if (task && !filter_is_prctl(&request->data))
		follow_first_call(task, request->data.args[0]);
	else if (task && serve_prctl(listener, request, task))
		return;
	filter_let_through(listener, request->id);
}

/* A thread that found no room for a copy of its span has one that cannot be read. */
static void pass_request(struct task *task, struct thread *thread, enum request request)
{
	struct perfgate_span_data span = { 0 };
	void *shared = thread->request_span ? arena_at(arena, thread->request_span) : NULL;
	char name[NAME_BYTES];
	struct mark mark = { request == REQUEST_CARRY ? REQUEST_BEGIN : request,
			     request == REQUEST_PUSH || request == REQUEST_BEGIN ? name : NULL,
			     request >= REQUEST_ENTER ? &span : NULL, task->pid };

	memcpy(name, thread->request_name, sizeof(name));
	if (mark.span && shared)
		memcpy(&span, shared, sizeof(span));
	follow_marker(task, &mark, thread->request_ns);
	if (mark.span && shared)
		memcpy(shared, &span, sizeof(span));
}

static void answer_thread(struct thread *thread)
{
	struct task *task = tasks_find_live(thread->tid);
	enum request request = thread->request;

	if (!task || !task->trail || task->trail->thread != thread)
		thread->is_unwanted = true;
	else if (request == REQUEST_JOIN)
		follow_join(task);
	else
		pass_request(task, thread, request);
	SHARED_STORE(thread->request, REQUEST_NONE);
	syscall(SYS_futex, &thread->request, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void requests_answer_threads(void)
{
	arena_ref next = __atomic_exchange_n(&arena->asking_threads, 0, __ATOMIC_ACQUIRE);

	for (size_t left = MOST_THREADS; next && left--;) {
		struct thread *thread = arena_at(arena, next);

		next = thread->next_asking;
		follow_catch_up();
		if (thread->request != REQUEST_NONE)
			answer_thread(thread);
	}
}
