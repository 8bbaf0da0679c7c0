/* SPDX-License-Identifier: MIT */
/*
 * The extension perfgate._markers. A region that cannot be suspended is a name on the thread's path, and
 * any other is a span. Whatever resumes code puts a mark on the path, and afterwards takes off what is above.
 *
 *   path.c    the thread's regions, spans and marks
 *   hooks.c   runs the callbacks of event loops, the jobs of pools and greenlets in their spans
 *   steps.c   runs a decorated generator or coroutine
 *   watch.c   notices when an undecorated one yields
 *   region.c  chooses among those for a `with`
 */
#ifndef PERFGATE_PYTHON_INTERNAL_H
#define PERFGATE_PYTHON_INTERNAL_H

#include <Python.h>
#include <frameobject.h>
#include <stdbool.h>

#include <perfgate/region.h>

/* Python moves declarations between headers, and a guessed one cuts a returned pointer to 32 bits. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC visibility push(hidden)

#define METHOD(function) ((PyCFunction)(void (*)(void))(function))

struct module_state {
	PyObject *region_warning, *span_type, *steps_type;
	PyObject *hooks; /* perfgate._hooks */
	PyObject *inherited; /* a ContextVar: the spans that a task or a callback runs in */
	PyObject *watches; /* struct steps, by an address that stands for the generator */
	PyObject *modules; /* sys.modules */
	PyObject *get_greenlet; /* greenlet.getcurrent, once the program has imported that */
	PyObject *profiler; /* what sys.getprofile() gives while a frame is watched */
	PyObject *context_name;
	Py_ssize_t modules_seen[2]; /* how many the hooks last saw, without and with a profiler */
	int64_t interpreter;
};

struct region {
	PyObject base;
	struct module_state *state;
	PyObject *name;
	const char *text; /* it belongs to the name */
	PyObject *note; /* bytes, or NULL */
	Py_ssize_t skipped; /* open uses that put nothing on any path */
};

struct span {
	PyObject base;
	struct region *region; /* NULL for a job */
	/* These three are only compared. */
	const void *generator; /* the one that ran its `with`; NULL for a decorator */
	const void *context;
	const void *watch_key;
	bool has_ended;
	struct perfgate_span data;
};

enum entry_kind {
	PLAIN,
	SPAN,
	MARK
};

struct entry {
	PyObject *object; /* a region, a span or NULL */
	const void *owner; /* what made a mark */
	const void *generator; /* the one that was running as a region or a mark was pushed */
	const void *context; /* of a mark */
	int64_t interpreter;
	enum entry_kind kind;
	unsigned int slot;
	bool is_repeat; /* the thread has entered this span further out */
	bool is_borrowed; /* whoever resumes this code enters the span anew */
	bool drives; /* of a mark: its owner itself resumes the next generator in */
	bool takes_awaits; /* of a mark: its owner regains control at each await */
};

struct entries {
	struct entry *list;
	Py_ssize_t count, room;
};

enum steps_kind {
	GENERATOR,
	COROUTINE,
	ASYNC_GENERATOR
};

struct steps {
	PyObject base;
	struct module_state *state;
	struct span *span; /* NULL if it adds no level */
	PyObject *outers; /* the spans that it began in */
	struct entries saved; /* while it is suspended, innermost first */
	PyObject *target, *iterator;
	/* What `inherited` was before this step of an asynchronous generator. */
	PyObject *consumers;
	enum steps_kind kind;
	bool is_skipped, is_running, has_started, has_published, is_in_first_step;
	bool is_watched_once; /* an event loop takes over after the first suspension */
	const struct span *watched_for; /* only compared */
};

static inline bool is_heard(const struct perfgate_marker_ *block)
{
	return block->notify || block->hears_spans;
}

/* Identifies the innermost generator or coroutine that is running, at no cost. */
static inline const void *running_generator(const PyThreadState *thread)
{
	return thread->exc_info;
}

static inline bool is_in_generator(const PyThreadState *thread)
{
	return thread->exc_info->previous_item;
}

/* Those that return a bool or an object and can fail set an exception. */

extern PyType_Spec span_spec;
struct span *span_begin(struct module_state *state, struct region *region);
void span_end(struct span *span);
PyObject *note_bytes(PyObject *text);
PyObject *refuse_new(PyTypeObject *type, PyObject *args, PyObject *keywords);

int path_init(void);
bool path_push_region(struct region *region, const void *generator);
bool path_push_span(struct module_state *state, struct span *span, bool is_borrowed);
bool path_push_mark(struct module_state *state, const void *owner, const void *context,
		    bool takes_awaits, bool drives);
bool path_borrow(struct module_state *state, PyObject *spans, bool is_job);
bool path_restore_entries(struct entries *saved);
void path_cut_at_mark(struct module_state *state, const void *owner, struct entries *saved);
void path_cut_greenlet(struct module_state *state, struct entries *saved);
void path_drop_mark(const void *owner);
const struct entry *path_find(const struct region *region, const void *generator);
bool path_drop(const struct entry *entry);
const struct entry *path_last_mark(void);
struct span *path_last_span(struct module_state *state);
struct span *path_top_span(struct module_state *state);
bool path_folds(struct region *region);
PyObject *path_spans(struct module_state *state, struct span *last);
bool path_publish(struct module_state *state);
void entries_free(struct entries *saved);

extern PyMethodDef hook_functions[];
bool hooks_are_gone(struct module_state *state);
bool hooks_prepare(struct module_state *state, bool has_profiler);
int hooks_in_child_greenlet(struct module_state *state);

extern PyType_Spec steps_spec;
struct steps *steps_make(struct module_state *state, enum steps_kind kind);
struct steps *steps_of_region(struct region *region);
bool steps_resume(struct steps *steps, bool drives);
void steps_suspend(struct steps *steps);

/* The answers of perfgate._hooks.watch(). */
enum watch {
	WATCH_NOT_NEEDED,
	WATCH_ALWAYS,
	WATCH_ONCE,
	WATCH_IMPOSSIBLE
};

extern PyMethodDef watch_functions[];
struct steps *watch_find(struct module_state *state, PyFrameObject *frame);
int watch_ask(struct module_state *state, PyFrameObject *frame, bool is_at_with);
bool watch_begin(struct span *span, PyFrameObject *frame, enum steps_kind kind, bool is_once);
void watch_end(struct span *span);
void watch_forget(struct module_state *state);

extern PyType_Spec region_spec;

#pragma GCC visibility pop
#endif
