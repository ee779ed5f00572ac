#include "evidence/archive.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/ledger.h"
#include "verdict/components.h"

#define ADD_PROBLEM(self, ...) g_ptr_array_add((self)->problems, g_strdup_printf(__VA_ARGS__))

static json_t *read_in(const attempt *self, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(self->folder, name, NULL);
    return json_file_read(path, error);
}

/* As they would be written, which is to fifteen digits. */
static gboolean written_alike(const json_t *a, const json_t *b) {
    const size_t style = JSON_REAL_PRECISION(15) | JSON_SORT_KEYS | JSON_ENCODE_ANY;
    g_autofree char *first = json_dumps(a, style), *second = json_dumps(b, style);
    return g_strcmp0(first, second) == 0;
}

static gboolean check_identity(attempt *self, GError **error) {
    const char *id = json_text_at(self->entry, "scenario_id");
    g_autoptr(json_t) entry =
        ledger_entry(json_text_at(self->stored, "scenario_id"), json_at(self->stored, "run_meta"));
    if (!written_alike(entry, self->entry))
        return FAIL(error, "its result is not the one that its run record planned");
    if (!*json_text_at(self->entry, "baseline_sha256"))
        return TRUE;
    g_autofree char *path = g_build_filename(self->folder, BASELINE_FILE, NULL),
                    *digest = file_sha256(path, error);
    if (digest && !g_str_equal(digest, json_text_at(self->entry, "baseline_sha256")))
        return FAIL(error, BASELINE_FILE " is not the baseline that was applied");
    self->baseline = digest ? baseline_read(path, id, error) : NULL;
    return self->baseline != NULL;
}

static gboolean recompute(attempt *self, GError **error) {
    static const char *const compared[] = {
        "status", "failure_class", "reason_code", "metrics", "run_meta.component_latency", NULL};
    self->stored =
        attempt_check_digests(self->folder, error) ? read_in(self, RESULT_FILE, error) : NULL;
    g_autoptr(json_t) outcome =
        self->stored && check_identity(self, error) ? read_in(self, OUTCOME_FILE, error) : NULL;
    if (!outcome)
        return FALSE;
    if (!self->baseline && !json_at(outcome, "preflight"))
        return FAIL(error, "it has a verdict but no baseline");
    const json_t *meta = json_at(self->stored, "run_meta");
    g_auto(verdict) again = attempt_judge(self->folder, self->baseline, meta, outcome);
    g_autoptr(json_t) result =
        verdict_result(&again, json_text_at(self->entry, "scenario_id"),
                       json_text_at(self->stored, "modalix_profile_id"), meta);
    for (const char *const *key = compared; *key; key++)
        if (!written_alike(json_at(result, *key), json_at(self->stored, *key)))
            return FAIL(
                error, "the %s in its result does not follow from its evidence, which gives %s: %s",
                *key, status_name(again.status), again.detail);
    json_object_set(result, "timestamp", json_at(self->stored, "timestamp"));
    self->status = again.status;
    self->result = g_steal_pointer(&result);
    return TRUE;
}

static void attempt_free(gpointer data) {
    attempt *self = data;
    g_free(self->folder);
    json_decref(self->entry);
    json_decref(self->stored);
    json_decref(self->baseline);
    json_decref(self->result);
    g_free(self);
}

static void add_attempt(archive *self, const json_t *record, json_t *entry) {
    attempt *added = g_new(attempt, 1);
    *added = (attempt){
        .folder = g_build_filename(self->folder, json_text_at(entry, "attempt"), NULL),
        .entry = json_incref(entry),
        .status = STATUS_FAIL,
        .canonical = !g_str_equal(json_text_at(entry, "execution_purpose"), PURPOSE_DIAGNOSTIC)};
    g_ptr_array_add(self->attempts, added);
    g_autofree char *marker = g_build_filename(added->folder, UNFINISHED_FILE, NULL);
    g_autoptr(GError) error = NULL;
    added->finished = !g_file_test(marker, G_FILE_TEST_EXISTS);
    if (added->finished && recompute(added, &error))
        return;
    added->damaged = added->finished;
    if (error)
        ADD_PROBLEM(self, "%s: %s", json_text_at(entry, "attempt"), error->message);
    g_autofree char *detail = error
                                  ? g_strdup_printf("The evidence is damaged: %s.", error->message)
                                  : g_strdup("The attempt was planned and never finished.");
    added->result = json_pack("{s:O, s:s, s:O?, s:{s:o, s:O, s:O?}}", "scenario_id",
                              json_at(entry, "scenario_id"), "status", "FAIL", "timestamp",
                              json_at(record, "timestamp"), "run_meta", "detail", json_text(detail),
                              "attempt", json_at(entry, "attempt"), "execution_purpose",
                              json_at(entry, "execution_purpose"));
}

