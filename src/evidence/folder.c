#include "evidence/folder.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/runs.h"
#include "evidence/top_level.h"
#include "verdict/summary.h"

#include <unistd.h>

typedef enum { VERIFY, SKIM } thoroughness;

static void attempt_free(gpointer data) {
    attempt *self = data;
    result_unref(self->record);
    g_clear_pointer(&self->limits, limits_unref);
    g_free(self->folder);
    g_free(self);
}

/* Stands in for a result that there is not. Takes over `detail`. */
static attempt_result *failure_without_result(const results_folder *self, const run_record *run,
                                              attempt_request *planned, char *detail) {
    g_autoptr(attempt_request) request = runs_launched_request(self->folder, planned);
    attempt_result *result = result_new(request);
    result->status = STATUS_FAIL;
    result->step = request->is_identified ? STEP_RUN : STEP_LOCK;
    result->detail = detail;
    result->timestamp = g_strdup(run->timestamp);
    return result;
}

static attempt_result *read_finished(attempt *self, const attempt_request *planned,
                                     thoroughness how, GError **error) {
    attempt_result *result = how == VERIFY
                                 ? attempt_verify(self->folder, planned, &self->limits, error)
                                 : attempt_read_result(self->folder, error);

    /* Format 1 has its order from the run records. */
    if (result && !result->request->identity.after)
        result->request->identity.after = g_strdupv(planned->identity.after);
    return result;
}

static char *describe_damage(const attempt *self, const GError *error) {
    if (self->denied)
        return g_strdup_printf("This user is not allowed to read the evidence: %s.",
                               error->message);
    return g_strdup_printf("The evidence is damaged: %s.", error->message);
}

static void add_attempt(results_folder *self, const run_record *run, attempt_request *planned,
                        thoroughness how) {
    attempt *added = g_new0(attempt, 1);
    g_ptr_array_add(self->attempts, added);
    added->place = &self->place;
    added->folder = g_build_filename(self->folder, planned->attempt, NULL);
    added->finished = !attempt_is_unfinished(added->folder);
    if (!added->finished) {
        const char *detail = attempt_is_live(added->folder)
                                 ? "The attempt has not finished yet."
                                 : "The attempt was planned and never finished.";
        added->record = failure_without_result(self, run, planned, g_strdup(detail));
        return;
    }

    g_autoptr(GError) error = NULL;
    added->record = read_finished(added, planned, how, &error);
    if (added->record)
        return;

    added->damaged = TRUE;
    added->denied = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_ACCES);
    added->record = failure_without_result(self, run, planned, describe_damage(added, error));
    ADD_SENTENCE(self->problems, "%s: %s", planned->attempt, error->message);
}

static gboolean has_attempt_of(const results_folder *self, const char *scenario_id) {
    for (guint i = 0; i < self->attempts->len; i++)
        if (g_str_equal(((const attempt *)self->attempts->pdata[i])->record->request->scenario_id,
                        scenario_id))
            return TRUE;
    return FALSE;
}

static void add_runs(results_folder *self, const GPtrArray *runs, thoroughness how) {
    for (guint r = 0; r < runs->len; r++) {
        const run_record *run = runs->pdata[r];
        for (guint i = 0; i < run->requests->len; i++)
            add_attempt(self, run, run->requests->pdata[i], how);
    }

    for (guint r = 0; r < runs->len; r++)
        for (char **id = ((const run_record *)runs->pdata[r])->not_run; id && *id; id++)
            if (!has_attempt_of(self, *id) &&
                !g_ptr_array_find_with_equal_func(self->not_run, *id, g_str_equal, NULL))
                g_ptr_array_add(self->not_run, g_strdup(*id));
}

static gboolean has_file(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* A run that died before its record was written leaves folders with only the marker in them. */
static void check_unplanned_attempts(results_folder *self) {
    g_autoptr(GHashTable) planned = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->attempts->len; i++)
        g_hash_table_add(planned, ((attempt *)self->attempts->pdata[i])->folder);

    g_autofree char *parent = g_build_filename(self->folder, ATTEMPTS_FOLDER, NULL);
    g_auto(GStrv) names = file_list(parent, "", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *folder = g_build_filename(parent, *name, NULL);
        if (g_hash_table_contains(planned, folder))
            continue;

        if (has_file(folder, DIGESTS_FILE) || has_file(folder, RESULT_FILE) ||
            has_file(folder, REQUEST_FILE))
            ADD_SENTENCE(self->problems,
                         ATTEMPTS_FOLDER
                         "/%s is in no run record. If a fetch was interrupted, fetch again. If "
                         "folders were copied over each other, keep them apart: `boxgate report` "
                         "takes several",
                         *name);
        else if (!self->foreign)
            g_ptr_array_add(self->ignored, g_build_filename(ATTEMPTS_FOLDER, *name, NULL));
    }
}

gboolean folder_has_evidence(const char *folder) {
    g_autofree char *runs = g_build_filename(folder, RUNS_FOLDER, NULL);
    g_autofree char *attempts = g_build_filename(folder, ATTEMPTS_FOLDER, NULL);
    return g_file_test(runs, G_FILE_TEST_IS_DIR) || g_file_test(attempts, G_FILE_TEST_IS_DIR);
}

