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