/* Follows one run as the ledger did, to know what the top level should hold. */
static void replay_run(archive *self, const json_t *record, json_t *top) {
    size_t i;
    json_t *entry, *entries = json_at(record, "scenarios");
    const char *id;
    void *next;
    json_object_foreach_safe (top, next, id, entry) {
        if (json_is_true(json_at(record, "clears_all")) &&
            !ledger_result_stays(entry,
                                 json_text_at(json_array_get(entries, 0), "execution_purpose")))
            json_object_del(top, id);
    }
    json_array_foreach (entries, i, entry) {
        add_attempt(self, record, entry);
        const attempt *added = self->attempts->pdata[self->attempts->len - 1];
        id = json_text_at(entry, "scenario_id");
        if (ledger_result_stays(json_object_get(top, id), json_text_at(entry, "execution_purpose")))
            continue;
        json_object_del(top, id);
        if (added->finished)
            json_object_set(top, id, added->stored ? added->stored : json_null());
    }
}

static void check_top(archive *self, json_t *expected, json_t *found) {
    const char *id;
    json_t *result;
    json_object_foreach (expected, id, result)
        if (!json_is_null(result) && !written_alike(result, json_object_get(found, id)))
            ADD_PROBLEM(self, "%s.json is missing, or is not the result of its attempt", id);
    json_object_foreach (found, id, result)
        if (!json_object_get(expected, id))
            ADD_PROBLEM(self, "%s.json is not the result of any finished attempt here", id);
}

/* A run that died before its record leaves folders with only the marker in them, or nothing. */
static void check_orphans(archive *self) {
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->attempts->len; i++)
        g_hash_table_add(planned, ((attempt *)self->attempts->pdata[i])->folder);
    g_autofree char *parent = g_build_filename(self->folder, ATTEMPTS_FOLDER, NULL);
    g_auto(GStrv) names = file_list(parent, "", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *folder = g_build_filename(parent, *name, NULL),
                        *digests = g_build_filename(folder, DIGESTS_FILE, NULL);
        g_autofree char *result = g_build_filename(folder, RESULT_FILE, NULL);
        if (!g_hash_table_contains(planned, folder) &&
            (g_file_test(digests, G_FILE_TEST_EXISTS) || g_file_test(result, G_FILE_TEST_EXISTS)))
            ADD_PROBLEM(self, ATTEMPTS_FOLDER "/%s is in no run record", *name);
    }
}

static void add_foreign(archive *self, const char *id, json_t *result) {
    json_t *meta = json_at(result, "run_meta");
    const char *code = json_text_at(result, "reason_code");
    status claimed = status_of_name(json_text_at(result, "status"));
    if (!json_is_object(meta) || json_at(meta, "format_version"))
        ADD_PROBLEM(self, "%s.json is in no run record", id);
    else if ((claimed == STATUS_FAIL) != (reason_of_code(code) != NO_REASON))
        ADD_PROBLEM(self, "%s.json has a status and a reason code that do not go together", id);
    json_object_set_new(meta, "subject", json_string("external"));
    json_object_set_new(meta, "component_summary",
                        verdict_summary(json_at(meta, "component_latency"), NULL, NULL));
    attempt *added = g_new(attempt, 1);
    *added = (attempt){
        .entry = json_pack("{s:s}", "scenario_id", id),
        .result = json_incref(result),
        .status = claimed,
        .finished = TRUE,
        .canonical = !g_str_equal(json_text_at(meta, "execution_purpose"), PURPOSE_DIAGNOSTIC)};
    g_ptr_array_add(self->attempts, added);
}

archive *archive_open(const char *folder, GError **error) {
    g_autoptr(archive) self = g_new(archive, 1);
    *self = (archive){.folder = g_canonicalize_filename(folder, NULL),
                      .label = g_filename_display_name(folder),
                      .attempts = g_ptr_array_new_with_free_func(attempt_free),
                      .standings = g_ptr_array_new_with_free_func(standing_free),
                      .problems = g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(json_t) runs = ledger_read_runs(self->folder, &unreadable),
                      found = ledger_read_top(self->folder), expected = json_object();
    if (unreadable)
        ADD_PROBLEM(self, "a run record is damaged or missing: %s", unreadable->message);
    for (size_t i = 0; i < json_array_size(runs); i++)
        replay_run(self, json_array_get(runs, i), expected);
    if (runs)
        check_orphans(self);
    self->foreign = runs && json_array_size(runs) == 0;
    const char *id;
    json_t *result;
    json_object_foreach (self->foreign ? found : NULL, id, result)
        add_foreign(self, id, result);
    if (runs && !self->foreign)
        check_top(self, expected, found);

    if (self->attempts->len == 0 && self->problems->len == 0)
        return FAIL_NULL(
            error,
            "%s: %s; give the folder that `boxgate run` wrote, which has " RUNS_FOLDER "/ in it",
            folder,
            g_file_test(folder, G_FILE_TEST_IS_DIR) ? "no results are here" : "no such folder");
    standings_judge(self);
    return g_steal_pointer(&self);
}

void archive_free(archive *self) {
    g_free(self->folder);
    g_free(self->label);
    g_ptr_array_unref(self->standings);
    g_ptr_array_unref(self->attempts);
    g_ptr_array_unref(self->problems);
    g_free(self);
}

samples *attempt_samples(const attempt *self) {
    if (!self->folder || !self->finished || self->damaged)
        return NULL;
    g_autofree char *path = g_build_filename(self->folder, SAMPLES_FILE, NULL);
    return samples_read(path, NULL);
}
