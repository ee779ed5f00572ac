#include "records/run.h"

#include "base/error.h"
#include "records/fields.h"
#include "records/files.h"
#include "records/limits.h"

#define RECORD run_record
static const field run_fields[] = {{FIELD("format_version", INTEGER, format)},
                                   {FIELD("timestamp", TEXT, timestamp)},
                                   {FIELD("clears_all", FLAG, clears_all)},
                                   {FIELD("not_run", WORDS, not_run), .optional = TRUE},
                                   {FIELD("fetched", FLAG, fetched)},
                                   {0}};
#undef RECORD

static run_record *empty_record(void) {
    run_record *self = g_new0(run_record, 1);
    self->requests = g_ptr_array_new_with_free_func((GDestroyNotify)request_unref);
    return self;
}

run_record *run_record_new(void) {
    run_record *self = empty_record();
    self->format = FORMAT_VERSION;
    self->timestamp = timestamp_now();
    return self;
}

void run_record_free(run_record *self) {
    fields_clear(run_fields, self);
    g_ptr_array_unref(self->requests);
    g_free(self);
}

json_t *run_record_to_json(const run_record *self) {
    json_t *object = json_object(), *entries = json_array();
    fields_write(run_fields, self, object);
    for (guint i = 0; i < self->requests->len; i++)
        json_array_append_new(entries, request_to_json(self->requests->pdata[i]));
    json_object_set_new(object, "scenarios", entries);
    return object;
}

static gboolean names_are_safe(const attempt_request *request) {
    if (!request->scenario_id || !request->attempt || !scenario_id_is_valid(request->scenario_id))
        return FALSE;

    g_autofree char *start = g_strdup_printf(ATTEMPTS_FOLDER "/%s-", request->scenario_id);
    return g_str_has_prefix(request->attempt, start) &&
           !strchr(request->attempt + strlen(start), '/');
}

run_record *run_record_from_json(const json_t *object, GError **error) {
    g_autoptr(run_record) self = empty_record();
    fields_read(run_fields, self, object);

    const json_t *entries = json_at(object, "scenarios");
    if (self->format > FORMAT_VERSION)
        return FAIL_NULL(error,
                         "it has format version %" G_GINT64_FORMAT "; read it with a newer boxgate",
                         self->format);
    if (self->format < 1 || json_array_size(entries) == 0)
        return FAIL_NULL(error, "it is not a run record, or lists no scenarios");

    for (size_t i = 0; i < json_array_size(entries); i++) {
        attempt_request *request =
            request_from_json(json_array_get(entries, i), self->format, error);
        if (!request)
            return NULL;

        g_ptr_array_add(self->requests, request);
        if (!names_are_safe(request))
            return FAIL_NULL(error,
                             "it names a scenario or an attempt that cannot be in this folder");
    }
    return g_steal_pointer(&self);
}
