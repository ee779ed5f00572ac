#include "trace/folders.h"

#include "base/error.h"
#include "base/files.h"

enum { DEEPEST = 10 };

static void search(const char *folder, int depth, GPtrArray *found) {
    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    if (g_file_test(metadata, G_FILE_TEST_IS_REGULAR)) {
        g_ptr_array_add(found, g_strdup(folder));
        return;
    }

    g_auto(GStrv) names = depth < DEEPEST ? file_list(folder, "", NULL) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *child = g_build_filename(folder, *name, NULL);
        if (!g_file_test(child, G_FILE_TEST_IS_SYMLINK))
            search(child, depth + 1, found);
    }
}

GPtrArray *trace_folders(const char *folder, GError **error) {
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);
    search(folder, 0, found);
    if (found->len == 0)
        return FAIL_NULL(error, "no CTF trace is here: no folder in it has a metadata file");
    return g_steal_pointer(&found);
}

static char *host_of(const char *trace) {
    static const char key[] = "hostname = \"";
    enum { LONGEST = 256 };
    g_autofree char *path = g_build_filename(trace, "metadata", NULL);
    g_autoptr(GBytes) metadata = file_map(path, G_MAXSIZE, NULL);
    gsize size = 0;
    const char *text = metadata ? g_bytes_get_data(metadata, &size) : NULL;
    const char *found = size > 0 ? memmem(text, size, key, strlen(key)) : NULL;
    if (!found)
        return NULL;

    const char *name = found + strlen(key);
    const char *end = memchr(name, '"', MIN(LONGEST, size - (gsize)(name - text)));
    return end && end > name ? g_utf8_make_valid(name, end - name) : NULL;
}

char *trace_host(const char *folder) {
    g_autoptr(GPtrArray) traces = trace_folders(folder, NULL);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; traces && i < traces->len; i++) {
        g_autofree char *host = host_of(traces->pdata[i]);
        if (host && !g_ptr_array_find_with_equal_func(hosts, host, g_str_equal, NULL))
            g_ptr_array_add(hosts, g_steal_pointer(&host));
    }
    if (hosts->len == 0)
        return NULL;

    g_ptr_array_add(hosts, NULL);
    return g_strjoinv("+", (char **)hosts->pdata);
}
