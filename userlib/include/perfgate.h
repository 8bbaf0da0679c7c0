/* SPDX-License-Identifier: MIT */
/*
 * libperfgate: lets a profiler make its perf events obey the profiled program's prctl calls.
 * The program itself needs only <perfgate/region.h>.
 *
 * A function that fails returns -1 or NULL, sets errno, and changes nothing. <linux/perfgate.h>
 * lists the errno values and defines the constants and structs.
 *
 * A function that fills a struct takes its sizeof, so that programs, library and module may each
 * be of any age. Fields that the module does not know read as zero.
 *
 * Threads may share a session, as long as none uses it while another closes it.
 */
#ifndef PERFGATE_H
#define PERFGATE_H

#include <stddef.h>
#include <stdint.h>

#include <linux/perfgate.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perfgate_session;

/* The library's release, such as "1.2.3". */
const char *perfgate_version(void);

/* The cause of this thread's latest failure, and its fix. The next failure overwrites it. */
const char *perfgate_last_error(void);

/*
 * Starts a session, loading the module if it is absent. A child shares the session until it execs.
 * Fails with EPROTO if the module has another ABI version.
 */
struct perfgate_session *perfgate_session_open(void);

/* The session's events become ordinary again, once no adopting process is left. Accepts NULL. */
void perfgate_session_close(struct perfgate_session *session);

/* The descriptor of /dev/perfgate, which the session still owns. */
int perfgate_session_get_fd(const struct perfgate_session *session);

/*
 * Measure only while this name, or another selected one, is in a task's path. Call it before
 * perfgate_session_configure(). A name is cut to PERFGATE_MAX_NAME bytes, as a marker's is.
 */
int perfgate_session_select_region(struct perfgate_session *session, const char *name);

/*
 * Takes a PERFGATE_SCOPE_*, a PERFGATE_START_* and PERFGATE_CONFIG_* flags. Call it at most once,
 * before any event joins. Without it the scope is team and the start is open.
 */
int perfgate_session_configure(struct perfgate_session *session, uint32_t scope, uint32_t start,
			       uint32_t flags);

/*
 * Takes PERFGATE_SAMPLING_* flags, and a mask of 1 << PERFGATE_CONTEXT_* for the samples to keep, or
 * 0 for all. Call it before any event joins. Two flags need helper events: see PERFGATE_PMU_*.
 */
int perfgate_session_set_sampling(struct perfgate_session *session, uint32_t flags,
				  uint32_t contexts);

/*
 * Keeps calls, durations, waits and that many counters for each path. Takes PERFGATE_TALLIES_* flags.
 * Call it before any event joins.
 */
int perfgate_session_set_tallies(struct perfgate_session *session, uint32_t flags,
				 uint32_t counters);

/* Makes the group of a perf descriptor obey the gate. */
int perfgate_session_add_event(struct perfgate_session *session, int perf_fd);

/* Makes each hit of a tracepoint or probe move the gate, as the PERFGATE_ROLE_* says. */
int perfgate_session_add_trigger(struct perfgate_session *session, int perf_fd, uint32_t role);

/* Adds a trigger with PERFGATE_ROLE_ENTER, whose function is a region of that name. */
int perfgate_session_add_function(struct perfgate_session *session, int perf_fd, const char *name);

/* Adds a uprobe with PERFGATE_ROLE_BEGIN, _END or _REENTER, for the region of that name. */
int perfgate_session_add_probe(struct perfgate_session *session, int perf_fd, uint32_t role,
			       const char *name);

/* Adds one with PERFGATE_ROLE_BEGIN, whose raw data has the address of each call's note at that offset. */
int perfgate_session_add_probe_with_note(struct perfgate_session *session, int perf_fd,
					 const char *name, uint32_t note_offset);

/* Takes back a group or a trigger. */
int perfgate_session_remove_event(struct perfgate_session *session, int perf_fd);

/* Every event that this process opens from now on, also after exec, joins the session. */
int perfgate_session_adopt(struct perfgate_session *session, uint32_t flags);

/* Describes the module. */
int perfgate_session_get_info(struct perfgate_session *session, struct perfgate_info *info,
			      size_t size);

/* The session's settings and totals. Read them at the end: they say what was not gated. */
int perfgate_session_get_stats(struct perfgate_session *session, struct perfgate_stats *stats,
			       size_t size);

/* The processes that opened a gate. */
int perfgate_session_get_openers(struct perfgate_session *session, struct perfgate_openers *openers,
				 size_t size);

/*
 * Describes the next of the caller's other sessions; root sees everyone's. Start with after_id 0,
 * and go on with stats->id. Returns 1 if there was one, and 0 after the last.
 */
int perfgate_session_get_next(struct perfgate_session *session, uint64_t after_id,
			      struct perfgate_stats *stats, size_t size);

/* These two describe a counter and a path of the tallies. They return 1, or 0 past the last. */
int perfgate_session_get_counter(struct perfgate_session *session, uint32_t index,
				 struct perfgate_counter *counter, size_t size);
int perfgate_session_get_path(struct perfgate_session *session, uint32_t id,
			      struct perfgate_path *path, size_t size);

/*
 * Gives the next row of the tallies. Start with row->cursor 0. The histogram has room for
 * PERFGATE_BUCKETS counts, or is NULL. Returns 1 if there was a row, and 0 after the last.
 */
int perfgate_session_get_next_row(struct perfgate_session *session, struct perfgate_row *row,
				  size_t size, uint32_t *histogram);

/*
 * Finds the label in a sample's PERF_SAMPLE_RAW data. Returns the first of label->names_size bytes
 * of names, each with its NUL. Fails with ENODATA if there is none, and EPROTO if it is too new.
 */
const char *perfgate_label_find(const void *raw, size_t raw_size, struct perfgate_label *label);

/* The same for the call in a timed label. Returns 0, or fails as that does. */
int perfgate_label_find_call(const void *raw, size_t raw_size, struct perfgate_call *call);

/* The same for the span that the thread was in or that ended, and for a call's note. */
int perfgate_label_find_span(const void *raw, size_t raw_size, struct perfgate_span_call *span);
int perfgate_label_find_note(const void *raw, size_t raw_size, struct perfgate_note *note);

#ifdef __cplusplus
}
#endif

#endif /* PERFGATE_H */
