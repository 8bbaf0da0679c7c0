// SPDX-License-Identifier: MIT
/* The module perfgate._markers, of which each interpreter has its own. */
#include "internal.h"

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

static PyObject *note(PyObject *module, PyObject *text)
{
	PyObject *bytes = note_bytes(text);
	struct span *span = bytes ? path_last_span(PyModule_GetState(module)) : NULL;

	if (!bytes)
		return NULL;
	if (span)
		perfgate_span_note(&span->data, PyBytes_AS_STRING(bytes));
	Py_DECREF(bytes);
	Py_RETURN_NONE;
}

static PyObject *is_profiled(PyObject *module, PyObject *unused)
{
	(void)module;
	(void)unused;
	return PyBool_FromLong(is_heard(perfgate_registered_()));
}

static PyMethodDef functions[] = {
	{ "open", open_gate, METH_NOARGS, "Opens the gate. Calls do not nest, and have no name." },
	{ "close", close_gate, METH_NOARGS, "Closes the gate." },
	{ "note", note, METH_O, "Sets the note of the innermost call that can have one." },
	{ "is_profiled", is_profiled, METH_NOARGS, NULL },
	{ 0 },
};

static bool keep(PyObject **field, PyObject *object)
{
	*field = object;
	return object;
}

static bool add_type(PyObject *module, PyObject **field, PyType_Spec *spec)
{
	return keep(field, PyType_FromModuleAndSpec(module, spec, NULL)) &&
	       !PyModule_AddType(module, (PyTypeObject *)*field);
}

static int fill_module(PyObject *module)
{
	struct module_state *state = PyModule_GetState(module);
	PyObject *region_type = NULL;
	bool is_filled;

	state->interpreter = PyInterpreterState_GetID(PyInterpreterState_Get());
	state->modules = PyImport_GetModuleDict();
	Py_INCREF(state->modules);
	is_filled = add_type(module, &region_type, &region_spec) &&
		    add_type(module, &state->span_type, &span_spec) &&
		    add_type(module, &state->steps_type, &steps_spec) &&
		    !PyModule_AddFunctions(module, hook_functions) &&
		    !PyModule_AddFunctions(module, watch_functions) &&
		    keep(&state->profiler, PyObject_GetAttrString(module, "on_profile")) &&
		    keep(&state->inherited, PyContextVar_New("perfgate", NULL)) &&
		    keep(&state->watches, PyDict_New()) &&
		    keep(&state->context_name, PyUnicode_InternFromString("_context")) &&
		    keep(&state->region_warning,
			 PyErr_NewExceptionWithDoc("perfgate.RegionWarning",
						   "A region's figures are not those of its work.",
						   PyExc_RuntimeWarning, NULL)) &&
		    !PyModule_AddType(module, (PyTypeObject *)state->region_warning);
	Py_XDECREF(region_type);
	return is_filled ? 0 : -1;
}

static int visit_module(PyObject *module, visitproc visit, void *arg)
{
	struct module_state *state = PyModule_GetState(module);

	Py_VISIT(state->region_warning);
	Py_VISIT(state->span_type);
	Py_VISIT(state->steps_type);
	Py_VISIT(state->hooks);
	Py_VISIT(state->inherited);
	Py_VISIT(state->watches);
	Py_VISIT(state->modules);
	Py_VISIT(state->get_greenlet);
	Py_VISIT(state->profiler);
	return 0;
}

/* The other cycles through the state can be broken elsewhere. */
static int clear_module(PyObject *module)
{
	struct module_state *state = PyModule_GetState(module);

	watch_forget(state);
	Py_CLEAR(state->hooks);
	Py_CLEAR(state->profiler);
	return 0;
}

static void free_module(void *module)
{
	struct module_state *state = PyModule_GetState(module);

	clear_module(module);
	Py_CLEAR(state->watches);
	Py_CLEAR(state->region_warning);
	Py_CLEAR(state->span_type);
	Py_CLEAR(state->steps_type);
	Py_CLEAR(state->inherited);
	Py_CLEAR(state->modules);
	Py_CLEAR(state->get_greenlet);
	Py_CLEAR(state->context_name);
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
	.m_clear = clear_module,
	.m_free = free_module,
};

PyMODINIT_FUNC PyInit__markers(void)
{
	errno = path_init();
	return errno ? PyErr_SetFromErrno(PyExc_OSError) : PyModuleDef_Init(&definition);
}
