#include "evidence/ledger.h"

#include "base/error.h"
#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static char *top_path(const char *results, const char *scenario_id) {
    return g_strdup_printf("%s/%s.json", results, scenario_id);
}

static char *run_path(const char *results, guint64 sequence) {
    return g_strdup_printf("%s/" RUNS_FOLDER "/%06" G_GUINT64_FORMAT ".json", results, sequence);
}

static gboolean touch(const char *folder, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    return (fd >= 0 && close(fd) == 0) || FAIL_ERRNO(error, path);
}

static gboolean write_in(const char *folder, const char *name, const json_t *document,
                         GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_file_write(path, document, error);
}

gboolean ledger_reserve(const char *results, const char *scenario_id, json_t *meta,
                        GError **error) {
    g_autofree char *parent = g_build_filename(results, ATTEMPTS_FOLDER, NULL);
    g_autofree char *name =
        g_strdup_printf(ATTEMPTS_FOLDER "/%s-%08x", scenario_id, g_random_int());
    g_autofree char *folder = g_build_filename(results, name, NULL);
    if (!file_make_folder(parent, error) ||
        !(mkdir(folder, 0700) == 0 || FAIL_ERRNO(error, folder)))
        return FALSE;
    json_t *artifacts = json_pack("{s:o}", "directory", json_text(folder));
    static const char *const files[][2] = {{"stdout", STDOUT_FILE},
                                           {"stderr", STDERR_FILE},
                                           {"invocation", INVOCATION_FILE},
                                           {"outcome", OUTCOME_FILE}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i][1], NULL);
        json_object_set_new(artifacts, files[i][0], json_text(path));
    }
    json_object_set_new(meta, "format_version", json_integer(EVIDENCE_FORMAT_VERSION));
    json_object_set_new(meta, "attempt", json_string(name));
    json_object_set_new(meta, "artifacts", artifacts);
    return touch(folder, UNFINISHED_FILE, error) && file_sync(parent, error);
}

json_t *ledger_entry(const char *scenario_id, const json_t *meta) {
    return json_pack("{s:s, s:O, s:O, s:O, s:O?}", "scenario_id", scenario_id, "attempt",
                     json_at(meta, "attempt"), "execution_purpose",
                     json_at(meta, "execution_purpose"), "work", json_at(meta, "work"),
                     "baseline_sha256", json_at(meta, "digests.baseline"));
}

gboolean ledger_result_stays(const json_t *result, const char *purpose) {
    return result && g_str_equal(purpose, PURPOSE_DIAGNOSTIC) &&
           g_str_equal(json_text_at(result, "status"), "FAIL") &&
           !g_str_equal(json_text_at(result, "run_meta.execution_purpose"), PURPOSE_DIAGNOSTIC);
}

json_t *ledger_read_top(const char *results) {
    json_t *found = json_object();
    g_auto(GStrv) names = file_list(results, ".json", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(results, *name, NULL),
                        *stem = g_strndup(*name, strlen(*name) - strlen(".json"));
        g_autoptr(json_t) result = json_file_read(path, NULL);
        if (json_at(result, "status") && json_at(result, "scenario_id"))
            json_object_set(found, stem, result);
    }
    return found;
}

static gboolean stays(const char *path, const char *purpose) {
    g_autoptr(json_t) old = json_file_read(path, NULL);
    return ledger_result_stays(old, purpose);
}

gboolean ledger_withdraw(const char *results, const char *scenario_id, const char *purpose,
                         GError **error) {
    g_autofree char *path = top_path(results, scenario_id);
    return stays(path, purpose) || unlink(path) == 0 || errno == ENOENT || FAIL_ERRNO(error, path);
}

static guint64 last_sequence(const char *results) {
    g_autofree char *folder = g_build_filename(results, RUNS_FOLDER, NULL);
    g_auto(GStrv) names = file_list(folder, ".json", NULL);
    guint64 last = 0;
    for (char **name = names; name && *name; name++)
        last = MAX(last, g_ascii_strtoull(*name, NULL, 10));
    return last;
}

static gboolean add_run(const char *results, const json_t *record, GError **error) {
    size_t i;
    json_t *entry, *entries = json_at(record, "scenarios");
    json_array_foreach (entries, i, entry)
        if (!ledger_withdraw(results, json_text_at(entry, "scenario_id"),
                             json_text_at(entry, "execution_purpose"), error))
            return FALSE;
    g_autoptr(json_t) others =
        json_is_true(json_at(record, "clears_all")) ? ledger_read_top(results) : NULL;
    const char *id;
    json_object_foreach (others, id, entry)
        if (!ledger_withdraw(results, id,
                             json_text_at(json_array_get(entries, 0), "execution_purpose"), error))
            return FALSE;
    g_autofree char *folder = g_build_filename(results, RUNS_FOLDER, NULL),
                    *path = run_path(results, last_sequence(results) + 1);
    return file_make_folder(folder, error) && file_sync(results, error) &&
           json_file_write(path, record, error);
}

