// SPDX-License-Identifier: MIT
/* perfgate._markers.Region. Threads share one with no lock: only its count of skipped uses changes. */
#include "internal.h"

#include <opcode.h>

#define AWAITS (CO_COROUTINE | CO_ITERABLE_COROUTINE)
#define YIELDS (CO_GENERATOR | CO_ASYNC_GENERATOR)

/* The frame whose suspension would suspend a region. */
struct holder {
	PyFrameObject *frame; /* borrowed, as it is running */
	enum steps_kind kind;
};

static void region_free(PyObject *self)
{
	PyTypeObject *type = Py_TYPE(self);

	Py_XDECREF(((struct region *)self)->name);
	Py_XDECREF(((struct region *)self)->note);
	type->tp_free(self);
	Py_DECREF(type);
}

static struct module_state *state_of(PyTypeObject *type)
{
	while (type->tp_base->tp_dealloc == region_free || type->tp_dealloc != region_free)
		type = type->tp_base;
	return PyType_GetModuleState(type);
}

static PyObject *region_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	PyObject *name = PyTuple_GET_SIZE(args) == 1 ? PyTuple_GET_ITEM(args, 0) : NULL;
	PyObject *note = keywords ? PyDict_GetItemString(keywords, "note") : NULL;
	struct module_state *state = state_of(type);
	struct region *region;
	const char *text;
	Py_ssize_t size;

	if (!name || !PyUnicode_Check(name) || (keywords && PyDict_GET_SIZE(keywords) > !!note))
		return PyErr_Format(
			PyExc_TypeError,
			"a region takes one str, its name, and may have a note: perfgate.region(\"parse\", note=path)");
	text = state ? PyUnicode_AsUTF8AndSize(name, &size) : NULL;
	if (!text)
		return NULL;
	if (strlen(text) != (size_t)size)
		return PyErr_Format(PyExc_ValueError, "the name %R has a NUL. Leave that out",
				    name);
	region = (struct region *)type->tp_alloc(type, 0);
	if (!region)
		return NULL;
	Py_INCREF(name);
	region->state = state;
	region->name = name;
	region->text = text;
	if (note && note != Py_None) {
		region->note = note_bytes(note);
		if (!region->note)
			Py_CLEAR(region);
	}
	return (PyObject *)region;
}

static PyObject *region_name(PyObject *self, void *unused)
{
	(void)unused;
	Py_INCREF(((struct region *)self)->name);
	return ((struct region *)self)->name;
}

/* These two return borrowed references, which a running frame keeps. */
static PyCodeObject *code_of(PyFrameObject *frame)
{
	PyCodeObject *code = PyFrame_GetCode(frame);

	Py_DECREF(code);
	return code;
}

static PyFrameObject *caller_of(PyFrameObject *frame)
{
	PyFrameObject *caller = PyFrame_GetBack(frame);

	Py_XDECREF(caller);
	return caller;
}

/* Whether the frame is calling the __enter__ of a `with` statement. */
static bool is_at_with(PyFrameObject *frame)
{
#if PY_VERSION_HEX >= 0x030b0000
	PyObject *bytes = PyCode_GetCode(code_of(frame));
	const unsigned char *code = bytes ? (unsigned char *)PyBytes_AS_STRING(bytes) : NULL;
	int offset = PyFrame_GetLasti(frame);
#ifdef LOAD_SPECIAL
	bool is_with = code && offset >= 2 && code[offset - 2] == LOAD_SPECIAL;
#else
	bool is_with = code && offset >= 0 && code[offset] == BEFORE_WITH;
#endif

	if (!bytes)
		PyErr_Clear();
	Py_XDECREF(bytes);
	return is_with;
#else
	const unsigned char *code = (unsigned char *)PyBytes_AS_STRING(code_of(frame)->co_code);
	int offset = Py_MAX(frame->f_lasti, 0) * (PY_VERSION_HEX >= 0x030a0000 ? 2 : 1);

	while (code[offset] == EXTENDED_ARG)
		offset += 2;
	return code[offset] == SETUP_WITH;
#endif
}

