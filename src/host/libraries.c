#include "host/libraries.h"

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

GStrv libraries_loaded(const char *path, char **environment) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (module_is_python(absolute))
        return modules_beside(absolute);

    g_autofree char *listing = ask_loader(absolute, environment);
    g_autofree char *sent_folder = libraries_sent_folder(absolute);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GRegex) line = g_regex_new("^\\t(?:.* => )?(.*/.*) \\(0x[0-9a-f]+\\)$",
                                         G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, listing ? listing : "", 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *named = g_match_info_fetch(match, 1);
        g_autofree char *library = g_canonicalize_filename(named, NULL);
        g_autofree char *name = g_path_get_basename(library);
        g_autofree char *sent = g_build_filename(sent_folder, name, NULL);
        g_strv_builder_add(found, g_file_test(sent, G_FILE_TEST_EXISTS) ? sent : library);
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

static void add_beside(const char *path, const char *inherited, GHashTable *asked,
                       GStrvBuilder *found) {
    g_auto(elf_needs) needs = {0};
    elf_add_needs(path, &needs);
    g_autofree char *folders = folders_of(path, needs.run_path, inherited);

    for (guint i = 0; needs.libraries && i < needs.libraries->len; i++) {
        const char *name = needs.libraries->pdata[i];
        g_autofree char *library = find_library(name, folders, host_architecture_of(path));
        if (library && !is_of_glibc(name) && g_hash_table_add(asked, g_strdup(name))) {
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
