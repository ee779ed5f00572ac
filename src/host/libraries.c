#include "host/libraries.h"

#include "base/files.h"
#include "host/elf.h"
#include "host/machine.h"
#include "host/modules.h"

#include <link.h>

/* The first object is this program, which names its loader. */
static int find_loader(struct dl_phdr_info *program, G_GNUC_UNUSED size_t size, void *loader) {
    for (int i = 0; i < program->dlpi_phnum; i++)
        if (program->dlpi_phdr[i].p_type == PT_INTERP)
            *(char **)loader = GSIZE_TO_POINTER(program->dlpi_addr + program->dlpi_phdr[i].p_vaddr);
    return 1;
}

/* The loader is asked as ldd asks it, since only it knows its cache and its rules. */
static char *ask_loader(const char *path, char **environment) {
    char *loader = NULL, *listing = NULL;
    dl_iterate_phdr(find_loader, (void *)&loader);
    g_auto(elf_needs) needs = {0};
    elf_add_needs(path, &needs);
    if (!loader || !needs.libraries ||
        g_strcmp0(host_architecture_of(path), host_architecture()) != 0)
        return NULL;

    g_auto(GStrv) tracing =
        g_environ_setenv(g_strdupv(environment), "LD_TRACE_LOADED_OBJECTS", "1", TRUE);
    g_spawn_sync(NULL, (char *[]){loader, (char *)path, NULL}, tracing, G_SPAWN_STDERR_TO_DEV_NULL,
                 NULL, NULL, &listing, NULL, NULL, NULL);
    return listing;
}

static GStrv linked_libraries(const char *path, char **environment) {
    g_autofree char *listing = ask_loader(path, environment);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GRegex) line = g_regex_new("^\\t(?:.* => )?(.*/.*) \\(0x[0-9a-f]+\\)$",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, listing ? listing : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *named = g_match_info_fetch(match, 1);
        g_autofree char *library = g_canonicalize_filename(named, NULL);
        g_strv_builder_add(found, library);
    }
    return g_strv_builder_end(found);
}

/* Where the file's own libraries are looked for, and then `inherited`; with colons between. */
static char *folders_of(const char *path, const char *run_path, const char *inherited) {
    g_autofree char *origin = g_path_get_dirname(path);
    GString *folders = g_string_new(run_path);
    g_string_replace(folders, "${ORIGIN}", origin, 0);
    g_string_replace(folders, "$ORIGIN", origin, 0);
    g_string_append_printf(folders, ":%s:%s", origin, inherited);
    return g_string_free(folders, FALSE);
}

/* A build may put the system's folders in a run path. Another machine has its own of those. */
static gboolean is_system_folder(const char *folder) {
    return g_regex_match_simple("^(/usr)?(/[^/]+-linux-gnu)?/lib(64)?(/[^/]+-linux-gnu)?/?$",
                                folder, G_REGEX_RAW, 0);
}

/* A cross build's run path may name its sysroot, but these must match the machine's own loader. */
static gboolean is_of_glibc(const char *name) {
    return g_regex_match_simple("^(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|resolv|util))\\.so\\.",
                                name, G_REGEX_RAW, 0);
}

static char *find_library(const char *name, const char *folders, const char *architecture) {
    g_auto(GStrv) places = g_strsplit(folders, ":", -1);
    for (char **place = places; *place; place++) {
        g_autofree char *path = **place == '/' ? g_canonicalize_filename(name, *place) : NULL;
        if (path && !is_system_folder(*place) &&
            g_strcmp0(host_architecture_of(path), architecture) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The names of those that it is linked to, and then of those that it may open. A string that is a
 * path is taken by its last part, since it may be the end of one that is put together. */
static GStrv names_asked_by(const char *path, const elf_needs *needs) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; needs->libraries && i < needs->libraries->len; i++)
        g_strv_builder_add(names, needs->libraries->pdata[i]);

    g_auto(GStrv) opened = elf_libraries_named(path);
    for (char **name = opened; *name; name++)
        g_strv_builder_add(names, strrchr(*name, '/') ? strrchr(*name, '/') + 1 : *name);
    return g_strv_builder_end(names);
}

static void add_beside(const char *path, const char *inherited, GHashTable *asked,
                       GStrvBuilder *found) {
    g_auto(elf_needs) needs = {0};
    elf_add_needs(path, &needs);
    g_autofree char *folders = folders_of(path, needs.run_path, inherited);

    g_auto(GStrv) names = names_asked_by(path, &needs);
    for (char **name = names; *name; name++) {
        g_autofree char *library = find_library(*name, folders, host_architecture_of(path));
        if (library && !is_of_glibc(*name) && g_hash_table_add(asked, g_strdup(*name))) {
            add_beside(library, folders, asked, found);
            g_strv_builder_add(found, library);
        }
    }
}

GStrv libraries_beside(const char *path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (module_is_python(absolute))
        return modules_beside(absolute);

    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    add_beside(absolute, "", asked, found);
    return g_strv_builder_end(found);
}

char *libraries_sent_folder(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path), *name = g_path_get_basename(path);
    return g_strdup_printf("%s/.%s.libraries", folder, name);
}

