/* Python's buffers as bg_arrays. */
#include "python/native.h"

#include <string.h>

/* The element type, by the struct module's letter for it; -1 if there is none. */
static int dtype_of(const Py_buffer *buffer) {
    static const struct {
        const char *letters;
        bg_dtype dtypes[4];
    } kinds[] = {{"efd", {BG_FP16, BG_FP32, BG_FP64, BG_FP64}},
                 {"bhilq", {BG_INT8, BG_INT16, BG_INT32, BG_INT64}},
                 {"BHILQ", {BG_UINT8, BG_UINT16, BG_UINT32, BG_UINT64}}};

    const char *format = buffer->format ? buffer->format : "B";
    format += *format == '<' || *format == '=' || *format == '@';
    /* NumPy has no bfloat16 of its own, and holds one as two opaque bytes. */
    if (strcmp(format, "2x") == 0)
        return BG_BF16;

    for (size_t k = 0; format[0] && !format[1] && k < sizeof kinds / sizeof *kinds; k++)
        for (size_t i = 0; strchr(kinds[k].letters, *format) && i < 4; i++)
            if (bg_dtype_size(kinds[k].dtypes[i]) == (size_t)buffer->itemsize)
                return (int)kinds[k].dtypes[i];
    return -1;
}

static bool borrow_as_it_is(PyObject *value, Py_buffer *buffer, bg_array *array) {
    if (PyObject_GetBuffer(value, buffer, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0)
        return false;

    const int dtype = dtype_of(buffer);
    if (dtype < 0 || buffer->ndim > BG_MAX_AXES) {
        PyErr_Format(PyExc_ValueError, "an output must hold numbers, on at most %d axes",
                     BG_MAX_AXES);
        PyBuffer_Release(buffer);
        return false;
    }

    *array = (bg_array){.data = buffer->buf,
                        .size = (size_t)buffer->len,
                        .dtype = (bg_dtype)dtype,
                        .axes = (uint32_t)buffer->ndim};
    for (int axis = 0; axis < buffer->ndim; axis++)
        array->shape[axis] = (size_t)buffer->shape[axis];
    return true;
}

/* What is no plain buffer, such as a tensor or a strided view, goes through _arrays.plain(). */
static bool borrow(PyObject *name, Py_ssize_t index, PyObject *value, Py_buffer *buffer,
                   bg_array *array) {
    if (PyObject_CheckBuffer(value) && borrow_as_it_is(value, buffer, array))
        return true;

    PyErr_Clear();
    static PyObject *helpers; /* kept until the process ends */
    if (!helpers && !(helpers = PyImport_ImportModule("boxgate._arrays")))
        return false;

    PyObject *plain = PyObject_CallMethod(helpers, "plain", "OOn", value, name, index);
    const bool borrowed = plain && borrow_as_it_is(plain, buffer, array);
    Py_XDECREF(plain);
    return borrowed;
}

static bool add(outputs *self, PyObject *names, PyObject *values) {
    const uint32_t i = self->count;
    PyObject *name = names == Py_None ? Py_None : PyTuple_GetItem(names, i);
    if (!name || !borrow(name, i, PyTuple_GetItem(values, i), &self->buffers[i], &self->arrays[i]))
        return false;

    self->count++;
    if (!PyUnicode_Check(name))
        return true;
    self->arrays[i].name = PyUnicode_AsUTF8AndSize(name, NULL);
    return self->arrays[i].name != NULL;
}

bool outputs_borrow(outputs *self, PyObject *names, PyObject *values) {
    const Py_ssize_t count = PyTuple_Size(values);
    if (count < 1 || count > BG_MAX_OUTPUTS)
        return RAISE(PyExc_ValueError, "there are %zd outputs; give from 1 to %d", count,
                     BG_MAX_OUTPUTS);

    *self = (outputs){.arrays = PyMem_New(bg_array, count), .buffers = PyMem_New(Py_buffer, count)};
    bool borrowed = (self->arrays && self->buffers) || RAISE_NO_MEMORY();
    while (borrowed && self->count < count)
        borrowed = add(self, names, values);

    if (!borrowed)
        outputs_release(self);
    return borrowed;
}

void outputs_release(outputs *self) {
    for (uint32_t i = 0; i < self->count; i++)
        PyBuffer_Release(&self->buffers[i]);
    PyMem_Free(self->buffers);
    PyMem_Free(self->arrays);
}
