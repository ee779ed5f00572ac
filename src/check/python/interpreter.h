/* The user's Python, inside this process. A process has at most one, and it is never shut down. */
#ifndef BOXGATE_CHECK_PYTHON_INTERPRETER_H
#define BOXGATE_CHECK_PYTHON_INTERPRETER_H

#include <glib.h>
#include <sys/types.h>

typedef struct py_object py_object;

/* The part of Python's stable ABI that is used. It is looked up at run time, so that boxgate builds
 * without Python's headers, and works with any release. */
typedef struct {
    int (*PyGILState_Ensure)(void);
    void (*PyGILState_Release)(int state);
    void *(*PyEval_SaveThread)(void);
    py_object *(*Py_CompileString)(const char *source, const char *file, int start);
    py_object *(*PyImport_ExecCodeModule)(const char *name, py_object *code);
    py_object *(*PyObject_CallFunction)(py_object *callable, const char *format, ...);
    py_object *(*PyObject_CallMethod)(py_object *self, const char *name, const char *format, ...);
    py_object *(*PyMemoryView_FromMemory)(const void *data, ssize_t size, int access);
    py_object *(*PyBytes_FromStringAndSize)(const void *data, ssize_t size);
    py_object *(*PyUnicode_AsUTF8String)(py_object *text);
    char *(*PyBytes_AsString)(py_object *bytes);
    long (*PyLong_AsLong)(py_object *number);
    void (*PyErr_Clear)(void);
    void (*PyErr_Print)(void);
    void (*Py_DecRef)(py_object *object);
    const char *(*Py_GetVersion)(void);

    void (*Py_InitializeEx)(int install_signal_handlers);
    void (*Py_SetProgramName)(const wchar_t *name);
    wchar_t *(*Py_DecodeLocale)(const char *text, size_t *size);
    int *Py_UTF8Mode;
} python_api;

enum { PY_FILE_INPUT = 257, PY_BUFFER_READ = 0x100, PY_BUFFER_WRITE = 0x200 };

/* Asks `command`, an interpreter as a shell would find it, where its library is. If its environment
 * has its own copies of libraries that this program is linked to, the program starts again from the
 * beginning, on those. So call this before anything that may not happen twice. */
gboolean interpreter_choose(const char *command, GError **error);

/* Starts the chosen one, unless it is running. No thread then holds its lock. */
const python_api *interpreter_start(GError **error);

/* The chosen one's PYTHONPATH. */
const char *interpreter_search_path(void);

#endif
