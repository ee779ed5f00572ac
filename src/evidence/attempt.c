#include "evidence/attempt.h"

#include "base/error.h"
#include "base/files.h"

#include <unistd.h>

enum { BLOCK = 1 << 16, LONGEST_LINE = 2048, DIGEST = 64 };

static char *read_at(int fd, off_t offset) {
    char text[LONGEST_LINE];
    ssize_t got = pread(fd, text, sizeof text, offset);
    return g_utf8_make_valid(text, MAX(got, 0));
}

/* The rest of the first line that has the marker, and any indented lines after it. */
static char *find_harness_error(int fd) {
    static const char marker[] = "PERF_HARNESS_ERROR:";
    char block[BLOCK];
    ssize_t got;
    for (off_t offset = 0; (got = pread(fd, block, BLOCK, offset)) >= (ssize_t)sizeof marker;
         offset += got - (ssize_t)sizeof marker + 1) {
        const char *found = memmem(block, (size_t)got, marker, strlen(marker));
        if (!found)
            continue;
        char *text = read_at(fd, offset + (found - block) + (off_t)strlen(marker)),
             *end = strchrnul(text, '\n');
        while (g_str_has_prefix(end, "\n  "))
            end = strchrnul(end + 1, '\n');
        *end = '\0';
        return text;
    }
    return NULL;
}

static char *last_line(int fd) {
    off_t size = lseek(fd, 0, SEEK_END);
    g_autofree char *tail = g_strchomp(read_at(fd, MAX(size - 300, 0)));
    const char *start = strrchr(tail, '\n');
    return *tail ? g_strdup(start ? start + 1 : tail) : NULL;
}

static void search_log(const char *folder, const char *name, char **harness_error,
                       char **last_words) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = file_open(path, G_MAXSIZE, NULL);
    if (fd < 0)
        return;
    *harness_error = *harness_error ? *harness_error : find_harness_error(fd);
    *last_words = *last_words ? *last_words : last_line(fd);
    close(fd);
}

verdict attempt_judge(const char *folder, const json_t *baseline, const json_t *asked,
                      const json_t *outcome) {
    g_autofree char *output_path = g_build_filename(folder, STDOUT_FILE, NULL),
                    *samples_path = g_build_filename(folder, SAMPLES_FILE, NULL);
    g_autofree char *harness_error = NULL, *last_words = NULL;
    if (json_number_at(outcome, "returncode") != 0) {
        search_log(folder, STDERR_FILE, &harness_error, &last_words);
        search_log(folder, STDOUT_FILE, &harness_error, &last_words);
    }
    g_autoptr(GBytes) output = file_map(output_path, JSON_MAX_BYTES, NULL);
    g_autoptr(GError) problem = NULL;
    g_autoptr(samples) rows =
        g_file_test(samples_path, G_FILE_TEST_EXISTS) ? samples_read(samples_path, &problem) : NULL;
    return verdict_judge(&(observation){baseline, asked, outcome, output, harness_error, last_words,
                                        rows, problem ? problem->message : NULL});
}

static gboolean add_digests(const char *folder, const char *prefix, GString *listing,
                            GError **error) {
    g_auto(GStrv) names = file_list(folder, "", error);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL),
                        *relative = g_build_filename(prefix, *name, NULL);
        /* A scenario may leave anything here; sha256sum's format has no room for some names. */
        if (g_file_test(path, G_FILE_TEST_IS_SYMLINK) || strpbrk(*name, "\r\n\\") ||
            !g_utf8_validate(*name, -1, NULL) || g_str_equal(relative, UNFINISHED_FILE) ||
            g_str_equal(relative, DIGESTS_FILE))
            continue;
        if (g_file_test(path, G_FILE_TEST_IS_DIR) && !add_digests(path, relative, listing, error))
            return FALSE;
        if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        g_autofree char *digest = file_sync(path, error) ? file_sha256(path, error) : NULL;
        if (!digest)
            return FALSE;
        g_string_append_printf(listing, "%s  %s\n", digest, relative);
    }
    return names != NULL;
}

gboolean attempt_write_digests(const char *folder, GError **error) {
    g_autoptr(GString) listing = g_string_new("");
    g_autofree char *path = g_build_filename(folder, DIGESTS_FILE, NULL);
    return add_digests(folder, "", listing, error) && file_write(path, listing->str, -1, error);
}

static gboolean check_line(const char *folder, const char *line, GHashTable *listed,
                           GError **error) {
    if (!g_regex_match_simple("^[0-9a-f]{64} [ *](?!(.*/)?\\.\\./)[^/]", line, 0, 0))
        return FAIL(error,
                    DIGESTS_FILE " has a line that is not a digest and a file of this attempt");
    const char *name = line + DIGEST + 2;
    g_autofree char *path = g_build_filename(folder, name, NULL), *digest = file_sha256(path, NULL);
    g_hash_table_add(listed, (gpointer)name);
    if (!digest)
        return FAIL(error, "%s is missing or unreadable", name);
    return strncmp(digest, line, DIGEST) == 0 ||
           FAIL(error, "%s has been changed: its digest is not the one in " DIGESTS_FILE, name);
}

gboolean attempt_check_digests(const char *folder, GError **error) {
    static const char *const always[] = {STDOUT_FILE,  STDERR_FILE, INVOCATION_FILE,
                                         OUTCOME_FILE, RESULT_FILE, NULL};
    static const char *const sometimes[] = {BASELINE_FILE, SAMPLES_FILE, PHASES_FILE, NULL};
    g_autofree char *path = g_build_filename(folder, DIGESTS_FILE, NULL),
                    *text = file_read_text(path, JSON_MAX_BYTES, error);
    if (!text)
        return FALSE;
    g_auto(GStrv) lines = g_strsplit_set(text, "\r\n", -1);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++)
        if (**line && !check_line(folder, *line, listed, error))
            return FALSE;
    for (const char *const *name = always; *name; name++)
        if (!g_hash_table_contains(listed, *name))
            return FAIL(error, "%s is not in " DIGESTS_FILE, *name);
    for (const char *const *name = sometimes; *name; name++) {
        g_autofree char *file = g_build_filename(folder, *name, NULL);
        if (g_file_test(file, G_FILE_TEST_EXISTS) && !g_hash_table_contains(listed, *name))
            return FAIL(error, "%s is not in " DIGESTS_FILE, *name);
    }
    return TRUE;
}