/* Whether it is one of contextlib's methods that enter or leave a manager for their caller. */
static bool is_contextlib(PyFrameObject *frame)
{
	static const char file[] = "contextlib.py";
	const Py_ssize_t length = sizeof(file) - 1;
	PyObject *path = code_of(frame)->co_filename;
	Py_ssize_t start = PyUnicode_GET_LENGTH(path) - length;

	for (Py_ssize_t i = 0; i < length; i++) {
		if (start < 0 || PyUnicode_READ_CHAR(path, start + i) != (Py_UCS4)file[i])
			return false;
	}
	return PyUnicode_CompareWithASCIIString(code_of(frame)->co_name, "inner");
}

/*
 * A function that enters a region by hand leaves it open for its caller. So does the generator of a
 * @contextmanager, whose yield stands for the block of the caller's `with`.
 */
static struct holder find_holder(const PyThreadState *thread)
{
	for (PyFrameObject *frame = is_in_generator(thread) ? PyEval_GetFrame() : NULL; frame;
	     frame = caller_of(frame)) {
		int flags = code_of(frame)->co_flags;

		if (!(flags & (AWAITS | YIELDS))) {
			if (is_at_with(frame))
				break;
		} else if (flags & AWAITS) {
			if (!is_contextlib(frame))
				return (struct holder){ frame, COROUTINE };
		} else if (!caller_of(frame) || !is_contextlib(caller_of(frame))) {
			return (struct holder){ frame, flags & CO_GENERATOR ? GENERATOR :
									      ASYNC_GENERATOR };
		}
	}
	return (struct holder){ 0 };
}

/* Whether a decorator, an event loop or a watch will take the region off when the holder is suspended. */
static bool is_followed(struct module_state *state, struct holder holder,
			const PyThreadState *thread)
{
	const struct entry *mark = path_last_mark();
	struct steps *steps;

	if (mark && holder.kind == COROUTINE && mark->takes_awaits &&
	    (!mark->context || mark->context == thread->context))
		return true;
	if (mark && mark->drives && mark->generator == thread->exc_info->previous_item)
		return true;
	steps = watch_find(state, holder.frame);
	Py_XDECREF(steps);
	return steps;
}

static bool skip(struct region *region)
{
	__atomic_add_fetch(&region->skipped, 1, __ATOMIC_RELAXED);
	return true;
}

