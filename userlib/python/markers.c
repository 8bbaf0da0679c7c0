// SPDX-License-Identifier: MIT
/*
 * The extension perfgate._markers. A thread holds each region that it is in, and so that one's name.
 * It needs no GIL: a region never changes, and a thread touches only its own entries. Interpreters that
 * run on one thread share those, as they share its path, but never touch each other's objects.
 */
#include <Python.h>
#include <frameobject.h>
#include <pthread.h>

#include "../reorder.h"

/* Python moves declarations between headers, and a guessed one cuts a returned pointer to 32 bits. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"

struct module_state {
	PyObject *region_warning;
};

struct region {
	PyObject base;
	PyObject *name;
	const char *text; /* it belongs to the name */
};

struct entry {
	struct region *region;
	int64_t interpreter;
	/* Of the thread's context, which an event loop makes for each step of a task. */
	uint64_t switches;
	unsigned int slot;
};

static __thread struct entries {
	struct entry *list;
	Py_ssize_t count, room;
} entries;

static pthread_key_t at_exit;
static int key_error;

static void free_entries(void *unused)
{
	(void)unused;
	free(entries.list);
	entries = (struct entries){ 0 };
}

static void make_key(void)
{
	key_error = pthread_key_create(&at_exit, free_entries);
}

static bool make_room(Py_ssize_t more)
{
	Py_ssize_t room = 2 * (entries.count + more);
	struct entry *list;

	if (entries.count + more <= entries.room)
		return true;
	list = realloc(entries.list, room * sizeof(*list));
	if (!list) {
		PyErr_NoMemory();
		return false;
	}
	entries.list = list;
	entries.room = room;
	pthread_setspecific(at_exit, list);
	perfgate_registered_();
	return true;
}

/* There must be room. */
static void push(struct region *region)
{
	PyThreadState *thread = PyThreadState_Get();

	Py_INCREF(region);
	entries.list[entries.count++] =
		(struct entry){ region, PyInterpreterState_GetID(thread->interp),
				thread->context_ver, path_depth() };
	perfgate_region_push(region->text);
}

/* The caller gets the entry's reference. Returns false if it was not the innermost name. */
static bool pop(Py_ssize_t index)
{
	struct entry entry = entries.list[index];
	bool is_last = index == --entries.count;

	if (!is_last) {
		memmove(&entries.list[index], &entries.list[index + 1],
			(entries.count - index) * sizeof(entry));
		/* Another name will go in its place, so this one must stay readable. */
		if (!path_can_be_reordered())
			Py_INCREF(entry.region);
	}
	return path_remove(entry.region->text, entry.slot) && is_last;
}

static PyObject *region_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
	PyObject *name = PyTuple_GET_SIZE(args) == 1 ? PyTuple_GET_ITEM(args, 0) : NULL;
	struct region *region;
	const char *text;
	Py_ssize_t size;

	if (!name || !PyUnicode_Check(name) || (keywords && PyDict_GET_SIZE(keywords)))
		return PyErr_Format(PyExc_TypeError,
				    "a region takes one str, its name: perfgate.region(\"parse\")");
	text = PyUnicode_AsUTF8AndSize(name, &size);
	if (!text)
		return NULL;
	if (strlen(text) != (size_t)size)
		return PyErr_Format(PyExc_ValueError, "the name %R has a NUL. Leave that out",
				    name);
	region = (struct region *)type->tp_alloc(type, 0);
	if (!region)
		return NULL;
	Py_INCREF(name);
	region->name = name;
	region->text = text;
	return &region->base;
}

static void region_free(PyObject *self)
{
	PyTypeObject *type = Py_TYPE(self);

	Py_XDECREF(((struct region *)self)->name);
	type->tp_free(self);
	Py_DECREF(type);
}

static PyObject *region_name(PyObject *self, void *unused)
{
	(void)unused;
	Py_INCREF(((struct region *)self)->name);
	return ((struct region *)self)->name;
}

static PyObject *region_enter(PyObject *self, PyObject *unused)
{
	(void)unused;
	if (!make_room(1))
		return NULL;
	push((struct region *)self);
	Py_RETURN_NONE;
}

/* Code that is in none has not been suspended: it has run an event loop, or a Context, by itself. */
static bool is_in_coroutine(void)
{
	PyFrameObject *frame = PyThreadState_GetFrame(PyThreadState_Get());
	bool found = false;

	while (frame) {
		PyCodeObject *code = PyFrame_GetCode(frame);
		PyFrameObject *caller;

		found = code->co_flags &
			(CO_COROUTINE | CO_ITERABLE_COROUTINE | CO_ASYNC_GENERATOR);
		caller = found ? NULL : PyFrame_GetBack(frame);
		Py_DECREF(code);
		Py_DECREF(frame);
		frame = caller;
	}
	return found;
}

/* Returns what was wrong, if anything. */
static const char *leave(struct region *region)
{
	Py_ssize_t index = entries.count;
	bool switched, nested;

	while (index-- && entries.list[index].region != region)
		;
	if (index < 0)
		return "was not entered on this thread, so another's work may still count for it. Begin and end it on one thread";
	switched = entries.list[index].switches != PyThreadState_Get()->context_ver;
	nested = pop(index);
	Py_DECREF(region);
	if (switched && is_in_coroutine())
		return "was open across an await, so other tasks' work counts for it. Decorate this coroutine, or one that awaits it, with @perfgate.region(...)";
	if (!nested)
		return "does not nest with the regions around or inside it, which were split. If it is open across a yield, decorate the generator with @perfgate.region(...)";
	return NULL;
}

