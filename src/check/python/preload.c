#include "check/python/preload.h"

#include "base/error.h"

#include <link.h>
#include <sys/stat.h>
#include <unistd.h>

/* Set for the new start, to the user's own LD_PRELOAD. */
#define RESTARTED "BOXGATE_OWN_PRELOAD"

static int add_path(struct dl_phdr_info *library, G_GNUC_UNUSED size_t size, void *paths) {
    if (g_path_is_absolute(library->dlpi_name))
        g_ptr_array_add(paths, (char *)library->dlpi_name);
    return 0;
}

static gboolean is_other_file(const char *candidate, const char *loaded) {
    struct stat a, b;
    return stat(candidate, &a) == 0 && stat(loaded, &b) == 0 &&
           (a.st_dev != b.st_dev || a.st_ino != b.st_ino);
}

/* Has the dynamic loader bind every symbol and run nothing, as `ldd -r` does. A copy that is too
 * old for boxgate is left out: whatever was built for it also runs on the one that boxgate has. */
static gboolean can_run_with(const char *program, const char *preload) {
    static const char *const tracing[] = {"LD_TRACE_LOADED_OBJECTS", "LD_WARN", "LD_BIND_NOW"};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(tracing); i++)
        environment = g_environ_setenv(environment, tracing[i], "1", TRUE);

    const char *argv[] = {program, NULL};
    g_autofree char *complaint = NULL;
    int status;
    return g_spawn_sync(NULL, (char **)argv, environment, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL,
                        NULL, &complaint, &status, NULL) &&
           status == 0 && !strstr(complaint, "undefined symbol") && !strstr(complaint, "not found");
}

static void add_copies(GString *preload, const char *program, const char *folder) {
    g_autoptr(GPtrArray) loaded = g_ptr_array_new();
    dl_iterate_phdr(add_path, loaded);

    for (guint i = 0; i < loaded->len; i++) {
        g_autofree char *name = g_path_get_basename(loaded->pdata[i]);
        g_autofree char *copy = g_build_filename(folder, name, NULL);
        /* LD_PRELOAD has no way to quote its separators. */
        if (!is_other_file(copy, loaded->pdata[i]) || strpbrk(copy, " :"))
            continue;

        const gsize before = preload->len;
        g_string_append_printf(preload, " %s", copy);
        if (!can_run_with(program, preload->str))
            g_string_truncate(preload, before);
    }
}

static gboolean restart(const char *program, const char *own, const char *preload, GError **error) {
    g_autofree char *words = NULL;
    gsize size;
    if (!g_file_get_contents("/proc/self/cmdline", &words, &size, error))
        return FALSE;

    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (char *word = words; word < words + size; word += strlen(word) + 1)
        g_ptr_array_add(argv, word);
    g_ptr_array_add(argv, NULL);

    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), RESTARTED, own, TRUE);
    environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
    execve(program, (char **)argv->pdata, environment);
    return FAIL_ERRNO(error, program);
}

/* So that the programs which this one starts are left as they are. */
static void restore_environment(void) {
    g_autofree char *own = g_strdup(g_getenv(RESTARTED));
    g_unsetenv(RESTARTED);
    if (*own)
        g_setenv("LD_PRELOAD", own, TRUE);
    else
        g_unsetenv("LD_PRELOAD");
}

gboolean preload_libraries_of(const char *folder, GError **error) {
    if (g_getenv(RESTARTED)) {
        restore_environment();
        return TRUE;
    }

    g_autofree char *program = g_file_read_link("/proc/self/exe", error);
    if (!program)
        return FALSE;

    const char *own = g_getenv("LD_PRELOAD") ? g_getenv("LD_PRELOAD") : "";
    g_autoptr(GString) preload = g_string_new(own);
    add_copies(preload, program, folder);
    return g_str_equal(preload->str, own) || restart(program, own, preload->str, error);
}
