#include "evidence/ledger.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/attempt.h"
#include "evidence/digests.h"
#include "evidence/latest.h"
#include "evidence/runs.h"
#include "verdict/order.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct ledger {
    char *results;
    GStrv earlier;
    GArray *markers; /* descriptors, each with a lock on an attempt's UNFINISHED */

    /* For taking the run back. */
    GPtrArray *attempts;   /* their names */
    GHashTable *withdrawn; /* by scenario, the text of the result that was at the top level */
    gboolean is_new_folder;
};

void ledger_free(ledger *self) {
    for (guint i = 0; i < self->markers->len; i++)
        close(g_array_index(self->markers, int, i));
    g_array_unref(self->markers);
    g_ptr_array_unref(self->attempts);
    g_hash_table_unref(self->withdrawn);
    g_strfreev(self->earlier);
    g_free(self->results);
    g_free(self);
}

GStrv ledger_latest(const char *results) {
    g_autoptr(GPtrArray) requests = runs_requests(results);
    g_autoptr(GPtrArray) over = g_ptr_array_new();
    for (guint i = 0; i < requests->len; i++) {
        attempt_request *request = requests->pdata[i];
        g_autofree char *folder = g_build_filename(results, request->attempt, NULL);
        if (!attempt_is_live(folder))
            g_ptr_array_add(over, request);
    }
    return order_latest(over);
}

static GStrv order_now(const ledger *self) {
    g_auto(GStrv) here = ledger_latest(self->results);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_addv(names, (const char **)here);
    if (self->earlier)
        g_strv_builder_addv(names, (const char **)self->earlier);
    return g_strv_builder_end(names);
}

/* Gives the new file's descriptor, or -1. */
static int create_in(const char *folder, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        (void)FAIL_ERRNO(error, path);
    return fd;
}

