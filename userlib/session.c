// SPDX-License-Identifier: MIT
/* A session: the open device, and one function for each of its ioctls. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <perfgate.h>

#include "internal.h"

struct perfgate_session {
	int fd;
};

PERFGATE_EXPORT const char *perfgate_version(void)
{
	return PERFGATE_VERSION;
}

static int request(struct perfgate_session *session, unsigned long command, void *argument,
		   const char *action, const struct perfgate__cause *causes)
{
	static const struct perfgate__cause common[] = {
		{ EINVAL, "the module does not know a flag, value or size that was given" },
		{ E2BIG, "the struct is larger than the module accepts" },
		{ ENOTTY, "the module is too old for that. Upgrade it, and load it again" },
		{ 0 },
	};

	if (!TEMP_FAILURE_RETRY(ioctl(session->fd, command, argument)))
		return 0;
	if (errno == EINVAL || errno == E2BIG || errno == ENOTTY)
		causes = common;
	return perfgate__explain(errno, action, causes);
}

/* For a struct that the module fills. Each begins with its size, in 32 bits. */
static int query(struct perfgate_session *session, unsigned long command, void *result, size_t size,
		 const char *action)
{
	uint32_t size_field = size;

	if (!result || size < sizeof(size_field) || size != size_field)
		return perfgate__fail(EINVAL, "cannot %s: pass a struct and its sizeof", action);
	memcpy(result, &size_field, sizeof(size_field));
	return request(session, command, result, action, NULL);
}

/* For one of a series. Returns 1, 0 past its end, or -1. */
static int query_next(struct perfgate_session *session, unsigned long command, void *result,
		      size_t size, const char *action)
{
	if (!query(session, command, result, size, action))
		return 1;
	return errno == ENOENT ? 0 : -1;
}

static int open_device(void)
{
	static const struct perfgate__cause causes[] = {
		{ ENOENT,
		  "the module is loaded, but its device is missing here. In a container, pass it in: --device " PERFGATE_DEVICE },
		{ EACCES,
		  "permission denied. It is meant for all: sudo chmod 666 " PERFGATE_DEVICE },
		{ EPERM, "a device policy forbids it. In a container: --device " PERFGATE_DEVICE },
		{ EDQUOT,
		  "this user has too many sessions. End some, or raise the module's max_sessions" },
		{ 0 },
	};
	int fd = open(PERFGATE_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd < 0 && (errno == ENOENT || errno == ENODEV || errno == ENXIO)) {
		if (access("/sys/module/perfgate", F_OK) && perfgate__load_module())
			return -1;
		fd = open(PERFGATE_DEVICE, O_RDWR | O_CLOEXEC);
	}
	return fd < 0 ? perfgate__explain(errno, "open " PERFGATE_DEVICE, causes) : fd;
}

static int check_abi(struct perfgate_session *session)
{
	struct perfgate_info info = { 0 };

	if (perfgate_session_get_info(session, &info, sizeof(info)))
		return -1;
	if (info.abi_version == PERFGATE_ABI_VERSION)
		return 0;
	return perfgate__fail(
		EPROTO,
		"the module has ABI version %u, and this library needs %u. Install both from one release, and load the module again",
		info.abi_version, PERFGATE_ABI_VERSION);
}

PERFGATE_EXPORT struct perfgate_session *perfgate_session_open(void)
{
	struct perfgate_session *session = malloc(sizeof(*session));

	if (!session) {
		perfgate__explain(ENOMEM, "start a session", NULL);
		return NULL;
	}
	session->fd = open_device();
	if (session->fd < 0 || check_abi(session)) {
		perfgate_session_close(session);
		return NULL;
	}
	return session;
}

PERFGATE_EXPORT void perfgate_session_close(struct perfgate_session *session)
{
	int error = errno;

	if (session && session->fd >= 0)
		close(session->fd);
	free(session);
	errno = error;
}

PERFGATE_EXPORT int perfgate_session_get_fd(const struct perfgate_session *session)
{
	return session->fd;
}

