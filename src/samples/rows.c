#include "samples/rows.h"

#include "samples/statistics.h"

static void set_label(json_t *row, const char *key, const char *label) {
    json_object_set_new(row, key, json_text(label ? label : ""));
}

void rows_add(json_t *component_latency, const row_labels *labels, json_t *summary) {
    json_t *row = json_object();
    set_label(row, "backend", labels->backend);
    set_label(row, "phase", labels->phase);
    set_label(row, "kernel_name", labels->component);
    set_label(row, "stage_name", span_of_component(labels->component) >= 0 ? "boxdecode" : NULL);
    set_label(row, "plugin_instance_id", labels->instance);
    json_object_set_new(row, "reliable", json_true());
    json_object_set_new(row, "percentiles_available", json_true());
    json_object_update_new(row, summary);

    if (!json_object_get(component_latency, labels->component))
        json_object_set_new(component_latency, labels->component, json_array());
    json_array_append_new(json_object_get(component_latency, labels->component), row);
}

json_t *rows_of_samples(const samples *measured, const char *backend, const char *instance) {
    json_t *component_latency = json_object();
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const row_labels labels = {.component = span_components[span].id,
                                   .phase = span_components[span].phase,
                                   .backend = backend,
                                   .instance = instance};
        g_auto(distribution) ms = distribution_of_span(measured->rows, measured->count, span);
        rows_add(component_latency, &labels, distribution_summary(&ms));
    }
    return component_latency;
}

json_t *rows_of_durations(const duration_table *table) {
    json_t *rows = json_object();
    for (guint i = 0; i < table->columns->len; i++) {
        const duration_column *column = table->columns->pdata[i];
        if (column->ms->len == 0)
            continue;

        const int span = span_of_component(column->component);
        const row_labels labels = {.component = column->component,
                                   .phase = span >= 0 ? span_components[span].phase : NULL};
        g_auto(distribution) ms = distribution_of((double *)column->ms->data, column->ms->len);
        rows_add(rows, &labels, distribution_summary(&ms));
    }
    return rows;
}
