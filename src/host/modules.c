#include "host/modules.h"

#include "base/files.h"

enum { MOST_SOURCE_BYTES = 16 << 20, MOST_PACKAGE_DEPTH = 16 };

#define NAME "[A-Za-z_\\x80-\\xff][\\w\\x80-\\xff]*"

gboolean module_is_python(const char *path) {
    return path && g_str_has_suffix(path, ".py");
}

static void add_once(GPtrArray *found, const char *path) {
    if (!g_ptr_array_find_with_equal_func(found, path, g_str_equal, NULL))
        g_ptr_array_add(found, g_strdup(path));
}

/* A folder can be imported only if its name has no dot, and an extension is NAME.TAG.so. */
static void add_module(const char *folder, const char *name, guint depth, GPtrArray *found) {
    g_auto(GStrv) entries = depth < MOST_PACKAGE_DEPTH ? file_list(folder, "", NULL) : NULL;
    for (char **entry = entries; entry && *entry; entry++) {
        g_autofree char *stem = g_strndup(*entry, strcspn(*entry, "."));
        g_autofree char *path = g_build_filename(folder, *entry, NULL);
        if (name && !g_str_equal(stem, name))
            continue;

        if (g_str_equal(stem, *entry))
            add_module(path, NULL, depth + 1, found);
        else if (module_is_python(*entry) || g_str_has_suffix(*entry, ".so"))
            add_once(found, path);
    }
}

/* `list` is as in "a.b as c, d". */
static void add_listed(const char *folder, const char *list, GPtrArray *found) {
    g_auto(GStrv) items = g_strsplit(list, ",", -1);
    for (char **item = items; *item; item++) {
        char *name = *item + strspn(*item, " \t\r\n\\");
        name[strcspn(name, ". \t\r\n\\")] = '\0';
        if (*name)
            add_module(folder, name, 0, found);
    }
}

/* The string may be the end of a path that is put together, so it is taken from the folder. */
static void add_library(const char *folder, const char *name, GPtrArray *found) {
    g_autofree char *path = g_canonicalize_filename(name + strspn(name, "/"), folder);
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        add_once(found, path);
}

/* Each form captures a list of modules. */
#define STATEMENT "(?:^|^\\xef\\xbb\\xbf|[:;])[ \\t]*"
static const char imports[] = "(?|" STATEMENT "from[ \\t]+(" NAME ")"
                              "|" STATEMENT "import[ \\t]((?:\\\\\\r?\\n|[^;#\\n])+)"
                              "|(?:import_module|__import__)\\(\\s*[\"'](" NAME "))";

/* Captures a library's name at the end of a string, as ctypes and cffi are given it. */
static const char libraries[] = "[\"'}]([^\"'{}\\n]+\\.so(?:\\.[0-9]+)*)[\"']";

/* Calls `add` with each capture of `expression` in the file. */
static void add_matches(const char *path, const char *expression,
                        void (*add)(const char *folder, const char *capture, GPtrArray *found),
                        const char *folder, GPtrArray *found) {
    g_autoptr(GBytes) source = file_map(path, MOST_SOURCE_BYTES, NULL);
    gsize size = 0;
    const char *text = source ? g_bytes_get_data(source, &size) : NULL;
    if (size == 0)
        return;

    g_autoptr(GRegex) pattern = g_regex_new(expression, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match_full(pattern, text, (gssize)size, 0, 0, &match, NULL);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *capture = g_match_info_fetch(match, 1);
        add(folder, capture, found);
    }
}

GStrv modules_beside(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    add_once(found, path);
    for (guint i = 0; i < found->len; i++) {
        const char *file = found->pdata[i];
        if (!module_is_python(file))
            continue;

        g_autofree char *own_folder = g_path_get_dirname(file);
        add_matches(file, imports, add_listed, folder, found);
        add_matches(file, libraries, add_library, own_folder, found);
    }

    g_ptr_array_remove_index(found, 0);
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_free(found, FALSE);
}