static bool unskip(struct region *region)
{
	Py_ssize_t count = __atomic_load_n(&region->skipped, __ATOMIC_RELAXED);

	while (count && !__atomic_compare_exchange_n(&region->skipped, &count, count - 1, true,
						     __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	return count;
}

static bool warn(struct region *region, const char *trouble)
{
	return !PyErr_WarnFormat(region->state->region_warning, 1, "the region %R %s", region->name,
				 trouble);
}

static bool enter_span(struct region *region, struct holder holder, enum watch how,
		       const void *generator)
{
	struct module_state *state = region->state;
	struct span *span = span_begin(state, region);
	bool is_entered;

	if (!span)
		return false;
	span->generator = generator;
	is_entered = (!how || watch_begin(span, holder.frame, holder.kind, how == WATCH_ONCE)) &&
		     path_push_span(state, span, false) &&
		     (holder.kind == GENERATOR || path_publish(state));
	if (!is_entered) {
		PyObject *type, *error, *traceback;

		PyErr_Fetch(&type, &error, &traceback);
		span_end(span);
		watch_end(span);
		PyErr_Restore(type, error, traceback);
	}
	Py_DECREF(span);
	return is_entered;
}

static bool enter_profiled(struct region *region, const PyThreadState *thread)
{
	struct module_state *state = region->state;
	struct holder holder = find_holder(thread);
	int how = WATCH_NOT_NEEDED;

	if (path_folds(region))
		return holder.frame ? skip(region) :
				      path_push_region(region, running_generator(thread));
	if (holder.frame && !is_followed(state, holder, thread)) {
		how = watch_ask(state, holder.frame, is_at_with(holder.frame));
		if (how == WATCH_NOT_NEEDED)
			holder = (struct holder){ 0 };
	}
	if (how == WATCH_IMPOSSIBLE)
		return warn(region,
			    "is left out, since another profiler has the hook that tells of yields. Decorate this function with @perfgate.region(...)") &&
		       skip(region);
	if (how < 0)
		return false;
	if (holder.frame || region->note || state->get_greenlet)
		return enter_span(region, holder, how, running_generator(thread));
	return path_push_region(region, running_generator(thread));
}

/* Nothing would take a region off when it is suspended, and a profiler may yet attach. */
static bool enter_unprofiled(struct region *region, const PyThreadState *thread)
{
	int can_be_suspended =
		find_holder(thread).frame ? 1 : hooks_in_child_greenlet(region->state);

	if (can_be_suspended)
		return can_be_suspended > 0 && skip(region);
	return path_push_region(region, running_generator(thread));
}

static PyObject *region_enter(PyObject *self, PyObject *unused)
{
	struct region *region = (struct region *)self;
	const PyThreadState *thread = PyThreadState_Get();
	bool has_profiler = is_heard(perfgate_registered_()), is_entered;

	(void)unused;
	if (!hooks_prepare(region->state, has_profiler))
		return NULL;
	if (!is_in_generator(thread) && !region->state->get_greenlet && !region->note)
		is_entered = path_push_region(region, running_generator(thread));
	else if (has_profiler)
		is_entered = enter_profiled(region, thread);
	else
		is_entered = enter_unprofiled(region, thread);
	if (!is_entered)
		return NULL;
	Py_RETURN_NONE;
}

static bool leave_entry(struct region *region, const struct entry *entry)
{
	struct span *span = entry->kind == SPAN ? (struct span *)entry->object : NULL;

	if (!span)
		return path_drop(entry) ||
		       warn(region,
			    "does not nest with the regions around or inside it, which were split. End the inner ones first");
	Py_INCREF(span);
	span_end(span);
	watch_end(span);
	Py_DECREF(span);
	return true;
}

/* With no evaluator, another thread can resume a watched generator unnoticed. */
static bool leave_unnoticed(struct region *region, const PyThreadState *thread)
{
	struct module_state *state = region->state;
	const struct entry *entry = NULL;
	struct steps *steps;

	if (!PyDict_GET_SIZE(state->watches))
		return false;
	steps = watch_find(state, find_holder(thread).frame);
	if (steps && !steps->is_running && steps_resume(steps, false)) {
		entry = path_find(region, running_generator(thread));
		if (entry)
			leave_entry(region, entry);
		steps_suspend(steps);
	}
	Py_XDECREF(steps);
	PyErr_Clear();
	return entry;
}

static bool leave(struct region *region, PyObject *error_type)
{
	const PyThreadState *thread = PyThreadState_Get();
	const struct entry *entry = path_find(region, running_generator(thread));

	if (entry)
		return leave_entry(region, entry);
	/* The collector closes a coroutine in the midst of any other. Its span ends when that is freed. */
	if (leave_unnoticed(region, thread) || unskip(region) || error_type == PyExc_GeneratorExit)
		return true;
	entry = path_find(region, NULL);
	if (entry)
		return leave_entry(region, entry);
	return warn(
		region,
		"was not entered on this thread, or in this task or job, so its figures are wrong. Begin and end it in the same one");
}

static PyObject *region_exit(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
	if (!leave((struct region *)self, count ? args[0] : NULL))
		return NULL;
	Py_RETURN_NONE;
}

static PyObject *region_begin(PyObject *self, PyObject *unused)
{
	(void)unused;
	return (PyObject *)steps_of_region((struct region *)self);
}

static PyMethodDef region_methods[] = {
	{ "__enter__", region_enter, METH_NOARGS, NULL },
	{ "__exit__", METHOD(region_exit), METH_FASTCALL, NULL },
	{ "_begin", region_begin, METH_NOARGS, "Begins a call that runs in steps." },
	{ 0 },
};

static PyGetSetDef region_fields[] = {
	{ .name = "name", .get = region_name },
	{ 0 },
};

static PyType_Slot region_slots[] = {
	{ Py_tp_new, region_new },
	{ Py_tp_dealloc, region_free },
	{ Py_tp_methods, region_methods },
	{ Py_tp_getset, region_fields },
	{ 0 },
};

PyType_Spec region_spec = {
	.name = "perfgate._markers.Region",
	.basicsize = sizeof(struct region),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = region_slots,
};
