// SPDX-License-Identifier: MIT
/*
 * One call of a generator or a coroutine. Its regions leave the path whenever it is suspended. Python lets
 * only one thread run a generator at a time, so this needs no lock.
 */
#include "internal.h"

struct steps *steps_make(struct module_state *state, enum steps_kind kind)
{
	PyTypeObject *type = (PyTypeObject *)state->steps_type;
	struct steps *steps = (struct steps *)type->tp_alloc(type, 0);

	if (!steps)
		return NULL;
	steps->state = state;
	steps->kind = kind;
	if (!is_heard(perfgate_block_))
		return steps;
	steps->outers = path_spans(state, NULL);
	if (!steps->outers)
		Py_CLEAR(steps);
	return steps;
}

/* A coroutine has its context until it ends. An asynchronous generator runs in its consumer's. */
static bool publish(struct steps *steps)
{
	struct module_state *state = steps->state;

	if (steps->kind == GENERATOR || steps->has_published || !is_heard(perfgate_block_))
		return true;
	steps->has_published = steps->kind == COROUTINE;
	if (steps->kind == ASYNC_GENERATOR && !steps->consumers &&
	    PyContextVar_Get(state->inherited, Py_None, &steps->consumers))
		return false;
	return hooks_prepare(state, true) && path_publish(state);
}

static void unpublish(struct steps *steps)
{
	PyObject *type, *error, *traceback, *token;

	PyErr_Fetch(&type, &error, &traceback);
	token = PyContextVar_Set(steps->state->inherited, steps->consumers);
	Py_XDECREF(token);
	Py_CLEAR(steps->consumers);
	PyErr_Restore(type, error, traceback);
}

bool steps_resume(struct steps *steps, bool drives)
{
	struct module_state *state = steps->state;

	if (steps->is_skipped)
		return true;
	if (!path_push_mark(state, steps, PyThreadState_Get()->context, steps->kind != GENERATOR,
			    drives))
		return false;
	steps->is_running = true;
	if (path_borrow(state, steps->outers, false) && path_restore_entries(&steps->saved) &&
	    publish(steps))
		return true;
	steps_suspend(steps);
	return false;
}

void steps_suspend(struct steps *steps)
{
	if (!steps->is_running)
		return;
	steps->is_running = false;
	path_cut_at_mark(steps->state, steps, &steps->saved);
	if (steps->consumers)
		unpublish(steps);
}

static void end(struct steps *steps)
{
	if (steps->span)
		span_end(steps->span);
	steps->is_skipped = true;
	Py_CLEAR(steps->span);
	Py_CLEAR(steps->outers);
	entries_free(&steps->saved);
}

static bool begin(struct steps *steps, struct region *region)
{
	steps->saved.list = malloc(sizeof(struct entry));
	if (!steps->saved.list) {
		PyErr_NoMemory();
		return false;
	}
	steps->saved.room = 1;
	steps->span = span_begin(steps->state, region);
	if (!steps->span)
		return false;
	Py_INCREF(steps->span);
	steps->saved.list[steps->saved.count++] = (struct entry){
		.kind = SPAN, .object = &steps->span->base, .interpreter = steps->state->interpreter
	};
	return true;
}

struct steps *steps_of_region(struct region *region)
{
	bool has_profiler = is_heard(perfgate_registered_());
	struct steps *steps;
	int is_skipped;

	if (!hooks_prepare(region->state, has_profiler))
		return NULL;
	/* With no profiler, nothing tells of a switch to another greenlet. */
	is_skipped = has_profiler ? 0 : hooks_in_child_greenlet(region->state);
	steps = is_skipped < 0 ? NULL : steps_make(region->state, GENERATOR);
	if (!steps)
		return NULL;
	steps->is_skipped = is_skipped;
	if (!is_skipped && !path_folds(region) && !begin(steps, region))
		Py_CLEAR(steps);
	return steps;
}

static PyObject *steps_end(PyObject *self, PyObject *unused)
{
	(void)unused;
	end((struct steps *)self);
	Py_RETURN_NONE;
}

static PyObject *steps_call(PyObject *self, PyObject *const *args, Py_ssize_t count,
			    PyObject *keywords)
{
	PyObject *result;

	if (count < 1)
		return PyErr_Format(PyExc_TypeError, "expected a function");
	if (!steps_resume((struct steps *)self, false))
		return NULL;
	result = PyObject_Vectorcall(args[0], args + 1, count - 1, keywords);
	steps_suspend((struct steps *)self);
	return result;
}

static PyObject *steps_over(PyObject *self, PyObject *const *args, Py_ssize_t count)
{
	struct steps *steps = (struct steps *)self;
	long kind = count == 2 ? PyLong_AsLong(args[1]) : -1;
	PyAsyncMethods *awaitable;
	PyObject *iterator;

	if (kind < GENERATOR || kind > ASYNC_GENERATOR)
		return PyErr_Format(PyExc_TypeError, "expected an iterator and its kind");
	awaitable = Py_TYPE(args[0])->tp_as_async;
	iterator = awaitable && awaitable->am_await ? awaitable->am_await(args[0]) :
						      PyObject_GetIter(args[0]);
	if (!iterator)
		return NULL;
	steps->kind = kind;
	Py_INCREF(args[0]);
	Py_XSETREF(steps->target, args[0]);
	Py_XSETREF(steps->iterator, iterator);
	Py_INCREF(self);
	return self;
}

