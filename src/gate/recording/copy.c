#include "gate/recording/copy.h"

#include "base/files.h"
#include "records/files.h"
#include "samples/durations.h"
#include "trace/folders.h"

const char *copy_name(const char *recording) {
    if (g_file_test(recording, G_FILE_TEST_IS_DIR))
        return INPUT_TRACE_FOLDER;
    return file_has_ending(recording, ".json") ? INPUT_JSON_FILE : INPUT_TABLE_FILE;
}

static char *copy_file(const char *from, const char *to, gsize limit, GError **error) {
    g_autoptr(GBytes) content = file_map(from, limit, error);
    if (!content)
        return NULL;

    gsize size;
    const void *data = g_bytes_get_data(content, &size);
    if (!file_write(to, size > 0 ? data : "", (gssize)size, error))
        return NULL;

    /* Of the copy, which is what is judged: the original may still be being written. */
    return file_sha256(to, error);
}

char *copy_table(const char *from, const char *to, GError **error) {
    return copy_file(from, to, DURATIONS_MAX_BYTES, error);
}

/* Copies the files of one folder, whose path is `relative` to both roots. */
static gboolean copy_folder(const char *from, const char *to, const char *relative,
                            GString *listing, GError **error) {
    g_autofree char *source = g_build_filename(from, relative, NULL);
    g_autofree char *target = g_build_filename(to, relative, NULL);
    g_auto(GStrv) names = file_list(source, "", error);
    if (!names || !file_make_folder(target, error))
        return FALSE;

    for (char **name = names; *name; name++) {
        g_autofree char *original = g_build_filename(source, *name, NULL);
        g_autofree char *copy = g_build_filename(target, *name, NULL);
        if (g_file_test(original, G_FILE_TEST_IS_DIR))
            continue;

        g_autofree char *digest = copy_file(original, copy, G_MAXSSIZE, error);
        if (!digest)
            return FALSE;
        g_string_append_printf(listing, "%s  %s\n", digest, *name);
    }
    return TRUE;
}

char *copy_traces(const char *from, const char *to, GError **error) {
    g_autoptr(GPtrArray) traces = trace_folders(from, error);
    if (!traces) {
        g_prefix_error(error, "%s: ", from);
        return NULL;
    }

    g_autoptr(GString) listing = g_string_new("");
    for (guint i = 0; i < traces->len; i++) {
        const char *relative = (const char *)traces->pdata[i] + strlen(from);
        if (!copy_folder(from, to, relative, listing, error))
            return NULL;

        /* The index is what shows that a stream was cut short or lost. */
        g_autofree char *index = g_build_filename(relative, "index", NULL);
        g_autofree char *original = g_build_filename(from, index, NULL);
        if (g_file_test(original, G_FILE_TEST_IS_DIR) &&
            !copy_folder(from, to, index, listing, error))
            return NULL;
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, listing->str, -1);
}