PERFGATE_EXPORT int perfgate_session_configure(struct perfgate_session *session, uint32_t scope,
					       uint32_t start, uint32_t flags)
{
	static const struct perfgate__cause causes[] = {
		{ EBUSY, "it is configured or in use already. Configure once, before all else" },
		{ EPERM, "hearing the calls of any process needs CAP_PERFMON. Run as root" },
		{ EDQUOT, "too many of this user's sessions watch the same task. End some" },
		{ 0 },
	};
	struct perfgate_config config = {
		.size = sizeof(config),
		.flags = flags,
		.scope = scope,
		.start = start,
	};

	return request(session, PERFGATE_IOC_CONFIGURE, &config, "configure the session", causes);
}

PERFGATE_EXPORT int perfgate_session_set_sampling(struct perfgate_session *session, uint32_t flags,
						  uint32_t contexts)
{
	static const struct perfgate__cause causes[] = {
		{ EBUSY, "the session holds events already. Set this before adding any" },
		{ 0 },
	};
	struct perfgate_sampling sampling = {
		.size = sizeof(sampling),
		.flags = flags,
		.contexts = contexts,
	};

	return request(session, PERFGATE_IOC_SET_SAMPLING, &sampling, "set up sampling", causes);
}

static const struct perfgate__cause event_causes[] = {
	{ EBADF, "the descriptor is not open. Pass one from perf_event_open" },
	{ EBADFD, "the descriptor is no perf event. Pass one from perf_event_open" },
	{ EEXIST, "its group is in this session already. Add each group once" },
	{ EBUSY, "its group is in another session. Remove it there first" },
	{ ELOOP, "it watches the process that opened it, so it obeys the prctl as it is" },
	{ ENXIO, "a member of its group has no descriptor in this process. Keep all open" },
	{ EOPNOTSUPP,
	  "it cannot be gated, or is unfit for its role. A CPU-wide counter needs scope all, and a tracepoint must have no BPF program" },
	{ EDQUOT,
	  "this user has too many events, or sessions on one task. Close some, or raise the module's max_events" },
	{ ENOENT, "its group is not in this session" },
	{ ENOSPC, "the session has too many names of functions and pairs. Use at most 255" },
	{ 0 },
};

static int request_event(struct perfgate_session *session, unsigned long command, int perf_fd,
			 uint32_t role, const char *action)
{
	struct perfgate_event event = { .size = sizeof(event), .fd = perf_fd, .role = role };

	return request(session, command, &event, action, event_causes);
}

PERFGATE_EXPORT int perfgate_session_add_event(struct perfgate_session *session, int perf_fd)
{
	return request_event(session, PERFGATE_IOC_ADD_EVENT, perf_fd, PERFGATE_ROLE_WEAK,
			     "add the event");
}

PERFGATE_EXPORT int perfgate_session_add_trigger(struct perfgate_session *session, int perf_fd,
						 uint32_t role)
{
	return request_event(session, PERFGATE_IOC_ADD_EVENT, perf_fd, role, "add the trigger");
}

static int request_name(struct perfgate_session *session, unsigned long command, int perf_fd,
			const char *text, const char *action, const struct perfgate__cause *causes)
{
	struct perfgate_name name = { .size = sizeof(name), .fd = perf_fd };

	if (!text)
		return perfgate__fail(EINVAL, "cannot %s: pass a name", action);
	memcpy(name.name, text, strnlen(text, PERFGATE_MAX_NAME));
	return request(session, command, &name, action, causes);
}

PERFGATE_EXPORT int perfgate_session_add_function(struct perfgate_session *session, int perf_fd,
						  const char *name)
{
	return request_name(session, PERFGATE_IOC_ADD_FUNCTION, perf_fd, name, "add the function",
			    event_causes);
}

static int add_probe(struct perfgate_session *session, int perf_fd, uint32_t role, const char *name,
		     uint32_t note_offset)
{
	struct perfgate_probe probe = {
		.size = sizeof(probe), .fd = perf_fd, .role = role, .note_offset = note_offset
	};

	if (!name)
		return perfgate__fail(EINVAL, "cannot add the probe: pass a name");
	memcpy(probe.name, name, strnlen(name, PERFGATE_MAX_NAME));
	return request(session, PERFGATE_IOC_ADD_PROBE, &probe, "add the probe", event_causes);
}

PERFGATE_EXPORT int perfgate_session_add_probe(struct perfgate_session *session, int perf_fd,
					       uint32_t role, const char *name)
{
	return add_probe(session, perf_fd, role, name, 0);
}