static PyObject *region_exit(PyObject *self, PyTypeObject *base, PyObject *const *args,
			     size_t count, PyObject *keywords)
{
	struct region *region = (struct region *)self;
	const char *trouble = leave(region);
	struct module_state *state;

	(void)args;
	(void)count;
	(void)keywords;
	if (!trouble)
		Py_RETURN_NONE;
	state = PyType_GetModuleState(base);
	if (!state ||
	    PyErr_WarnFormat(state->region_warning, 1, "the region %R %s", region->name, trouble))
		return NULL;
	Py_RETURN_NONE;
}

static PyMethodDef region_methods[] = {
	{ "__enter__", region_enter, METH_NOARGS, NULL },
	{ "__exit__", (PyCFunction)(void (*)(void))region_exit,
	  METH_METHOD | METH_FASTCALL | METH_KEYWORDS, NULL },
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

static PyType_Spec region_spec = {
	.name = "perfgate._markers.Region",
	.basicsize = sizeof(struct region),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
	.slots = region_slots,
};

/* A module that is imported anew has a new type, and the regions of the old one are as good. */
static bool is_region(PyObject *object)
{
	PyTypeObject *type = Py_TYPE(object);

	while (type && type->tp_dealloc != region_free)
		type = type->tp_base;
	return type;
}

static PyObject *resume(PyObject *module, PyObject *regions)
{
	Py_ssize_t count = PyTuple_Size(regions);
	PyObject *depth;

	(void)module;
	for (Py_ssize_t i = 0; i < count; i++) {
		if (!is_region(PyTuple_GET_ITEM(regions, i)))
			return PyErr_Format(PyExc_TypeError, "expected a tuple of regions");
	}
	depth = count >= 0 && make_room(count) ? PyLong_FromSsize_t(entries.count) : NULL;
	for (Py_ssize_t i = 0; depth && i < count; i++)
		push((struct region *)PyTuple_GET_ITEM(regions, i));
	return depth;
}

static Py_ssize_t count_past(size_t depth, int64_t interpreter)
{
	Py_ssize_t count = 0;

	for (size_t i = depth; i < (size_t)entries.count; i++)
		count += entries.list[i].interpreter == interpreter;
	return count;
}

static PyObject *suspend(PyObject *module, PyObject *number)
{
	int64_t interpreter = PyInterpreterState_GetID(PyInterpreterState_Get());
	size_t depth = PyLong_AsSize_t(number);
	Py_ssize_t count = count_past(depth, interpreter);
	PyObject *regions = PyErr_Occurred() ? NULL : PyTuple_New(count);

	/* Making the tuple can collect a generator, which then leaves its regions. */
	if (regions && count != count_past(depth, interpreter)) {
		Py_DECREF(regions);
		return suspend(module, number);
	}
	for (Py_ssize_t i = entries.count - 1; regions && count; i--) {
		if (entries.list[i].interpreter != interpreter)
			continue;
		count--;
		PyTuple_SET_ITEM(regions, count, &entries.list[i].region->base);
		pop(i);
	}
	return regions;
}

static PyObject *open_gate(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	perfgate_region_open();
	Py_RETURN_NONE;
}

static PyObject *close_gate(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	perfgate_region_close();
	Py_RETURN_NONE;
}

static PyMethodDef functions[] = {
	{ "open", open_gate, METH_NOARGS, "Opens the gate. Calls do not nest, and have no name." },
	{ "close", close_gate, METH_NOARGS, "Closes the gate." },
	{ "resume", resume, METH_O, "Enters the regions, and returns the depth before that." },
	{ "suspend", suspend, METH_O, "Leaves the regions past that depth, and returns them." },
	{ 0 },
};

static int fill_module(PyObject *module)
{
	struct module_state *state = PyModule_GetState(module);
	PyObject *type = PyType_FromModuleAndSpec(module, &region_spec, NULL);
	int failed = !type || PyModule_AddType(module, (PyTypeObject *)type);

	Py_XDECREF(type);
	if (failed)
		return -1;
	state->region_warning = PyErr_NewExceptionWithDoc(
		"perfgate.RegionWarning", "A region has counted work that was not its own.",
		PyExc_RuntimeWarning, NULL);
	if (!state->region_warning)
		return -1;
	return PyModule_AddType(module, (PyTypeObject *)state->region_warning);
}

static int visit_module(PyObject *module, visitproc visit, void *arg)
{
	struct module_state *state = PyModule_GetState(module);

	Py_VISIT(state->region_warning);
	return 0;
}

static void free_module(void *module)
{
	struct module_state *state = PyModule_GetState(module);

	Py_CLEAR(state->region_warning);
}

static PyModuleDef_Slot module_slots[] = {
	{ Py_mod_exec, fill_module },
#if PY_VERSION_HEX >= 0x030c0000
	{ Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED },
#endif
#if PY_VERSION_HEX >= 0x030d0000
	{ Py_mod_gil, Py_MOD_GIL_NOT_USED },
#endif
	{ 0 },
};

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT,
	.m_name = "perfgate._markers",
	.m_size = sizeof(struct module_state),
	.m_methods = functions,
	.m_slots = module_slots,
	.m_traverse = visit_module,
	.m_free = free_module,
};

PyMODINIT_FUNC PyInit__markers(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, make_key);
	errno = key_error;
	return key_error ? PyErr_SetFromErrno(PyExc_OSError) : PyModuleDef_Init(&definition);
}
