#include "check/python/interpreter.h"

#include "base/error.h"
#include "check/python/preload.h"

#include <dlfcn.h>
#include <locale.h>

static const char probe[] = {
#include "probe.py.inc"
};

/* The lines of the probe's answer. */
enum { EXECUTABLE, LIBRARY, SEARCH_PATH, FACTS };
static GStrv facts;

static GStrv ask(const char *command, GError **error) {
    g_autofree char *program = g_find_program_in_path(command);
    if (!program)
        return FAIL_NULL(error, "there is no such program");

    /* With -c the working folder is searched first, and its files could stand in for Python's. */
    g_autofree char *script =
        g_strconcat("import sys; sys.path = [p for p in sys.path if p]\n", probe, NULL);
    const char *argv[] = {program, "-c", script, NULL};
    g_autofree char *printed = NULL, *complaint = NULL;
    if (!g_spawn_sync(NULL, (char **)argv, NULL, G_SPAWN_DEFAULT, NULL, NULL, &printed, &complaint,
                      NULL, error))
        return NULL;

    static const char mark[] = "\nboxgate\n";
    const char *answer = g_strrstr(printed, mark);
    g_auto(GStrv) lines = g_strsplit(answer ? answer + strlen(mark) : "", "\n", FACTS);
    if (g_strv_length(lines) == FACTS)
        return g_steal_pointer(&lines);

    const char *last = strrchr(g_strstrip(complaint), '\n');
    return FAIL_NULL(error, "%s",
                     last         ? last + 1
                     : *complaint ? complaint
                                  : "it does not answer as Python does");
}

gboolean interpreter_choose(const char *command, GError **error) {
    if (facts)
        return TRUE;

    facts = ask(command, error);
    if (!facts) {
        g_prefix_error(error, "--python %s cannot run the provider: ", command);
        return FALSE;
    }

    g_autofree char *folder = g_path_get_dirname(facts[LIBRARY]);
    return preload_libraries_of(folder, error);
}

const char *interpreter_search_path(void) {
    return facts[SEARCH_PATH];
}

static gboolean look_up(void *library, python_api *api, GError **error) {
#define SYMBOL(name)                                                                               \
    { #name, (void **)&api->name }
    const struct {
        const char *name;
        void **address;
    } symbols[] = {
        SYMBOL(PyGILState_Ensure),
        SYMBOL(PyGILState_Release),
        SYMBOL(PyEval_SaveThread),
        SYMBOL(Py_CompileString),
        SYMBOL(PyImport_ExecCodeModule),
        SYMBOL(PyObject_CallFunction),
        SYMBOL(PyObject_CallMethod),
        SYMBOL(PyMemoryView_FromMemory),
        SYMBOL(PyBytes_FromStringAndSize),
        SYMBOL(PyUnicode_AsUTF8String),
        SYMBOL(PyBytes_AsString),
        SYMBOL(PyLong_AsLong),
        SYMBOL(PyErr_Clear),
        SYMBOL(PyErr_Print),
        SYMBOL(Py_DecRef),
        SYMBOL(Py_GetVersion),
        SYMBOL(Py_InitializeEx),
        SYMBOL(Py_SetProgramName),
        SYMBOL(Py_DecodeLocale),
        SYMBOL(Py_UTF8Mode),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++) {
        *symbols[i].address = dlsym(library, symbols[i].name);
        if (!*symbols[i].address)
            return FAIL(error, "%s lacks %s", facts[LIBRARY], symbols[i].name);
    }
    return TRUE;
}

const python_api *interpreter_start(GError **error) {
    static python_api api;
    static gboolean is_running;
    if (is_running)
        return &api;
    g_assert(facts);

    /* Extension modules are not linked to libpython, and expect to find its symbols. */
    void *library = dlopen(facts[LIBRARY], RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return FAIL_NULL(error, "Python cannot be loaded: %s", dlerror());
    if (!look_up(library, &api, error))
        return NULL;

    /* Python finds its packages, and any virtual environment, from its program's path. */
    g_autofree char *own_locale = g_strdup(setlocale(LC_CTYPE, NULL));
    *api.Py_UTF8Mode = 1;
    api.Py_SetProgramName(api.Py_DecodeLocale(facts[EXECUTABLE], NULL));
    api.Py_InitializeEx(0);
    setlocale(LC_CTYPE, own_locale);

    api.PyEval_SaveThread();
    is_running = TRUE;
    return &api;
}
