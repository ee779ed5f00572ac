#include "gate/recording/reading.h"

#include "base/error.h"
#include "gate/recording/copy.h"
#include "records/files.h"
#include "samples/spans.h"
#include "trace/trace.h"

static duration_table *read_table(const scenario *s, const char *path, GError **error) {
    g_auto(GStrv) components = limits_component_ids(s->limits);
    g_autoptr(duration_table) table = durations_read(path, (const char **)components, error);
    g_autofree char *samples_path = g_build_filename(s->request->folder, SAMPLES_FILE, NULL);
    if (!table || (table->samples && !samples_write(table->samples, samples_path, error)))
        return NULL;
    return g_steal_pointer(&table);
}

/* The table of spans tells neither what the trace lost, nor whose each span is. */
static void check_trace(scenario *s, const json_t *summary) {
    g_autofree char *loss = trace_loss(summary);
    if (loss) {
        g_autofree char *detail = g_strdup_printf(
            "The trace is incomplete, and what it lost may be the slowest spans: %s. Record it "
            "again, with larger buffers, and stop the pipeline before the session.",
            loss);
        scenario_refuse(s, HARNESS_COMPONENT_UNRELIABLE, STEP_RUN, detail);
    }

    g_autoptr(json_t) rows = trace_rows(summary);
    for (guint i = 0; i < s->limits->components.count; i++) {
        const char *id = s->limits->components.items[i].id;
        const size_t count = json_array_size(json_object_get(rows, id));
        g_autofree char *detail = g_strdup_printf("%s has %zu rows, and must have one.", id, count);
        if (count > 1)
            scenario_refuse(s, HARNESS_COMPONENT_AMBIGUOUS, STEP_COMPARE, detail);
    }
}

static duration_table *read_trace(scenario *s, const char *path, GError **error) {
    g_autofree char *spans_path = g_build_filename(s->request->folder, SPANS_FILE, NULL);
    g_autoptr(json_t) summary = trace_extract(path, spans_path, error);
    if (!summary)
        return NULL;

    check_trace(s, summary);
    return spans_read(spans_path, error);
}

/* Without this, limits that are all optional would pass a recording of something else. */
static gboolean check_something_is_judged(const duration_table *table, const scenario *s,
                                          GError **error) {
    for (guint i = 0; i < s->limits->components.count; i++) {
        const component_limits *component = &s->limits->components.items[i];
        if (component->required || durations_of(table, component->id) ||
            (table->samples && span_of_component(component->id) >= 0))
            return TRUE;
    }
    return FAIL(error, "%s has no span that the baseline of %s sets a limit for", s->recording,
                s->id);
}

/* The copy comes first, so that the digest is of the very bytes that are judged. */
static duration_table *copy_and_read(scenario *s, const char *copy, GError **error) {
    attempt_request *request = s->request;
    const gboolean is_table = g_str_equal(request->input, INPUT_TABLE_FILE);
    char *digest =
        is_table ? copy_table(s->recording, copy, error) : copy_traces(s->recording, copy, error);
    if (!digest)
        return NULL;

    request->identity.subject.input = digest;
    request->identity.profile_subject.input = g_strdup(digest);
    request->settled = TRUE;
    return is_table ? read_table(s, copy, error) : read_trace(s, copy, error);
}

duration_table *recording_take(scenario *self) {
    if (self->refused.why)
        return NULL;

    g_autofree char *copy = g_build_filename(self->request->folder, self->request->input, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(duration_table) table = copy_and_read(self, copy, &error);
    if (!table || !check_something_is_judged(table, self, &error)) {
        g_autoptr(GString) detail = g_string_new(error->message);
        g_string_replace(detail, copy, self->recording, 0);
        scenario_refuse(self, HARNESS_SCHEMA_INVALID, STEP_PREFLIGHT, detail->str);
    }
    return self->refused.why ? NULL : g_steal_pointer(&table);
}
