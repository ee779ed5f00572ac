/* Python's faulthandler module is the one public way to read its stack from a signal handler. It
 * writes a traceback to a file whenever a thread gets a signal of its own. */
#include "replay/program/python_calls.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define TRACEBACK_SIGNAL (SIGRTMAX - 1)
#define COLLECTING "the garbage collector"

static int tracebacks = -1;

void python_calls_prepare(void) {
    int (*is_running)(void) = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    int (*lock)(void) = dlsym(RTLD_DEFAULT, "PyGILState_Ensure");
    int (*run)(const char *) = dlsym(RTLD_DEFAULT, "PyRun_SimpleString");
    void (*unlock)(int) = dlsym(RTLD_DEFAULT, "PyGILState_Release");
    if (!is_running || !lock || !run || !unlock || !is_running())
        return;

    /* Only the form with all threads says that garbage is being collected. */
    const int file = memfd_create("tracebacks", MFD_CLOEXEC);
    g_autofree char *script =
        g_strdup_printf("import faulthandler; faulthandler.register(%d, %d, all_threads=True)",
                        TRACEBACK_SIGNAL, file);
    const int held = lock();
    if (run(script) == 0)
        tracebacks = file;
    unlock(held);
}

python_sample python_calls_take(void) {
    static atomic_flag is_writing = ATOMIC_FLAG_INIT;
    python_sample taken = {0};
    if (tracebacks < 0 || atomic_flag_test_and_set(&is_writing))
        return taken;

    taken.begin = lseek(tracebacks, 0, SEEK_CUR);
    raise(TRACEBACK_SIGNAL);
    taken.end = lseek(tracebacks, 0, SEEK_CUR);
    atomic_flag_clear(&is_writing);
    return taken;
}

/* The lines below "Current thread", up to the empty one before the next thread. */
static GStrv own_lines(python_sample taken) {
    const gsize size = (gsize)(taken.end - taken.begin);
    g_autofree char *text = g_malloc0(size + 1);
    char *own = pread(tracebacks, text, size, taken.begin) > 0 ? strstr(text, "Current thread") : 0;
    if (own && strstr(own, "\n\n"))
        *strstr(own, "\n\n") = '\0';
    return g_strsplit(own ? own : "", "\n", -1);
}

GStrv python_calls_read(python_sample taken, char **function) {
    enum { FILE_NAME = 1, LINE, NAME, PIECES };
    g_autoptr(GStrvBuilder) calls = g_strv_builder_new();
    g_auto(GStrv) lines = own_lines(taken);
    for (char **line = lines; *line; line++) {
        if (g_str_equal(*line, "  Garbage-collecting")) {
            g_strv_builder_add(calls, COLLECTING);
            *function = g_strdup(COLLECTING);
        }

        g_auto(GStrv) parts =
            g_regex_split_simple("^  File \"(.*)\", line (\\S+) in (.*)", *line, 0, 0);
        if (g_strv_length(parts) < PIECES || g_str_equal(parts[FILE_NAME], "<boxgate>"))
            continue;

        g_autofree char *base = g_path_get_basename(parts[FILE_NAME]);
        g_autofree char *call = g_strdup_printf("%s (%s:%s)", parts[NAME], base, parts[LINE]);
        g_strv_builder_add(calls, call);

        /* A comprehension has a frame of its own, under a name such as "<listcomp>". */
        if (!*function && *parts[NAME] != '<' && !strstr(parts[FILE_NAME], "/lib/python"))
            *function = g_strdup(parts[NAME]);
    }

    g_auto(GStrv) found = g_strv_builder_end(calls);
    if (!*function)
        *function = g_strdup(found[0]);
    return found[0] ? g_steal_pointer(&found) : NULL;
}
