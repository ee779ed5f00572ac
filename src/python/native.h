/* boxgate._native, the C side of the Python package. It only carries values between Python and
 * libboxgate; boxgate/_native.pyi has its functions. Whatever fails here has set an exception. */
#ifndef BOXGATE_PYTHON_NATIVE_H
#define BOXGATE_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "options/table.h"

/* Sets an exception and gives false: `return RAISE(PyExc_TypeError, "not %R", value);`. */
#define RAISE(...) (PyErr_Format(__VA_ARGS__), false)
#define RAISE_NO_MEMORY() (PyErr_NoMemory(), false)

/* Raises the library's refusal, and gives NULL. */
PyObject *raise_refusal(bg_status status, const bg_error *error);

/* A decoder's keywords. */
typedef struct {
    options given;
    bg_config config;                   /* which borrows from `given` */
    uint32_t image_width, image_height; /* 0 if not given */
    bg_mask_grid mask_grid;
    float priors[];
} settings;

#define SETTINGS_CAPSULE "boxgate.settings"
PyObject *native_configure(PyObject *module, PyObject *arguments);

/* A call's outputs, where they lie. They stay valid while the interpreter's lock is released. */
typedef struct {
    uint32_t count;
    bg_array *arrays;
    Py_buffer *buffers;
} outputs;

/* `values` is a tuple, and `names` one of the same length, or None. */
bool outputs_borrow(outputs *self, PyObject *names, PyObject *values);
void outputs_release(outputs *self);

PyObject *native_plan(PyObject *module, PyObject *arguments);
PyObject *native_decode(PyObject *module, PyObject *arguments);
PyObject *native_is_settled(PyObject *module, PyObject *capsule);
PyObject *native_describe(PyObject *module, PyObject *capsule);

#endif
