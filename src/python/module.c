#include "python/native.h"

PyObject *raise_refusal(bg_status status, const bg_error *error) {
    /* A message may have been cut in the middle of a character. */
    PyErr_Format(status == BG_ERROR_MEMORY ? PyExc_MemoryError : PyExc_ValueError, "%s",
                 error->message);
    return NULL;
}

static PyMethodDef functions[] = {
    {"configure", native_configure, METH_VARARGS, NULL},
    {"plan", native_plan, METH_VARARGS, NULL},
    {"decode", native_decode, METH_VARARGS, NULL},
    {"is_settled", native_is_settled, METH_O, NULL},
    {"describe", native_describe, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "boxgate._native",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", bg_version()) < 0)
        Py_CLEAR(module);
    return module;
}