gboolean ledger_begin_run(const char *results, json_t *entries, gboolean clears_all,
                          GError **error) {
    g_autoptr(json_t) record =
        json_pack("{s:i, s:o, s:b, s:O}", "format_version", EVIDENCE_FORMAT_VERSION, "timestamp",
                  json_now(), "clears_all", clears_all, "scenarios", entries);
    return add_run(results, record, error);
}

gboolean ledger_begin_attempt(const char *folder, const json_t *invocation, const json_t *baseline,
                              GError **error) {
    g_autofree char *path = g_build_filename(folder, BASELINE_FILE, NULL),
                    *text = baseline ? baseline_text(baseline) : NULL;
    return touch(folder, STDOUT_FILE, error) && touch(folder, STDERR_FILE, error) &&
           write_in(folder, INVOCATION_FILE, invocation, error) &&
           (!text || file_write(path, text, -1, error));
}

static gboolean publish(const char *results, const char *scenario_id, const json_t *result,
                        GError **error) {
    g_autofree char *path = top_path(results, scenario_id);
    return stays(path, json_text_at(result, "run_meta.execution_purpose")) ||
           json_file_write(path, result, error);
}

gboolean ledger_finish_attempt(const char *results, const json_t *result, const json_t *outcome,
                               GError **error) {
    g_autofree char *folder =
        g_build_filename(results, json_text_at(result, "run_meta.attempt"), NULL);
    g_autofree char *marker = g_build_filename(folder, UNFINISHED_FILE, NULL);
    g_autoptr(json_t) ending = json_pack("{s:O, s:O}", "status", json_at(result, "status"),
                                         "reason_code", json_at(result, "reason_code"));
    json_object_update_missing(ending, (json_t *)outcome);
    return write_in(folder, OUTCOME_FILE, ending, error) &&
           write_in(folder, RESULT_FILE, result, error) && attempt_write_digests(folder, error) &&
           (unlink(marker) == 0 || FAIL_ERRNO(error, marker)) && file_sync(folder, error) &&
           publish(results, json_text_at(result, "scenario_id"), result, error);
}

static gboolean check_record(const json_t *record, GError **error) {
    if (json_number_at(record, "format_version") > EVIDENCE_FORMAT_VERSION)
        return FAIL(error, "it has format version %g; read it with a newer boxgate",
                    json_number_at(record, "format_version"));
    const json_t *entries = json_at(record, "scenarios");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *id = json_text_at(entry, "scenario_id"), *name = json_text_at(entry, "attempt");
        g_autofree char *start = g_strdup_printf(ATTEMPTS_FOLDER "/%s-", id);
        if (!scenario_id_is_valid(id) || !g_str_has_prefix(name, start) ||
            strchr(name + strlen(start), '/'))
            return FAIL(error, "it names a scenario or an attempt that cannot be in this folder");
    }
    return json_array_size(entries) > 0 || FAIL(error, "it lists no scenarios");
}

json_t *ledger_read_runs(const char *results, GError **error) {
    g_autoptr(json_t) runs = json_array();
    for (guint64 sequence = 1, last = last_sequence(results); sequence <= last; sequence++) {
        g_autofree char *path = run_path(results, sequence);
        json_t *record = json_file_read(path, error);
        json_array_append_new(runs, record);
        if (!record || !(check_record(record, error) || FAIL_IN(error, path)))
            return NULL;
    }
    return g_steal_pointer(&runs);
}

static gboolean import_run(const char *results, const char *from, const json_t *record,
                           GError **error) {
    size_t i;
    json_t *entry, *entries = json_at(record, "scenarios");
    g_autofree char *first =
        g_build_filename(results, json_text_at(json_array_get(entries, 0), "attempt"), NULL);
    /* It was fetched before, and the board could not be told so. */
    if (g_file_test(first, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!add_run(results, record, error))
        return FALSE;
    json_array_foreach (entries, i, entry) {
        g_autofree char *source = g_build_filename(from, json_text_at(entry, "attempt"), NULL);
        g_autofree char *target = g_build_filename(results, json_text_at(entry, "attempt"), NULL);
        g_autofree char *marker = g_build_filename(target, UNFINISHED_FILE, NULL),
                        *path = g_build_filename(target, RESULT_FILE, NULL);
        if (rename(source, target) != 0)
            return FAIL_ERRNO(error, target);
        g_autoptr(json_t) result =
            g_file_test(marker, G_FILE_TEST_EXISTS) ? NULL : json_file_read(path, NULL);
        if (result && !publish(results, json_text_at(entry, "scenario_id"), result, error))
            return FALSE;
    }
    return TRUE;
}

gboolean ledger_import(const char *results, const char *from, GError **error) {
    g_autoptr(json_t) runs = ledger_read_runs(from, error);
    g_autofree char *parent = g_build_filename(results, ATTEMPTS_FOLDER, NULL);
    if (!runs || !file_make_folder(parent, error))
        return FALSE;
    for (size_t i = 0; i < json_array_size(runs); i++)
        if (!import_run(results, from, json_array_get(runs, i), error))
            return FALSE;
    return file_sync(parent, error);
}
