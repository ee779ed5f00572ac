#include "evidence/top_level.h"

#include "base/files.h"
#include "evidence/latest.h"
#include "records/files.h"
#include "records/run.h"
#include "verdict/order.h"

static void top_result_free(gpointer data) {
    top_result *self = data;
    g_free(self->name);
    result_unref(self->result);
    g_free(self);
}

/* For a file that is not a JSON object. */
static gboolean may_be_a_result(const char *path, gboolean has_runs) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) text = file_map(path, G_MAXSIZE, &error);
    if (!text)
        return error->domain == G_FILE_ERROR;

    /* A shell makes an empty file for `verify --json > results/verdict.json`. Where there are run
     * records, they tell whether a result is missing. */
    return !(has_runs && g_bytes_get_size(text) == 0) && result_is_meant_by_text(text);
}

/* Gives NULL without an error for a file that is no result. */
static attempt_result *read_result(const char *path, gboolean has_runs, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(json_t) object = json_file_read(path, &cause);
    if (object)
        return result_is_meant(object) ? result_from_json(object, error) : NULL;

    if (may_be_a_result(path, has_runs))
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

/* Messages about a file start with its path, which may be in a temporary folder. */
static const char *without_path(const char *message, const char *path) {
    if (!g_str_has_prefix(message, path))
        return message;
    return message + strlen(path) + strspn(message + strlen(path), ": ");
}

GPtrArray *top_level_read(const char *results, gboolean has_runs, GPtrArray *problems,
                          GPtrArray *ignored) {
    GPtrArray *found = g_ptr_array_new_with_free_func(top_result_free);
    g_auto(GStrv) names = file_list(results, ".json", NULL);
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(results, *name, NULL);
        g_autoptr(GError) error = NULL;
        attempt_result *result = read_result(path, has_runs, &error);

        if (result) {
            top_result added = {g_strdup(*name), result};
            g_ptr_array_add(found, g_memdup2(&added, sizeof added));
        } else if (error) {
            ADD_SENTENCE(problems, "the result %s cannot be read: %s", *name,
                         without_path(error->message, path));
        } else {
            g_ptr_array_add(ignored, g_strdup(*name));
        }
    }
    return found;
}

typedef struct {
    const char *results;
    const GPtrArray *runs, *attempts;
    const launch_order *order;
} folder_history;

static const attempt *attempt_named(const folder_history *past, const char *name) {
    for (guint i = 0; i < past->attempts->len; i++) {
        const attempt *next = past->attempts->pdata[i];
        if (g_strcmp0(next->record->request->attempt, name) == 0)
            return next;
    }
    return NULL;
}

/* Whether a later attempt of its scenario would have taken its place at the top. */
static gboolean is_superseded(const folder_history *past, const attempt *self) {
    const attempt_request *own = self->record->request;
    for (guint i = past->attempts->len; i-- > 0;) {
        const attempt_request *other = ((const attempt *)past->attempts->pdata[i])->record->request;
        if (g_str_equal(other->scenario_id, own->scenario_id) &&
            launched_after(past->order, other, own) && !latest_stays(self->record, other))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_copy_of(const folder_history *past, const top_result *top,
                           const attempt *source) {
    g_autofree char *copy_path = g_build_filename(past->results, top->name, NULL);
    g_autofree char *source_path = g_build_filename(source->folder, RESULT_FILE, NULL);
    g_autoptr(json_t) copy = json_file_read(copy_path, NULL),
                      original = json_file_read(source_path, NULL);
    return json_equal(copy, original);
}

static gboolean is_in_its_place(const top_result *top) {
    g_autofree char *place = g_strconcat(top->result->request->scenario_id, ".json", NULL);
    return g_str_equal(top->name, place);
}

static void check_found(const folder_history *past, const top_result *top, GPtrArray *problems) {
    const attempt *source = attempt_named(past, top->result->request->attempt);
    if (source && source->damaged)
        return;

    if (!source || !source->finished || !is_copy_of(past, top, source))
        ADD_SENTENCE(problems,
                     "%s is not the result of any finished attempt here; "
                     "move it away",
                     top->name);
    else if (is_in_its_place(top) && is_superseded(past, source))
        ADD_SENTENCE(problems,
                     "%s is not its scenario's latest result; run the "
                     "scenario again",
                     top->name);
}

static gboolean was_cleared_by_another_run(const folder_history *past, const char *id) {
    for (guint r = past->runs->len; r-- > 0;) {
        const run_record *run = past->runs->pdata[r];
        for (guint i = 0; i < run->requests->len; i++)
            if (g_str_equal(((const attempt_request *)run->requests->pdata[i])->scenario_id, id))
                return FALSE;
        if (run->clears_all)
            return TRUE;
    }
    return FALSE;
}

static gboolean should_have_result(const folder_history *past, const char *id) {
    for (guint i = 0; i < past->attempts->len; i++) {
        const attempt *next = past->attempts->pdata[i];
        if (g_str_equal(next->record->request->scenario_id, id) && !next->finished &&
            !is_superseded(past, next))
            return FALSE;
    }
    return !was_cleared_by_another_run(past, id);
}

void top_level_check(const char *results, const GPtrArray *found, const GPtrArray *runs,
                     const GPtrArray *attempts, GPtrArray *problems) {
    g_autoptr(GPtrArray) requests = g_ptr_array_new();
    for (guint i = 0; i < attempts->len; i++)
        g_ptr_array_add(requests, ((const attempt *)attempts->pdata[i])->record->request);
    g_autoptr(launch_order) order = order_new(requests);
    const folder_history past = {results, runs, attempts, order};

    g_autoptr(GHashTable) checked = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < found->len; i++) {
        const top_result *top = found->pdata[i];
        check_found(&past, top, problems);
        if (is_in_its_place(top))
            g_hash_table_add(checked, top->result->request->scenario_id);
    }

    for (guint i = 0; i < requests->len; i++) {
        char *id = ((const attempt_request *)requests->pdata[i])->scenario_id;
        if (g_hash_table_add(checked, id) && should_have_result(&past, id))
            ADD_SENTENCE(problems,
                         "%s.json is missing, or is not a result; run "
                         "the scenario again",
                         id);
    }
}