static gboolean touch_in(const char *folder, const char *name, GError **error) {
    int fd = create_in(folder, name, error);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static gboolean write_in(const char *folder, const char *name, const json_t *document,
                         GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_file_write(path, document, error);
}

static gboolean reserve(ledger *self, attempt_request *request, GError **error) {
    g_free(request->attempt);
    g_free(request->folder);
    request->attempt =
        g_strdup_printf(ATTEMPTS_FOLDER "/%s-%08x", request->scenario_id, g_random_int());
    request->folder = g_build_filename(self->results, request->attempt, NULL);
    g_ptr_array_add(self->attempts, g_strdup(request->attempt));
    g_autofree char *parent = g_path_get_dirname(request->folder);
    if (!file_make_folder(parent, error))
        return FALSE;
    if (mkdir(request->folder, 0777) != 0)
        return FAIL_ERRNO(error, request->folder);

    int marker = create_in(request->folder, UNFINISHED_FILE, error);
    if (marker < 0)
        return FALSE;
    g_array_append_val(self->markers, marker);

    /* It has content, because some archivers drop empty files. */
    if (dprintf(marker, "This attempt has not finished.\n") < 0 ||
        TEMP_FAILURE_RETRY(flock(marker, LOCK_EX)) != 0)
        return FAIL_ERRNO(error, request->folder);
    return file_sync(request->folder, error) && file_sync(parent, error);
}

static gboolean withdraw_results(const ledger *self, const run_record *run, GError **error) {
    for (guint i = 0; i < run->requests->len; i++) {
        const attempt_request *request = run->requests->pdata[i];
        char *text = latest_text(self->results, request->scenario_id);
        if (text)
            g_hash_table_insert(self->withdrawn, g_strdup(request->scenario_id), text);
        if (!latest_withdraw(self->results, request, error))
            return FALSE;
    }
    return !run->clears_all || latest_withdraw_all(self->results, run->requests->pdata[0], error);
}

ledger *ledger_begin_run(const char *results, const run_record *run, char *const *earlier,
                         GError **error) {
    g_autoptr(ledger) self = g_new0(ledger, 1);
    self->results = g_strdup(results);
    self->earlier = g_strdupv((char **)earlier);
    self->markers = g_array_new(FALSE, FALSE, sizeof(int));
    self->attempts = g_ptr_array_new_with_free_func(g_free);
    self->withdrawn = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    self->is_new_folder = !g_file_test(results, G_FILE_TEST_EXISTS);

    /* Old results go first: that needs no room, so not even a full disk leaves a stale pass. */
    g_autoptr(folder_lock) lock = runs_lock(results, error);
    if (!withdraw_results(self, run, lock ? error : NULL) || !lock)
        return NULL;

    g_auto(GStrv) after = order_now(self);
    for (guint i = 0; i < run->requests->len; i++) {
        attempt_request *request = run->requests->pdata[i];
        g_strfreev(request->identity.after);
        request->identity.after = g_strdupv(after);
        if (!reserve(self, request, error))
            return NULL;
    }
    return runs_append(results, run, error) ? g_steal_pointer(&self) : NULL;
}

/* Each result goes back to the top level, unless a later run would have withdrawn it too. */
static gboolean restore_results(const ledger *self, const GPtrArray *later_runs, GError **error) {
    for (guint r = 0; r < later_runs->len; r++) {
        const run_record *run = later_runs->pdata[r];
        if (run->clears_all)
            return TRUE;
        for (guint i = 0; i < run->requests->len; i++)
            g_hash_table_remove(self->withdrawn,
                                ((const attempt_request *)run->requests->pdata[i])->scenario_id);
    }

    g_autoptr(GList) ids = g_hash_table_get_keys(self->withdrawn);
    for (const GList *id = ids; id; id = id->next)
        if (!latest_restore(self->results, id->data, g_hash_table_lookup(self->withdrawn, id->data),
                            error))
            return FALSE;
    return TRUE;
}

gboolean ledger_retract(const ledger *self, GError **error) {
    g_autoptr(folder_lock) lock = runs_lock(self->results, error);
    g_autoptr(GPtrArray) later_runs =
        lock ? runs_remove(self->results, self->attempts->pdata[0], error) : NULL;
    if (!later_runs || !restore_results(self, later_runs, error))
        return FALSE;

    for (guint i = 0; i < self->attempts->len; i++) {
        g_autofree char *folder = g_build_filename(self->results, self->attempts->pdata[i], NULL);
        file_remove_tree(folder);
    }

    /* These succeed only if the folder is empty. */
    g_autofree char *attempts = g_build_filename(self->results, ATTEMPTS_FOLDER, NULL);
    g_autofree char *runs = g_build_filename(self->results, RUNS_FOLDER, NULL);
    if (rmdir(attempts) == 0 && rmdir(runs) == 0 && self->is_new_folder)
        rmdir(self->results);
    return TRUE;
}

static gboolean write_limits(const char *folder, const scenario_limits *limits, GError **error) {
    g_autofree char *path = g_build_filename(folder, BASELINE_FILE, NULL);
    return !limits || file_write(path, limits->text, -1, error);
}

gboolean ledger_begin_attempt(const ledger *self, attempt_request *request,
                              const scenario_limits *limits, const json_t *invocation,
                              GError **error) {
    g_autoptr(folder_lock) lock = runs_lock(self->results, error);
    if (!lock)
        return FALSE;

    /* Other runs may have finished while this one waited for its turn to measure. */
    g_strfreev(request->identity.after);
    request->identity.after = order_now(self);
    if (!latest_withdraw(self->results, request, error))
        return FALSE;

    const char *folder = request->folder;
    g_autoptr(json_t) launched = request_to_json(request);
    return touch_in(folder, STDOUT_FILE, error) && touch_in(folder, STDERR_FILE, error) &&
           write_in(folder, REQUEST_FILE, launched, error) &&
           write_in(folder, INVOCATION_FILE, invocation, error) &&
           write_limits(folder, limits, error);
}

gboolean ledger_finish_attempt(const ledger *self, const attempt_result *result,
                               const attempt_outcome *outcome, GError **error) {
    const char *folder = result->request->folder;
    g_autoptr(json_t) ending = outcome_to_json(outcome, result->status, result->reason);
    g_autoptr(json_t) stored = result_to_json(result);
    if (!write_in(folder, OUTCOME_FILE, ending, error) ||
        !write_in(folder, RESULT_FILE, stored, error) || !digests_write(folder, error))
        return FALSE;

    g_autoptr(folder_lock) lock = runs_lock(self->results, error);
    if (!lock)
        return FALSE;

    g_autofree char *marker = g_build_filename(folder, UNFINISHED_FILE, NULL);
    if (unlink(marker) != 0)
        return FAIL_ERRNO(error, marker);
    return file_sync(folder, error) && latest_publish(self->results, result, error);
}
