/* ledger_import(). Each step leaves alone what an earlier, interrupted import has done. */
#include "evidence/ledger.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/attempt.h"
#include "evidence/digests.h"
#include "evidence/latest.h"
#include "evidence/runs.h"
#include "verdict/order.h"

#include <unistd.h>

static gboolean move_attempt(const char *results, const char *from, const char *name,
                             GError **error) {
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = g_build_filename(results, name, NULL);
    const gboolean is_finished = !attempt_is_unfinished(source);
    const gboolean is_here = g_file_test(target, G_FILE_TEST_EXISTS);

    if (is_finished && !digests_check(is_here ? target : source, error))
        return FAIL_IN(error, is_here ? target : name);
    return is_here || rename(source, target) == 0 || FAIL_ERRNO(error, target);
}

static gboolean is_recorded(const char *results, const char *name) {
    g_autoptr(GPtrArray) records = runs_read(results, NULL, NULL);
    for (guint i = 0; i < records->len; i++) {
        const run_record *record = records->pdata[i];
        if (g_str_equal(((const attempt_request *)record->requests->pdata[0])->attempt, name))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_superseded(const launch_order *order, const GPtrArray *requests,
                              const attempt_request *fetched) {
    for (guint i = 0; i < requests->len; i++) {
        const attempt_request *other = requests->pdata[i];
        if (g_str_equal(other->scenario_id, fetched->scenario_id) &&
            launched_after(order, other, fetched))
            return TRUE;
    }
    return FALSE;
}

static gboolean update_latest(const char *results, const attempt_request *fetched, GError **error) {
    g_autoptr(GPtrArray) requests = runs_requests(results);
    g_autoptr(launch_order) order = order_new(requests);
    if (is_superseded(order, requests, fetched))
        return TRUE;

    g_autoptr(attempt_result) old = NULL;
    if (!latest_read(results, fetched->scenario_id, &old, error))
        return FALSE;
    gboolean is_unseen_failure =
        old && old->status == STATUS_FAIL && !launched_after(order, fetched, old->request);
    if (!is_unseen_failure && !latest_withdraw(results, fetched, error))
        return FALSE;

    g_autofree char *folder = g_build_filename(results, fetched->attempt, NULL);
    if (attempt_is_unfinished(folder))
        return TRUE;
    g_autoptr(attempt_result) result = attempt_read_result(folder, error);
    return result && latest_publish(results, result, error);
}

static gboolean import_run(const char *results, const char *from, run_record *run,
                           const folder_lock *lock, GError **error) {
    for (guint i = 0; i < run->requests->len; i++)
        if (!move_attempt(results, from, ((attempt_request *)run->requests->pdata[i])->attempt,
                          error))
            return FALSE;
    if (syncfs(lock->fd) != 0)
        return FAIL_ERRNO(error, results);

    const attempt_request *first = run->requests->pdata[0];
    run->format = FORMAT_VERSION;
    run->fetched = TRUE;
    if (!is_recorded(results, first->attempt)) {
        if (run->clears_all && !latest_withdraw_all(results, first, error))
            return FALSE;
        if (!runs_append(results, run, error))
            return FALSE;
    }

    for (guint i = 0; i < run->requests->len; i++)
        if (!update_latest(results, run->requests->pdata[i], error))
            return FALSE;
    return TRUE;
}

gboolean ledger_import(const char *results, const char *from, GError **error) {
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) runs = runs_read(from, problems, NULL);
    if (problems->len > 0)
        return FAIL(error, "%s", (const char *)problems->pdata[0]);

    g_autofree char *parent = g_build_filename(results, ATTEMPTS_FOLDER, NULL);
    if (!file_make_folder(parent, error))
        return FALSE;
    g_autoptr(folder_lock) lock = runs_lock(results, error);
    if (!lock)
        return FALSE;

    for (guint i = 0; i < runs->len; i++)
        if (!import_run(results, from, runs->pdata[i], lock, error))
            return FALSE;
    return TRUE;
}
