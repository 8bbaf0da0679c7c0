// SPDX-License-Identifier: MIT
/*
 * Follows an undecorated generator or coroutine while it has a `with` open. From Python 3.12,
 * sys.monitoring tells of its steps. Before that, a profile function sees the step in which it began, and
 * a frame evaluator, which slows the interpreter far less, sees the others.
 * The table keeps no generator alive, so that an abandoned one is closed.
 */
#include "internal.h"

#define HAS_MONITORING (PY_VERSION_HEX >= 0x030c0000)

#if HAS_MONITORING
static const void *key_of(PyFrameObject *frame)
{
	return frame;
}
#else
/* An evaluator cannot see into its frame, so it needs the key that running_generator() gives. */
static const void *key_of(PyFrameObject *frame)
{
	PyObject *generator;

	if (!frame)
		return NULL;
#if PY_VERSION_HEX >= 0x030b0000
	generator = PyFrame_GetGenerator(frame);
	Py_XDECREF(generator);
#else
	generator = frame->f_gen;
#endif
	return generator ? &((PyGenObject *)generator)->gi_exc_state : NULL;
}
#endif

static struct steps *find(struct module_state *state, const void *address)
{
	PyObject *key, *steps = NULL;

	if (!address || !PyDict_GET_SIZE(state->watches))
		return NULL;
	key = PyLong_FromVoidPtr((void *)address);
	if (!key) {
		PyErr_Clear();
		return NULL;
	}
#if PY_VERSION_HEX >= 0x030d0000
	PyDict_GetItemRef(state->watches, key, &steps);
#else
	steps = PyDict_GetItem(state->watches, key);
	Py_XINCREF(steps);
#endif
	Py_DECREF(key);
	return (struct steps *)steps;
}

/* Returns a new reference, or NULL with no exception. */
struct steps *watch_find(struct module_state *state, PyFrameObject *frame)
{
	return find(state, key_of(frame));
}

/* With no steps, deletes the entry. */
static bool store(struct module_state *state, const void *address, struct steps *steps)
{
	PyObject *key = PyLong_FromVoidPtr((void *)address);
	bool is_done = key && !(steps ? PyDict_SetItem(state->watches, key, &steps->base) :
					PyDict_DelItem(state->watches, key));

	Py_XDECREF(key);
	return is_done;
}

/* How many watches on this thread are in their first step. */
static __thread Py_ssize_t first_steps;

static void end_first_step(struct steps *steps)
{
	first_steps -= steps->is_in_first_step;
	steps->is_in_first_step = false;
}

static void update_hooks(struct module_state *state);

/* An error would be raised in the program's frame, so there is none. */
static void notice(struct module_state *state, PyFrameObject *frame, bool is_resumed)
{
	struct steps *steps = watch_find(state, frame);

	if (!steps)
		return;
	if (!is_resumed) {
		steps_suspend(steps);
		end_first_step(steps);
	} else if (!steps->is_running) {
		steps_resume(steps, false);
	}
	if (steps->is_watched_once)
		store(state, key_of(frame), NULL);
	PyErr_Clear();
	Py_DECREF(steps);
	update_hooks(state);
}

#if HAS_MONITORING
static bool has_other_profiler(struct module_state *state)
{
	(void)state;
	return false;
}

static void update_hooks(struct module_state *state)
{
	(void)state;
}

void watch_forget(struct module_state *state)
{
	(void)state;
}
#else
/* Under an evaluator, Python 3.11 needs the C stack for each call, as its predecessors always do. */
#define MAX_RECURSION (PY_VERSION_HEX >= 0x030b0000 ? 3000 : INT_MAX)

#if PY_VERSION_HEX >= 0x030b0000
#define EVALUATED_FRAME struct _PyInterpreterFrame
#else
#define EVALUATED_FRAME PyFrameObject
#endif

/* The one whose watches the evaluator serves. These versions have one GIL. */
static struct module_state *evaluated;

void watch_forget(struct module_state *state)
{
	if (evaluated == state)
		evaluated = NULL;
}

static PyObject *evaluate(PyThreadState *thread, EVALUATED_FRAME *frame, int throws)
{
	static __thread const void *innermost;
	const void *outer = innermost;
	PyObject *type, *error, *traceback, *result;
	struct steps *steps;

	if (evaluated && Py_GetRecursionLimit() > MAX_RECURSION)
		update_hooks(evaluated);
	if (!evaluated || !is_in_generator(thread) || running_generator(thread) == outer)
		return _PyEval_EvalFrameDefault(thread, frame, throws);
	PyErr_Fetch(&type, &error, &traceback);
	steps = find(evaluated, running_generator(thread));
	if (steps && (steps->is_running || !steps_resume(steps, false)))
		Py_CLEAR(steps);
	PyErr_Restore(type, error, traceback);
	innermost = running_generator(thread);
	result = _PyEval_EvalFrameDefault(thread, frame, throws);
	innermost = outer;
	if (steps)
		steps_suspend(steps);
	Py_XDECREF(steps);
	return result;
}

