#include "evidence/latest.h"

#include "base/error.h"
#include "base/files.h"
#include "records/files.h"

#include <unistd.h>

static char *path_of(const char *results, const char *scenario_id) {
    return g_strdup_printf("%s/%s.json", results, scenario_id);
}

gboolean latest_read(const char *results, const char *scenario_id, attempt_result **result,
                     GError **error) {
    g_autofree char *path = path_of(results, scenario_id);
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) object = json_file_read(path, &cause);
    *result = object ? result_from_json(object, NULL) : NULL;

    gboolean is_absent = g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT) ||
                         !g_file_test(path, G_FILE_TEST_EXISTS);
    if (*result || is_absent)
        return TRUE;
    return FAIL(error,
                "%s cannot be read as a result, and boxgate replaces no other file; move it away, "
                "or give another --results-dir",
                path);
}

gboolean latest_stays(const attempt_result *old, const attempt_request *next) {
    return old->status == STATUS_FAIL && old->request->canonical && !next->canonical;
}

static gboolean remove_unless_it_stays(const char *results, const char *scenario_id,
                                       const attempt_result *old, const attempt_request *next,
                                       GError **error) {
    g_autofree char *path = path_of(results, scenario_id);
    return !old || latest_stays(old, next) || unlink(path) == 0 || errno == ENOENT ||
           FAIL_ERRNO(error, path);
}

gboolean latest_withdraw(const char *results, const attempt_request *next, GError **error) {
    g_autoptr(attempt_result) old = NULL;
    return latest_read(results, next->scenario_id, &old, error) &&
           remove_unless_it_stays(results, next->scenario_id, old, next, error);
}

gboolean latest_withdraw_all(const char *results, const attempt_request *next, GError **error) {
    /* Neat's runner leaves this after a fail-stop, and its validator would take it for a result. */
    g_autofree char *fail_stop = path_of(results, "hardware-fail-stop-summary");
    if (next->selection.given[OPT_REPO_ROOT] && unlink(fail_stop) != 0 && errno != ENOENT)
        return FAIL_ERRNO(error, fail_stop);

    g_auto(GStrv) names = file_list(results, ".json", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *id = g_strndup(*name, strlen(*name) - strlen(".json"));
        g_autoptr(attempt_result) old = NULL;

        /* A result under another name is a copy that the user made. */
        if (latest_read(results, id, &old, NULL) && old &&
            g_str_equal(old->request->scenario_id, id) &&
            !remove_unless_it_stays(results, id, old, next, error))
            return FALSE;
    }
    return TRUE;
}

gboolean latest_publish(const char *results, const attempt_result *result, GError **error) {
    const attempt_request *request = result->request;
    g_autoptr(attempt_result) old = NULL;
    if (!latest_read(results, request->scenario_id, &old, error))
        return FALSE;

    /* What this attempt came after was withdrawn at its launch. */
    if (old && (latest_stays(old, request) ||
                (old->status == STATUS_FAIL && result->status != STATUS_FAIL)))
        return TRUE;

    g_autofree char *source = g_build_filename(results, request->attempt, RESULT_FILE, NULL);
    g_autofree char *target = path_of(results, request->scenario_id);
    g_autofree char *text = file_read_text(source, G_MAXSIZE, error);
    return text && file_write(target, text, -1, error);
}

char *latest_text(const char *results, const char *scenario_id) {
    g_autofree char *path = path_of(results, scenario_id);
    return file_read_text(path, JSON_MAX_BYTES, NULL);
}

gboolean latest_restore(const char *results, const char *scenario_id, const char *text,
                        GError **error) {
    g_autofree char *path = path_of(results, scenario_id);
    return g_file_test(path, G_FILE_TEST_EXISTS) || file_write(path, text, -1, error);
}