static void add_sent(const char *path, const char *folder, GPtrArray *asked, GStrvBuilder *found) {
    g_auto(elf_needs) needs = {0};
    elf_add_needs(path, &needs);
    for (guint i = 0; needs.libraries && i < needs.libraries->len; i++) {
        char *library = g_build_filename(folder, needs.libraries->pdata[i], NULL);
        const gboolean is_new =
            !g_ptr_array_find_with_equal_func(asked, library, g_str_equal, NULL);
        g_ptr_array_add(asked, library);
        if (is_new && g_file_test(library, G_FILE_TEST_EXISTS)) {
            add_sent(library, folder, asked, found);
            g_strv_builder_add(found, library);
        }
    }
}

GStrv libraries_sent(const char *path) {
    g_autofree char *folder = libraries_sent_folder(path);
    g_autoptr(GPtrArray) asked = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    add_sent(path, folder, asked, found);
    return g_strv_builder_end(found);
}

/* The library that was sent to stand for this one, or else this one. */
static char *sent_in_place_of(const char *library, const char *sent_folder) {
    g_autofree char *sent = g_strconcat(sent_folder, strrchr(library, '/'), NULL);
    return g_strdup(g_file_test(sent, G_FILE_TEST_EXISTS) ? sent : library);
}

/* Takes over `library`. */
static gboolean add_once(GPtrArray *found, char *library) {
    const gboolean is_new = !g_ptr_array_find_with_equal_func(found, library, g_str_equal, NULL);
    if (is_new)
        g_ptr_array_add(found, library);
    else
        g_free(library);
    return is_new;
}

static void add_linked(const char *path, const char *sent_folder, char **environment,
                       GPtrArray *found) {
    g_auto(GStrv) linked = linked_libraries(path, environment);
    for (char **library = linked; *library; library++)
        add_once(found, sent_in_place_of(*library, sent_folder));
}

static void add_opened(const char *path, const char *sent_folder, char **environment,
                       GPtrArray *found) {
    g_auto(elf_needs) needs = {0};
    elf_add_needs(path, &needs);
    const char *from_variable = g_environ_getenv(environment, "LD_LIBRARY_PATH");
    g_autofree char *own = folders_of(path, needs.run_path, "");
    g_autofree char *folders =
        g_strjoin(":", sent_folder, from_variable ? from_variable : "", own, NULL);

    g_auto(GStrv) names = elf_libraries_named(path);
    for (char **name = names; *name; name++) {
        g_autofree char *last = g_path_get_basename(*name);
        char *library = g_path_is_absolute(*name) && host_architecture_of(*name)
                            ? g_strdup(*name)
                            : find_library(last, folders, host_architecture_of(path));
        if (library && add_once(found, library))
            add_linked(library, sent_folder, environment, found);
    }
}

GStrv libraries_loaded(const char *path, char **environment) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (module_is_python(absolute))
        return modules_beside(absolute);

    g_autofree char *sent_folder = libraries_sent_folder(absolute);
    GPtrArray *found = g_ptr_array_new();
    add_linked(absolute, sent_folder, environment, found);
    add_opened(absolute, sent_folder, environment, found);
    for (guint i = 0; i < found->len; i++) {
        g_autofree char *folder = g_path_get_dirname(found->pdata[i]);
        if (!is_system_folder(folder))
            add_opened(found->pdata[i], sent_folder, environment, found);
    }
    g_ptr_array_add(found, NULL);
    return (GStrv)g_ptr_array_free(found, FALSE);
}

char *libraries_taken_over_sent(const char *program, char **environment) {
    g_autofree char *sent_folder = libraries_sent_folder(program);
    g_auto(GStrv) linked = linked_libraries(program, environment);
    for (char **library = linked; *library; library++) {
        g_autofree char *sent = sent_in_place_of(*library, sent_folder);
        if (g_str_equal(sent, *library))
            continue;

        g_autofree char *wanted = file_sha256(sent, NULL), *taken = file_sha256(*library, NULL);
        if (g_strcmp0(wanted, taken) != 0)
            return g_strdup(*library);
    }
    return NULL;
}
