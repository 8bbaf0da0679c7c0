// SPDX-License-Identifier: MIT
/* Asks the module which calls its threads are in. */
#include <sys/ioctl.h>

#include "run/open_calls.h"
#include "util/containers.h"

static struct perfgate_path *paths;

/* A parent's id is the lower. False for a path that stands for others, and is in no label. */
static bool find_names(struct perfgate_session *session, uint32_t id, struct open_call *call)
{
	struct perfgate_path path;

	while (id >= arrlenu(paths)) {
		if (perfgate_session_get_path(session, arrlenu(paths), &path, sizeof(path)) <= 0)
			return false;
		arrput(paths, path);
	}
	if (!id)
		return true;
	if ((paths[id].flags & PERFGATE_PATH_OTHER) ||
	    !find_names(session, paths[id].parent, call) || call->levels == PERFGATE_MAX_LEVELS)
		return false;
	call->names[call->levels++] = paths[id].name;
	return true;
}

void open_calls_of_module(struct perfgate_session *session, uint64_t age_ns,
			  open_call_visitor visit)
{
	struct perfgate_open_calls thread = { .size = sizeof(thread), .age_ns = age_ns };

	while (!ioctl(perfgate_session_get_fd(session), PERFGATE_IOC_NEXT_OPEN_CALLS, &thread)) {
		for (const struct perfgate_open_call *each = thread.call;
		     each < thread.call + thread.count; each++) {
			struct open_call call = { thread.pid,	      thread.tid,
						  each->start_ns,     .wait_kind = thread.wait_kind,
						  .span = each->span, .is_span = each->is_span };

			call.wait_ns = each->path == thread.wait_path ? thread.wait_ns : 0;
			if (find_names(session, each->path, &call))
				visit(&call);
		}
	}
}