static bool begin_step(struct steps *steps)
{
	if (!steps->iterator || !PyIter_Check(steps->iterator) || steps->is_running) {
		PyErr_SetString(PyExc_ValueError, "there is no iterator, or it is running");
		return false;
	}
	steps->has_started = true;
	return steps_resume(steps, true);
}

/* An asynchronous generator has an iterator for each item, so its wrapper ends it. */
static PyObject *end_step(struct steps *steps, PyObject *result, bool is_last)
{
	steps_suspend(steps);
	if ((is_last || !result) && steps->kind != ASYNC_GENERATOR)
		end(steps);
	return result;
}

static PyObject *steps_next(PyObject *self)
{
	struct steps *steps = (struct steps *)self;

	if (!begin_step(steps))
		return NULL;
	return end_step(steps, Py_TYPE(steps->iterator)->tp_iternext(steps->iterator), false);
}

static PyObject *forward(PyObject *self, const char *name, PyObject *args, bool is_last)
{
	struct steps *steps = (struct steps *)self;
	PyObject *method, *result;

	if (!begin_step(steps))
		return NULL;
	method = PyObject_GetAttrString(steps->iterator, name);
	result = method ? PyObject_CallObject(method, args) : NULL;
	Py_XDECREF(method);
	return end_step(steps, result, is_last);
}

static PyObject *steps_send(PyObject *self, PyObject *args)
{
	return forward(self, "send", args, false);
}

static PyObject *steps_throw(PyObject *self, PyObject *args)
{
	return forward(self, "throw", args, false);
}

static PyObject *steps_close(PyObject *self, PyObject *unused)
{
	(void)unused;
	return forward(self, "close", NULL, true);
}

/* Debuggers walk from one coroutine to the one that it awaits. */
static PyObject *target_field(PyObject *self, void *name)
{
	PyObject *target = ((struct steps *)self)->target;

	return PyObject_GetAttrString(target ? target : Py_None, name);
}

/* Whether the coroutine was never awaited is for its wrapper to say, which may have been cancelled. */
static void steps_finalize(PyObject *self)
{
	struct steps *steps = (struct steps *)self;
	PyObject *type, *error, *traceback, *result;

	if (steps->has_started || !steps->target || !PyCoro_CheckExact(steps->target))
		return;
	PyErr_Fetch(&type, &error, &traceback);
	result = PyObject_CallMethod(steps->target, "close", NULL);
	if (!result)
		PyErr_WriteUnraisable(steps->target);
	Py_XDECREF(result);
	PyErr_Restore(type, error, traceback);
}

static int steps_visit(PyObject *self, visitproc visit, void *arg)
{
	Py_VISIT(Py_TYPE(self));
	Py_VISIT(((struct steps *)self)->target);
	Py_VISIT(((struct steps *)self)->iterator);
	return 0;
}

static int steps_clear(PyObject *self)
{
	Py_CLEAR(((struct steps *)self)->iterator);
	Py_CLEAR(((struct steps *)self)->target);
	return 0;
}

static void steps_free(PyObject *self)
{
	PyTypeObject *type = Py_TYPE(self);

	if (PyObject_CallFinalizerFromDealloc(self))
		return;
	PyObject_GC_UnTrack(self);
	steps_clear(self);
	end((struct steps *)self);
	Py_XDECREF(((struct steps *)self)->consumers);
	type->tp_free(self);
	Py_DECREF(type);
}

static PyMethodDef steps_methods[] = {
	{ "call", METHOD(steps_call), METH_FASTCALL | METH_KEYWORDS,
	  "Calls a function as one step." },
	{ "over", METHOD(steps_over), METH_FASTCALL,
	  "Takes a generator or an awaitable, and its kind. Returns self, to stand for that." },
	{ "end", steps_end, METH_NOARGS, NULL },
	{ "send", steps_send, METH_VARARGS, NULL },
	{ "throw", steps_throw, METH_VARARGS, NULL },
	{ "close", steps_close, METH_NOARGS, NULL },
	{ 0 },
};

static PyGetSetDef steps_fields[] = {
	{ .name = "cr_await", .get = target_field, .closure = (void *)"cr_await" },
	{ .name = "cr_code", .get = target_field, .closure = (void *)"cr_code" },
	{ .name = "cr_frame", .get = target_field, .closure = (void *)"cr_frame" },
	{ .name = "gi_frame", .get = target_field, .closure = (void *)"gi_frame" },
	{ .name = "gi_yieldfrom", .get = target_field, .closure = (void *)"gi_yieldfrom" },
	{ 0 },
};

static PyType_Slot steps_slots[] = {
	{ Py_tp_new, refuse_new },
	{ Py_tp_finalize, steps_finalize },
	{ Py_tp_dealloc, steps_free },
	{ Py_tp_traverse, steps_visit },
	{ Py_tp_clear, steps_clear },
	{ Py_am_await, PyObject_SelfIter },
	{ Py_tp_iter, PyObject_SelfIter },
	{ Py_tp_iternext, steps_next },
	{ Py_tp_methods, steps_methods },
	{ Py_tp_getset, steps_fields },
	{ 0 },
};

PyType_Spec steps_spec = {
	.name = "perfgate._markers.Steps",
	.basicsize = sizeof(struct steps),
	.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
	.slots = steps_slots,
};
