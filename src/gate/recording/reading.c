#include "gate/recording/reading.h"

#include "base/error.h"
#include "base/files.h"
#include "records/files.h"
#include "samples/durations.h"
#include "samples/rows.h"
#include "samples/spans.h"
#include "samples/statistics.h"
#include "trace/trace.h"

typedef struct {
    json_t *rows;  /* a component_latency object */
    GStrv ignored; /* the headings of a table's other columns, or NULL */
    char *loss;    /* what a trace lacks, or NULL */
} recorded_spans;

static void recorded_spans_clear(recorded_spans *self) {
    json_decref(self->rows);
    g_strfreev(self->ignored);
    g_free(self->loss);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recorded_spans, recorded_spans_clear)

static gboolean read_table(recorded_spans *self, const scenario *s, const char *path,
                           GError **error) {
    g_auto(GStrv) components = limits_component_ids(s->limits);
    g_autoptr(duration_table) table = durations_read(path, (const char **)components, error);
    if (!table)
        return FALSE;

    if (table->samples) {
        self->rows = rows_of_samples(table->samples, NULL, NULL);
        g_autofree char *samples_path = g_build_filename(s->request->folder, SAMPLES_FILE, NULL);
        return samples_write(table->samples, samples_path, error);
    }

    self->rows = json_object();
    for (guint i = 0; i < table->columns->len; i++) {
        const duration_column *column = table->columns->pdata[i];
        const int span = span_of_component(column->component);
        const row_labels labels = {.component = column->component,
                                   .phase = span >= 0 ? span_components[span].phase : NULL};
        g_auto(distribution) ms = distribution_of((double *)column->ms->data, column->ms->len);
        rows_add(self->rows, &labels, distribution_summary(&ms));
    }

    if (table->ignored->len > 0) {
        g_ptr_array_add(table->ignored, NULL);
        self->ignored = g_strdupv((char **)table->ignored->pdata);
    }
    return TRUE;
}

static gboolean read_trace(recorded_spans *self, const scenario *s, const char *path,
                           GError **error) {
    g_autofree char *spans_path = g_build_filename(s->request->folder, SPANS_FILE, NULL);
    g_autoptr(json_t) summary = trace_extract(path, spans_path, error);
    if (!summary)
        return FALSE;

    self->rows = trace_rows(summary);
    self->loss = trace_loss(summary);
    return TRUE;
}

/* Without this, limits that are all optional would pass a recording of something else. */
static gboolean check_something_is_judged(const recorded_spans *self, const scenario_limits *limits,
                                          const char *path, GError **error) {
    for (guint i = 0; i < limits->components.count; i++) {
        const component_limits *component = &limits->components.items[i];
        if (component->required || json_object_get(self->rows, component->id))
            return TRUE;
    }
    return FAIL(error, "%s has no span that the baseline of %s sets a limit for", path,
                limits->scenario_id);
}

static gboolean write_log(const scenario *s, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(s->request->folder, name, NULL);
    return file_write(path, text, -1, error);
}

static gboolean write_logs(const recorded_spans *self, const scenario *s, GError **error) {
    g_autoptr(json_t) output = json_pack("{s:O}", "component_latency", self->rows);
    if (self->ignored)
        json_object_set_new(output, "measured",
                            json_pack("{s:o}", "ignored_columns", json_from_strv(self->ignored)));
    g_autofree char *printed = json_format(output, JSON_STYLE);
    if (!write_log(s, STDOUT_FILE, printed, error))
        return FALSE;
    if (!self->loss)
        return TRUE;

    g_autofree char *complaint = g_strdup_printf(
        "PERF_HARNESS_ERROR:HARNESS_COMPONENT_UNRELIABLE: The trace is incomplete, and what it "
        "lost may be the slowest spans: %s. Record it again, with larger buffers, and stop the "
        "pipeline "
        "before the session.\n",
        self->loss);
    return write_log(s, STDERR_FILE, complaint, error);
}

static gboolean read_copy(recorded_spans *self, const scenario *s, const char *copy,
                          GError **error) {
    const gboolean is_table = g_str_equal(s->request->input, INPUT_TABLE_FILE);
    if (is_table && !read_table(self, s, copy, error))
        return FALSE;
    if (!is_table && !read_trace(self, s, copy, error))
        return FALSE;

    return check_something_is_judged(self, s->limits, copy, error) && write_logs(self, s, error);
}

attempt_outcome reading_of(const scenario *self, const char *original) {
    g_autofree char *copy = g_build_filename(self->request->folder, self->request->input, NULL);
    g_auto(recorded_spans) spans = {0};
    g_autoptr(GError) error = NULL;
    if (read_copy(&spans, self, copy, &error))
        return (attempt_outcome){.kind = OUTCOME_EXITED, .returncode = spans.loss != NULL};

    GString *detail = g_string_new(error->message);
    g_string_replace(detail, copy, original, 0);
    return (attempt_outcome){
        .kind = OUTCOME_REFUSED,
        .refused = {HARNESS_SCHEMA_INVALID, STEP_PREFLIGHT, g_string_free(detail, FALSE)}};
}