/* JSON files are left to top_level_read(), as they may be results. */
static void list_other_entries(results_folder *self) {
    g_auto(GStrv) names = file_list(self->folder, "", NULL);
    for (char **name = names; name && *name; name++) {
        if (g_str_equal(*name, RUNS_FOLDER) || g_str_equal(*name, ATTEMPTS_FOLDER) ||
            file_has_ending(*name, ".json"))
            continue;

        g_autofree char *path = g_build_filename(self->folder, *name, NULL);
        g_ptr_array_add(folder_has_evidence(path) ? self->nested : self->ignored, g_strdup(*name));
    }
}

/* Of Neat's runner, or of a CI job that kept only the files at the top of boxgate's folder. */
static void add_bare_result(results_folder *self, const top_result *top) {
    if (top->result->request->format != FORMAT_NEAT && folder_has_evidence(self->folder))
        ADD_SENTENCE(self->problems, "%s is in no run record", top->name);
    if (top->result->components.count == 0)
        summarize(top->result, NULL, NULL);
    for (guint i = 0; i < top->result->components.count; i++)
        top->result->components.items[i].recomputed = FALSE;

    attempt *added = g_new0(attempt, 1);
    added->record = result_ref(top->result);
    added->place = &self->place;
    added->finished = TRUE;
    g_ptr_array_add(self->attempts, added);
}

static void read_folder(results_folder *self, thoroughness how) {
    g_autoptr(GPtrArray) runs = runs_read(self->folder, self->problems, self->ignored);
    self->foreign = runs->len == 0 && self->problems->len == 0;
    add_runs(self, runs, how);
    check_unplanned_attempts(self);
    list_other_entries(self);

    g_autoptr(GPtrArray) found =
        top_level_read(self->folder, !self->foreign, self->problems, self->ignored);
    if (!self->foreign)
        top_level_check(self->folder, found, runs, self->attempts, self->problems);
    for (guint i = 0; i < found->len && self->foreign; i++)
        add_bare_result(self, found->pdata[i]);
}

static results_folder *no_results(const char *folder, const char *label, GError **error) {
    if (access(folder, R_OK | X_OK) != 0 && errno == EACCES &&
        !g_file_test(folder, G_FILE_TEST_IS_REGULAR))
        return FAIL_NULL(error, "%s: this user is not allowed to read it", label);

    const char *cause = "no such folder";
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        cause = g_file_test(folder, G_FILE_TEST_IS_DIR) ? "no results are here" : "not a folder";
    return FAIL_NULL(
        error, "%s: %s; give the folder that `boxgate run` wrote, which has " RUNS_FOLDER "/ in it",
        label, cause);
}

static gboolean path_exists(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static results_folder *open_folder(const char *folder, const char *label, gboolean is_unpacked,
                                   thoroughness how, GError **error) {
    g_autoptr(results_folder) self = g_new(results_folder, 1);
    *self = (results_folder){.folder = g_canonicalize_filename(folder, NULL),
                             .label = g_filename_display_name(label),
                             .is_unpacked = is_unpacked,
                             .attempts = g_ptr_array_new_with_free_func(attempt_free),
                             .problems = g_ptr_array_new_with_free_func(g_free),
                             .ignored = g_ptr_array_new_with_free_func(g_free),
                             .nested = g_ptr_array_new_with_free_func(g_free),
                             .not_run = g_ptr_array_new_with_free_func(g_free)};
    self->place = (results_place){.folder_name = self->label,
                                  .folder = self->folder,
                                  .is_unpacked = is_unpacked,
                                  .path_exists = path_exists};
    read_folder(self, how);

    g_autoptr(timeline) past = timeline_new(self->attempts);
    self->standings = standings_of(past);
    self->status = standings_verdict(self->standings, self->problems->len > 0);
    if (self->attempts->len == 0 && self->problems->len == 0)
        return no_results(folder, label, error);
    return g_steal_pointer(&self);
}

results_folder *results_folder_open(const char *folder, GError **error) {
    return open_folder(folder, folder, FALSE, VERIFY, error);
}

results_folder *results_folder_open_unpacked(const char *folder, const char *label,
                                             GError **error) {
    return open_folder(folder, label, TRUE, VERIFY, error);
}

results_folder *results_folder_skim(const char *folder, const char *label, GError **error) {
    return open_folder(folder, label, FALSE, SKIM, error);
}

void results_folder_free(results_folder *self) {
    g_free(self->folder);
    g_free(self->label);
    g_ptr_array_unref(self->standings);
    g_ptr_array_unref(self->attempts);
    g_ptr_array_unref(self->problems);
    g_ptr_array_unref(self->ignored);
    g_ptr_array_unref(self->nested);
    g_ptr_array_unref(self->not_run);
    g_free(self);
}

GPtrArray *results_folder_left_out(const results_folder *self) {
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < self->ignored->len; i++)
        ADD_SENTENCE(sentences, "%s is not a result, and is ignored.",
                     (const char *)self->ignored->pdata[i]);
    for (guint i = 0; i < self->nested->len; i++)
        ADD_SENTENCE(sentences, "%s is a results folder of its own, and is ignored here.",
                     (const char *)self->nested->pdata[i]);
    return sentences;
}

samples *attempt_samples(const attempt *self) {
    if (!self->folder || !self->finished || self->damaged)
        return NULL;

    g_autofree char *path = g_build_filename(self->folder, SAMPLES_FILE, NULL);
    return samples_read(path, NULL);
}