static int profile(PyObject *profiler, PyFrameObject *frame, int event, PyObject *argument)
{
	struct module_state *state;

	(void)argument;
	if (event != PyTrace_CALL && event != PyTrace_RETURN)
		return 0;
	state = PyModule_GetState(PyCFunction_GET_SELF(profiler));
	notice(state, frame, event == PyTrace_CALL);
	/* Another thread may have ended the last watch. */
	if (!PyDict_GET_SIZE(state->watches))
		update_hooks(state);
	return 0;
}

static bool has_other_profiler(struct module_state *state)
{
	PyThreadState *thread = PyThreadState_Get();

	return thread->c_profilefunc && thread->c_profileobj != state->profiler;
}

/* Returns whether it is set. A debugger's or a compiler's stays. */
static bool set_evaluator(struct module_state *state, bool is_wanted)
{
	PyInterpreterState *interpreter = PyInterpreterState_Get();
	_PyFrameEvalFunction present = _PyInterpreterState_GetEvalFrameFunc(interpreter);

	if (interpreter != PyInterpreterState_Main() || (evaluated && evaluated != state))
		return false;
	is_wanted &= present == evaluate || present == _PyEval_EvalFrameDefault;
	evaluated = is_wanted ? state : NULL;
	if (is_wanted || present == evaluate)
		_PyInterpreterState_SetEvalFrameFunc(
			interpreter, is_wanted ? evaluate : _PyEval_EvalFrameDefault);
	return is_wanted;
}

/* Both slow the interpreter, so they are set only while they are needed. */
static void update_hooks(struct module_state *state)
{
	bool watches = state->profiler && PyDict_GET_SIZE(state->watches);
	bool evaluates = set_evaluator(state, watches && Py_GetRecursionLimit() <= MAX_RECURSION);
	Py_tracefunc wanted = watches && (first_steps || !evaluates) ? profile : NULL;
	PyObject *type, *error, *traceback;

	if (has_other_profiler(state) || PyThreadState_Get()->c_profilefunc == wanted)
		return;
	PyErr_Fetch(&type, &error, &traceback);
	PyEval_SetProfile(wanted, wanted ? state->profiler : NULL);
	PyErr_Restore(type, error, traceback);
}
#endif

/* Returns an enum watch, or -1. */
int watch_ask(struct module_state *state, PyFrameObject *frame, bool is_at_with)
{
	PyObject *answer;
	long how;

	if (hooks_are_gone(state))
		return WATCH_NOT_NEEDED;
	answer = PyObject_CallMethod(state->hooks, "watch", "Oi", frame, is_at_with);
	how = answer ? PyLong_AsLong(answer) : -1;
	Py_XDECREF(answer);
	return how > WATCH_NOT_NEEDED && has_other_profiler(state) ? WATCH_IMPOSSIBLE : (int)how;
}

/* The watch lasts as long as the span, which the caller enters next. */
bool watch_begin(struct span *span, PyFrameObject *frame, enum steps_kind kind, bool is_once)
{
	struct module_state *state = span->region->state;
	struct steps *steps = steps_make(state, kind);
	bool has_begun = steps && steps_resume(steps, false);

	if (has_begun && !store(state, key_of(frame), steps)) {
		steps_suspend(steps);
		has_begun = false;
	}
	if (has_begun) {
		steps->is_watched_once = is_once;
		steps->watched_for = span;
		steps->is_in_first_step = true;
		first_steps++;
		span->watch_key = key_of(frame);
		update_hooks(state);
	}
	Py_XDECREF(steps);
	return has_begun;
}

void watch_end(struct span *span)
{
	struct module_state *state = span->region->state;
	struct steps *steps = find(state, span->watch_key);

	if (steps && steps->watched_for == span) {
		end_first_step(steps);
		path_drop_mark(steps);
		steps_suspend(steps);
		if (!store(state, span->watch_key, NULL))
			PyErr_Clear();
		update_hooks(state);
	}
	Py_XDECREF(steps);
}

static PyObject *on_resume(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
	(void)args;
	(void)count;
	notice(PyModule_GetState(module), PyEval_GetFrame(), true);
	Py_RETURN_NONE;
}

static PyObject *on_yield(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
	(void)args;
	(void)count;
	notice(PyModule_GetState(module), PyEval_GetFrame(), false);
	Py_RETURN_NONE;
}

/* A program may save sys.getprofile(), and set it again as a Python function. */
static PyObject *on_profile(PyObject *module, PyObject *args)
{
	PyObject *frame, *argument;
	const char *event;

	if (!PyArg_ParseTuple(args, "O!sO", &PyFrame_Type, &frame, &event, &argument))
		return NULL;
	if (!strcmp(event, "call") || !strcmp(event, "return"))
		notice(PyModule_GetState(module), (PyFrameObject *)frame, event[0] == 'c');
	Py_RETURN_NONE;
}

PyMethodDef watch_functions[] = {
	{ "on_profile", on_profile, METH_VARARGS, "A function for sys.setprofile." },
	{ "on_resume", METHOD(on_resume), METH_FASTCALL, "A callback for sys.monitoring." },
	{ "on_yield", METHOD(on_yield), METH_FASTCALL, "A callback for sys.monitoring." },
	{ 0 },
};
