#include "evidence/digests.h"

#include "base/error.h"
#include "base/files.h"
#include "base/json.h"
#include "records/files.h"
#include "samples/spans.h"

#include <unistd.h>

#define EMPTY_DIGEST "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

enum { DIGEST_LENGTH = sizeof EMPTY_DIGEST - 1 };

static gboolean is_listed(const char *path, const char *relative) {
    /* A scenario may leave anything here; sha256sum's format has no room for some names. */
    return !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && !strpbrk(relative, "\r\n\\") &&
           g_utf8_validate(relative, -1, NULL) && !g_str_equal(relative, UNFINISHED_FILE) &&
           !g_str_equal(relative, DIGESTS_FILE);
}

static gboolean add_file(const char *path, const char *relative, GString *listing, GError **error) {
    if (!file_sync(path, error))
        return FALSE;

    g_autofree char *digest = file_sha256(path, error);
    if (digest)
        g_string_append_printf(listing, "%s  %s\n", digest, relative);
    return digest != NULL;
}

static gboolean add_folder(const char *folder, const char *prefix, GString *listing,
                           GError **error) {
    g_auto(GStrv) names = file_list(folder, "", error);
    if (!names)
        return FALSE;

    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *relative = g_build_filename(prefix, *name, NULL);
        if (!is_listed(path, relative))
            continue;

        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !add_folder(path, relative, listing, error))
            return FALSE;
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && !add_file(path, relative, listing, error))
            return FALSE;
    }
    return TRUE;
}

gboolean digests_write(const char *folder, GError **error) {
    g_autoptr(GString) listing = g_string_new("");
    g_autofree char *path = g_build_filename(folder, DIGESTS_FILE, NULL);
    return add_folder(folder, "", listing, error) && file_write(path, listing->str, -1, error);
}

static gboolean matches_with_line_end(GBytes *file, const char *line_end, const char *digest) {
    gsize size;
    const char *line = g_bytes_get_data(file, &size), *end = line + size;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    for (const char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1) {
        gboolean has_return = newline > line && newline[-1] == '\r';
        g_checksum_update(checksum, (const guchar *)line, newline - line - has_return);
        g_checksum_update(checksum, (const guchar *)line_end, -1);
    }
    g_checksum_update(checksum, (const guchar *)line, end - line);
    return g_str_equal(g_checksum_get_string(checksum), digest);
}

static gboolean differs_only_in_line_ends(const char *path, const char *digest) {
    g_autoptr(GBytes) file = file_map(path, G_MAXSIZE, NULL);
    return file && g_bytes_get_size(file) > 0 &&
           (matches_with_line_end(file, "\n", digest) ||
            matches_with_line_end(file, "\r\n", digest));
}

static gboolean fail_to_read(const char *name, const GError *cause, GError **error) {
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        return FAIL(error, "%s is missing", name);

    g_propagate_error(error, g_error_copy(cause));
    return FALSE;
}

static gboolean check_file(const char *folder, const char *name, const char *listed_digest,
                           GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) cause = NULL;
    g_autofree char *digest = file_sha256(path, &cause);

    /* Some archivers and artifact stores drop empty files. */
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) &&
        g_str_equal(listed_digest, EMPTY_DIGEST))
        return TRUE;
    if (!digest)
        return fail_to_read(name, cause, error);
    if (g_str_equal(digest, listed_digest))
        return TRUE;

    if (differs_only_in_line_ends(path, listed_digest))
        return FAIL(
            error,
            "the line ends of %s have been changed, as git's autocrlf does; take a copy that "
            "is unchanged, and mark the folder `-text` in .gitattributes",
            name);
    return FAIL(error, "%s has been changed: its digest is not the one in " DIGESTS_FILE, name);
}

static gboolean check_complete(const char *folder, GHashTable *listed, GError **error) {
    static const char *const always[] = {STDOUT_FILE,  STDERR_FILE, INVOCATION_FILE,
                                         OUTCOME_FILE, RESULT_FILE, NULL};
    static const char *const if_present[] = {REQUEST_FILE,     BASELINE_FILE,   SAMPLES_FILE,
                                             PHASES_FILE,      SPANS_FILE,      RECORDING_FILE,
                                             INPUT_TABLE_FILE, INPUT_JSON_FILE, NULL};

    for (const char *const *name = always; *name; name++)
        if (!g_hash_table_contains(listed, *name))
            return FAIL(error, "%s is not in " DIGESTS_FILE, *name);

    for (const char *const *name = if_present; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_hash_table_contains(listed, *name))
            return FAIL(error, "%s is not in " DIGESTS_FILE, *name);
    }
    return TRUE;
}

gboolean digests_check(const char *folder, GError **error) {
    if (access(folder, F_OK) != 0 && errno == ENOENT)
        return FAIL(error, "the attempt's whole folder is missing");

    g_autofree char *path = g_build_filename(folder, DIGESTS_FILE, NULL);
    g_autoptr(GError) cause = NULL;
    g_autofree char *text = file_read_text(path, JSON_MAX_BYTES, &cause);
    if (!text)
        return fail_to_read(DIGESTS_FILE, cause, error);

    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autoptr(GRegex) form = g_regex_new("^[0-9a-f]{64} [ *](?!(.*/)?\\.\\./)[^/]", 0, 0, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++) {
        if (!**line)
            continue;
        if (!g_regex_match(form, *line, 0, NULL))
            return FAIL(error,
                        DIGESTS_FILE " has a line that is not a digest and a file of this attempt");

        char *name = *line + DIGEST_LENGTH + strlen("  ");
        (*line)[DIGEST_LENGTH] = '\0';
        if (!check_file(folder, name, *line, error))
            return FALSE;
        g_hash_table_add(listed, name);
    }
    return check_complete(folder, listed, error);
}