PERFGATE_EXPORT int perfgate_session_add_probe_with_note(struct perfgate_session *session,
							 int perf_fd, const char *name,
							 uint32_t note_offset)
{
	return add_probe(session, perf_fd, PERFGATE_ROLE_BEGIN, name, note_offset);
}

PERFGATE_EXPORT int perfgate_session_select_region(struct perfgate_session *session,
						   const char *name)
{
	static const struct perfgate__cause causes[] = {
		{ EBUSY, "the session is configured or in use already. Select regions first" },
		{ ENOSPC, "too many are selected. Select at most 32" },
		{ 0 },
	};

	return request_name(session, PERFGATE_IOC_SELECT_REGION, 0, name, "select the region",
			    causes);
}

PERFGATE_EXPORT int perfgate_session_remove_event(struct perfgate_session *session, int perf_fd)
{
	return request_event(session, PERFGATE_IOC_REMOVE_EVENT, perf_fd, 0, "remove the event");
}

PERFGATE_EXPORT int perfgate_session_adopt(struct perfgate_session *session, uint32_t flags)
{
	struct perfgate_adopt adopt = { .size = sizeof(adopt), .flags = flags };

	return request(session, PERFGATE_IOC_ADOPT, &adopt, "adopt this process's events", NULL);
}

PERFGATE_EXPORT int perfgate_session_get_info(struct perfgate_session *session,
					      struct perfgate_info *info, size_t size)
{
	return query(session, PERFGATE_IOC_GET_INFO, info, size, "describe the module");
}

PERFGATE_EXPORT int perfgate_session_get_stats(struct perfgate_session *session,
					       struct perfgate_stats *stats, size_t size)
{
	return query(session, PERFGATE_IOC_GET_STATS, stats, size, "read the session's statistics");
}

PERFGATE_EXPORT int perfgate_session_get_openers(struct perfgate_session *session,
						 struct perfgate_openers *openers, size_t size)
{
	return query(session, PERFGATE_IOC_GET_OPENERS, openers, size, "list who opened the gate");
}

PERFGATE_EXPORT int perfgate_session_get_next(struct perfgate_session *session, uint64_t after_id,
					      struct perfgate_stats *stats, size_t size)
{
	if (stats && size >= offsetof(struct perfgate_stats, id) + sizeof(stats->id))
		stats->id = after_id;
	return query_next(session, PERFGATE_IOC_NEXT_SESSION, stats, size, "list the sessions");
}

PERFGATE_EXPORT int perfgate_session_set_tallies(struct perfgate_session *session, uint32_t flags,
						 uint32_t counters)
{
	static const struct perfgate__cause causes[] = {
		{ EBUSY,
		  "the session holds events or tallies already. Set this once, before adding any" },
		{ ENOMEM,
		  "there is no memory for them. Free some, or raise the module's max_tally_bytes" },
		{ 0 },
	};
	struct perfgate_tallies tallies = {
		.size = sizeof(tallies),
		.flags = flags,
		.counters = counters,
	};

	return request(session, PERFGATE_IOC_SET_TALLIES, &tallies, "set up tallies", causes);
}

PERFGATE_EXPORT int perfgate_session_get_counter(struct perfgate_session *session, uint32_t index,
						 struct perfgate_counter *counter, size_t size)
{
	if (counter && size >= offsetof(struct perfgate_counter, type))
		counter->index = index;
	return query_next(session, PERFGATE_IOC_GET_COUNTER, counter, size, "describe the counter");
}

PERFGATE_EXPORT int perfgate_session_get_path(struct perfgate_session *session, uint32_t id,
					      struct perfgate_path *path, size_t size)
{
	if (path && size >= offsetof(struct perfgate_path, parent))
		path->id = id;
	return query_next(session, PERFGATE_IOC_GET_PATH, path, size, "describe the path");
}

PERFGATE_EXPORT int perfgate_session_get_next_row(struct perfgate_session *session,
						  struct perfgate_row *row, size_t size,
						  uint32_t *histogram)
{
	if (row && size >= offsetof(struct perfgate_row, tid))
		row->histogram = (uintptr_t)histogram;
	return query_next(session, PERFGATE_IOC_NEXT_ROW, row, size, "read the tallies");
}
