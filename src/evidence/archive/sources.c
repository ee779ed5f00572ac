#include "evidence/archive/sources.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/top_level.h"
#include "records/files.h"

#include <sys/wait.h>
#include <unistd.h>

enum { DEEPEST_FOLDER = 16 };

static void source_clear(gpointer data) {
    source *self = data;
    g_free(self->folder);
    g_free(self->label);
}

static void add_source(GArray *items, const char *folder, const char *label, gboolean is_unpacked) {
    source added = {g_strdup(folder), g_filename_display_name(label), is_unpacked};
    g_array_append_val(items, added);
}

results_folder *source_read(const source *self, GError **error) {
    if (self->is_unpacked)
        return results_folder_open_unpacked(self->folder, self->label, error);
    return results_folder_open(self->folder, error);
}

static gboolean is_archive(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Reads a pipe to its end, and closes it. */
static char *read_pipe(int fd) {
    GString *text = g_string_new("");
    char block[512];
    ssize_t size;
    while ((size = TEMP_FAILURE_RETRY(read(fd, block, sizeof block))) > 0)
        g_string_append_len(text, block, size);
    close(fd);
    return g_string_free(text, FALSE);
}

/* Runs the helper in program/main.c, and returns its temporary folder. */
static char *unpack(source_list *self, char **argv, GError **error) {
    int output;
    gboolean started = g_spawn_async_with_pipes(
        NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
        &self->unpacker, &self->unpacker_stdin, &output, NULL, NULL);
    if (!started)
        return FAIL_NULL(error,
                         "%s: this boxgate cannot read archives, as it was built for a board; "
                         "unpack it, and give the folder",
                         argv[1]);

    g_autofree char *answer = read_pipe(output);
    if (!*answer)
        return FAIL_NULL(error,
                         "%s: the unpacker did not run; it needs libarchive (Debian's "
                         "libarchive13). Install that, or unpack the archive and give the folder",
                         argv[1]);
    if (!g_file_test(answer, G_FILE_TEST_IS_DIR))
        return FAIL_NULL(error, "%s", answer);
    return g_steal_pointer(&answer);
}

/* Neat's runner may leave its results with no evidence. One that cannot be read counts too. */
static gboolean holds_results(const char *folder) {
    g_autoptr(GPtrArray) unreadable = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) results = top_level_read(folder, FALSE, unreadable, others);
    return results->len > 0 || unreadable->len > 0;
}

/* Under __MACOSX, Finder repeats the archive's folders with no real files in them. */
static gboolean may_hold_other_results(const char *path, const char *name) {
    const char *const never[] = {RUNS_FOLDER, ATTEMPTS_FOLDER, "__MACOSX", NULL};
    return !g_strv_contains(never, name) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

/* CI services wrap an artifact in folders of their own, and may put several results in one. */
static void add_results_below(GArray *items, const char *folder, const char *label, int depth) {
    if (folder_has_evidence(folder) || holds_results(folder))
        add_source(items, folder, label, TRUE);

    g_auto(GStrv) names = depth < DEEPEST_FOLDER ? file_list(folder, "", NULL) : NULL;
    for (char **name = names; name && *name; name++) {
        g_autofree char *inner = g_build_filename(folder, *name, NULL);
        g_autofree char *inner_label = g_build_filename(label, *name, NULL);
        if (may_hold_other_results(inner, *name))
            add_results_below(items, inner, inner_label, depth + 1);
    }
}

static gboolean add_unpacked(GArray *items, const char *folder, const char *path, GError **error) {
    const guint first = items->len;
    add_results_below(items, folder, path, 0);
    if (items->len == first)
        return FAIL(error, "%s: no results folder is in this archive", path);

    /* The path inside the archive matters only where it tells several folders apart. */
    if (items->len == first + 1) {
        source *only = &g_array_index(items, source, first);
        g_free(only->label);
        only->label = g_filename_display_name(path);
    }
    return TRUE;
}

source_list *sources_open(char *const *paths, GError **error) {
    g_autoptr(source_list) self = g_new0(source_list, 1);
    self->items = g_array_new(FALSE, FALSE, sizeof(source));
    g_array_set_clear_func(self->items, source_clear);

    /* One helper serves all the archives, since it takes longer to load than to unpack one. */
    g_autofree char *helper = file_installed("libexec/boxgate/boxgate-unpack");
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    g_ptr_array_add(argv, helper);
    for (char *const *path = paths; *path; path++)
        if (is_archive(*path))
            g_ptr_array_add(argv, *path);

    g_autofree char *temporary = NULL;
    if (argv->len > 1 && !(temporary = unpack(self, (char **)argv->pdata, error)))
        return NULL;

    guint archives = 0;
    for (char *const *path = paths; *path; path++) {
        if (*path != argv->pdata[archives + 1]) {
            add_source(self->items, *path, *path, FALSE);
            continue;
        }
        g_autofree char *folder = g_strdup_printf("%s/%u", temporary, archives++);
        if (!add_unpacked(self->items, folder, *path, error))
            return NULL;
    }
    return g_steal_pointer(&self);
}

source_list *sources_open_one(const char *path, GError **error) {
    g_autoptr(source_list) self = sources_open((char *[]){(char *)path, NULL}, error);
    if (self && self->items->len > 1)
        return FAIL_NULL(error,
                         "%s: it holds %u results folders, such as %s and %s; unpack it and give "
                         "one, or give it to `boxgate report`",
                         path, self->items->len, source_at(self, 0)->label,
                         source_at(self, 1)->label);
    return g_steal_pointer(&self);
}

void sources_free(source_list *self) {
    if (self->unpacker) {
        close(self->unpacker_stdin);
        TEMP_FAILURE_RETRY(waitpid(self->unpacker, NULL, 0));
    }
    g_array_unref(self->items);
    g_free(self);
}
