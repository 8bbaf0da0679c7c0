// SPDX-License-Identifier: MIT
/* What perfgate._hooks puts into event loops, pools and greenlets, and when it is asked to. */
#include "internal.h"

static __thread bool traces_greenlets;

/* As an interpreter ends, it empties sys.modules and then the modules. */
bool hooks_are_gone(struct module_state *state)
{
	PyObject *sys = PyDict_GetItemString(state->modules, "sys");

	return !state->hooks || !sys || sys == Py_None;
}

static bool install(struct module_state *state, bool has_profiler)
{
	PyObject *none = NULL;
	PyObject *get_greenlet = PyObject_CallMethod(state->hooks, "install", "i", has_profiler);

	if (!get_greenlet)
		return false;
	if (get_greenlet == Py_None ||
	    !__atomic_compare_exchange_n(&state->get_greenlet, &none, get_greenlet, false,
					 __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		Py_DECREF(get_greenlet);
	return true;
}

/* Looks at the program's modules again if it has imported more. */
bool hooks_prepare(struct module_state *state, bool has_profiler)
{
	Py_ssize_t *seen = &state->modules_seen[has_profiler];
	Py_ssize_t count = PyDict_GET_SIZE(state->modules);
	PyObject *result;

	if (count != __atomic_load_n(seen, __ATOMIC_RELAXED)) {
		__atomic_store_n(seen, count, __ATOMIC_RELAXED);
		if (!hooks_are_gone(state) && !install(state, has_profiler))
			return false;
	}
	if (!has_profiler || !state->get_greenlet || traces_greenlets || hooks_are_gone(state))
		return true;
	traces_greenlets = true;
	result = PyObject_CallMethod(state->hooks, "trace_greenlets", NULL);
	if (!result)
		return false;
	Py_DECREF(result);
	return true;
}

int hooks_in_child_greenlet(struct module_state *state)
{
	PyObject *current, *parent;
	bool is_child;

	if (!state->get_greenlet)
		return 0;
	current = PyObject_CallNoArgs(state->get_greenlet);
	parent = current ? PyObject_GetAttrString(current, "parent") : NULL;
	is_child = parent && parent != Py_None;
	Py_XDECREF(current);
	Py_XDECREF(parent);
	/* greenlet refuses once its thread is ending. */
	if (!parent && !PyErr_ExceptionMatches(PyExc_Exception))
		return -1;
	PyErr_Clear();
	return is_child;
}

/* args[0] is the function. A job has no context. */
static PyObject *call_in(struct module_state *state, PyObject *spans, const void *context,
			 PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
	PyObject *result = NULL;

	if (count < 1)
		return PyErr_Format(PyExc_TypeError, "expected a function");
	if (!path_push_mark(state, &result, context, context, false))
		return NULL;
	if (path_borrow(state, spans, !context))
		result = PyObject_Vectorcall(args[0], args + 1, count - 1, keywords);
	path_cut_at_mark(state, &result, NULL);
	return result;
}

static PyObject *run_handle(PyObject *module_and_run, PyObject *handle)
{
	struct module_state *state = PyModule_GetState(PyTuple_GET_ITEM(module_and_run, 0));
	PyObject *args[] = { PyTuple_GET_ITEM(module_and_run, 1), handle };
	PyObject *context = PyObject_GetAttr(handle, state->context_name);
	PyObject *spans = NULL, *result;

	if (context && PyContext_CheckExact(context) &&
	    PySequence_Contains(context, state->inherited) > 0)
		spans = PyObject_GetItem(context, state->inherited);
	/* A library may have handles of its own, with no context. */
	if (!spans)
		PyErr_Clear();
	result = call_in(state, spans, context ? context : handle, args, 2, NULL);
	Py_XDECREF(spans);
	Py_XDECREF(context);
	return result;
}

static PyObject *wrap_handle_run(PyObject *module, PyObject *run)
{
	static PyMethodDef definition = { "_run", run_handle, METH_O, NULL };
	PyObject *module_and_run = PyTuple_Pack(2, module, run);
	PyObject *function = module_and_run ? PyCFunction_New(&definition, module_and_run) : NULL;
	PyObject *method = function ? PyInstanceMethod_New(function) : NULL;

	Py_XDECREF(module_and_run);
	Py_XDECREF(function);
	return method;
}

static PyObject *run_callback(PyObject *module, PyObject *const *args, Py_ssize_t count)
{
	struct module_state *state = PyModule_GetState(module);
	PyObject *context = PyThreadState_Get()->context;
	PyObject *spans, *result;

	if (PyContextVar_Get(state->inherited, Py_None, &spans))
		return NULL;
	result = call_in(state, spans, context ? context : module, args, count, NULL);
	Py_DECREF(spans);
	return result;
}

static PyObject *run_job(PyObject *module, PyObject *const *args, Py_ssize_t count,
			 PyObject *keywords)
{
	struct module_state *state = PyModule_GetState(module);

	if (!hooks_prepare(state, is_heard(perfgate_registered_())))
		return NULL;
	return call_in(state, count ? args[0] : NULL, NULL, args + 1, count - 1, keywords);
}

/* It does not register the thread, which would no longer follow another. */
static PyObject *capture(PyObject *module, PyObject *unused)
{
	struct module_state *state = PyModule_GetState(module);
	struct span *job;
	PyObject *spans;

	(void)unused;
	if (!is_heard(perfgate_block_) || !(perfgate_block_->state & PERFGATE_MARKER_DEPTH_))
		Py_RETURN_NONE;
	/* In the span itself, a worker's time and waits count too. */
	if (path_top_span(state))
		return path_spans(state, NULL);
	job = span_begin(state, NULL);
	spans = job ? path_spans(state, job) : NULL;
	Py_XDECREF(job);
	return spans;
}

static const char aside_name[] = "perfgate._markers.aside";

static void free_aside(PyObject *capsule)
{
	struct entries *saved = PyCapsule_GetPointer(capsule, aside_name);

	entries_free(saved);
	free(saved);
}

static PyObject *set_aside(struct entries *saved)
{
	struct entries *copy = saved->count ? malloc(sizeof(*copy)) : NULL;
	PyObject *capsule = copy ? PyCapsule_New(copy, aside_name, free_aside) : NULL;

	if (capsule) {
		*copy = *saved;
		return capsule;
	}
	free(copy);
	entries_free(saved);
	PyErr_Clear();
	Py_RETURN_NONE;
}

/* A greenlet with nothing set aside may share its parent's context, as SQLAlchemy's do. */
static PyObject *switch_greenlet(PyObject *module, PyObject *aside)
{
	struct module_state *state = PyModule_GetState(module);
	struct entries saved = { 0 };
	PyObject *spans = NULL;

	path_cut_greenlet(state, &saved);
	if (PyCapsule_IsValid(aside, aside_name))
		path_restore_entries(PyCapsule_GetPointer(aside, aside_name));
	else if (!PyContextVar_Get(state->inherited, NULL, &spans))
		path_borrow(state, spans, false);
	Py_XDECREF(spans);
	/* An error would be thrown into the greenlet. */
	PyErr_Clear();
	return set_aside(&saved);
}

static PyObject *set_hooks(PyObject *module, PyObject *hooks)
{
	struct module_state *state = PyModule_GetState(module);

	Py_INCREF(hooks);
	Py_XSETREF(state->hooks, hooks);
	Py_RETURN_NONE;
}

PyMethodDef hook_functions[] = {
	{ "set_hooks", set_hooks, METH_O, NULL },
	{ "wrap_handle_run", wrap_handle_run, METH_O,
	  "Returns a Handle._run that runs in the spans of the handle's context." },
	{ "run_callback", METHOD(run_callback), METH_FASTCALL,
	  "Calls a function in the spans of the present context." },
	{ "capture", capture, METH_NOARGS, "Returns the thread's path for run_job, or None." },
	{ "run_job", METHOD(run_job), METH_FASTCALL | METH_KEYWORDS,
	  "Calls a function in a captured path." },
	{ "switch_greenlet", switch_greenlet, METH_O,
	  "Exchanges the thread's regions for those that an earlier call returned." },
	{ 0 },
};
