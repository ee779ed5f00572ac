#include "evidence/runs.h"

#include "base/error.h"
#include "base/files.h"
#include "records/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { DIGITS = 6, LAST_NUMBER = 999999 };

/* 0 if it is not the name of a run record. */
static guint number_of(const char *name) {
    gboolean is_record =
        strspn(name, "0123456789") == DIGITS && g_str_equal(name + DIGITS, ".json");
    return is_record ? (guint)g_ascii_strtoull(name, NULL, 10) : 0;
}

static char *name_of(guint number) {
    return g_strdup_printf(RUNS_FOLDER "/%0*u.json", DIGITS, number);
}

/* Takes over `text`. */
static void add_to(GPtrArray *list, char *text) {
    if (list)
        g_ptr_array_add(list, text);
    else
        g_free(text);
}

static run_record *read_record(const char *results, guint number, GError **error) {
    g_autofree char *name = name_of(number), *path = g_build_filename(results, name, NULL);
    g_autoptr(json_t) object = json_file_read(path, error);
    if (!object)
        return NULL;

    run_record *record = run_record_from_json(object, error);
    if (!record)
        g_prefix_error(error, "%s: ", name);
    return record;
}

/* Format 1 stored no order but that of its records, and a fetched record has lost even that. */
static void infer_format_1_order(const GPtrArray *records) {
    const char *previous = NULL;
    for (guint r = 0; r < records->len; r++) {
        const run_record *record = records->pdata[r];
        for (guint i = 0; i < record->requests->len; i++) {
            attempt_request *request = record->requests->pdata[i];
            if (request->format == 1 && !record->fetched && !request->identity.after)
                request->identity.after = g_strdupv((char *[]){(char *)previous, NULL});
            previous = request->attempt;
        }
    }
}

GPtrArray *runs_read(const char *results, GPtrArray *problems, GPtrArray *ignored) {
    GPtrArray *records = g_ptr_array_new_with_free_func((GDestroyNotify)run_record_free);
    g_autofree char *folder = g_build_filename(results, RUNS_FOLDER, NULL);
    g_autoptr(GError) unlisted = NULL;
    g_auto(GStrv) names = file_list(folder, "", &unlisted);
    if (!names && g_file_test(folder, G_FILE_TEST_IS_DIR))
        add_to(problems, g_strdup_printf("the run records cannot be read: %s", unlisted->message));

    guint expected = 1;
    for (char **name = names; name && *name; name++) {
        guint number = number_of(*name);
        if (number == 0) {
            add_to(ignored, g_build_filename(RUNS_FOLDER, *name, NULL));
            continue;
        }

        g_autofree char *next = name_of(expected);
        if (number != expected)
            add_to(problems, g_strdup_printf("the run record %s is missing", next));
        expected = number + 1;

        g_autoptr(GError) error = NULL;
        run_record *record = read_record(results, number, &error);
        if (record)
            g_ptr_array_add(records, record);
        else
            add_to(problems, g_strdup_printf("a run record cannot be read: %s", error->message));
    }

    infer_format_1_order(records);
    return records;
}

attempt_request *runs_launched_request(const char *results, attempt_request *planned) {
    g_autofree char *path = g_build_filename(results, planned->attempt, REQUEST_FILE, NULL);
    g_autoptr(json_t) object = json_file_read(path, NULL);
    g_autoptr(attempt_request) launched =
        object ? request_from_json(object, planned->format, NULL) : NULL;

    gboolean is_its_own = launched && g_strcmp0(launched->attempt, planned->attempt) == 0 &&
                          g_strcmp0(launched->scenario_id, planned->scenario_id) == 0 &&
                          launched->canonical == planned->canonical;
    return request_ref(is_its_own ? launched : planned);
}

GPtrArray *runs_requests(const char *results) {
    g_autoptr(GPtrArray) records = runs_read(results, NULL, NULL);
    GPtrArray *requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_unref);
    for (guint r = 0; r < records->len; r++) {
        const run_record *record = records->pdata[r];
        for (guint i = 0; i < record->requests->len; i++)
            g_ptr_array_add(requests, runs_launched_request(results, record->requests->pdata[i]));
    }
    return requests;
}

folder_lock *runs_lock(const char *results, GError **error) {
    g_autofree char *folder = g_build_filename(results, RUNS_FOLDER, NULL);
    if (!file_make_folder(folder, error))
        return NULL;

    g_autoptr(folder_lock) self = g_new(folder_lock, 1);
    self->fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (self->fd < 0 || TEMP_FAILURE_RETRY(flock(self->fd, LOCK_EX)) != 0) {
        (void)FAIL_ERRNO(error, folder);
        return NULL;
    }
    return g_steal_pointer(&self);
}

void runs_unlock(folder_lock *self) {
    if (self->fd >= 0)
        close(self->fd);
    g_free(self);
}

/* 0 if there are none. */
static gboolean find_last_number(const char *results, guint *last, GError **error) {
    g_autofree char *folder = g_build_filename(results, RUNS_FOLDER, NULL);
    g_auto(GStrv) names = file_list(folder, ".json", error);
    *last = 0;
    for (char **name = names; name && *name; name++)
        *last = MAX(*last, number_of(*name));
    return names != NULL;
}

gboolean runs_append(const char *results, const run_record *record, GError **error) {
    guint last;
    if (!find_last_number(results, &last, error))
        return FALSE;
    if (last == LAST_NUMBER)
        return FAIL(error, "%s holds the limit of %d runs; start a new results folder", results,
                    LAST_NUMBER);

    g_autofree char *name = name_of(last + 1), *path = g_build_filename(results, name, NULL);
    g_autoptr(json_t) object = run_record_to_json(record);
    return file_sync(results, error) && json_file_write(path, object, error);
}

static gboolean replace_with_last(const char *results, guint number, guint last, GError **error) {
    g_autofree char *name = name_of(number), *path = g_build_filename(results, name, NULL);
    g_autofree char *last_name = name_of(last);
    g_autofree char *last_path = g_build_filename(results, last_name, NULL);
    if ((number == last ? unlink(path) : rename(last_path, path)) != 0)
        return FAIL_ERRNO(error, path);

    g_autofree char *folder = g_path_get_dirname(path);
    return file_sync(folder, error);
}

GPtrArray *runs_remove(const char *results, const char *attempt, GError **error) {
    guint last;
    if (!find_last_number(results, &last, error))
        return NULL;

    g_autoptr(GPtrArray) later = g_ptr_array_new_with_free_func((GDestroyNotify)run_record_free);
    for (guint number = last; number > 0; number--) {
        g_autoptr(run_record) record = read_record(results, number, NULL);
        if (record &&
            g_str_equal(((attempt_request *)record->requests->pdata[0])->attempt, attempt))
            return replace_with_last(results, number, last, error) ? g_steal_pointer(&later) : NULL;
        if (record)
            g_ptr_array_add(later, g_steal_pointer(&record));
    }
    return FAIL_NULL(error, "%s has lost the record of %s", results, attempt);
}
