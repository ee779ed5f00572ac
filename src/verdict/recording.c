#include "verdict/recording.h"

#include "samples/rows.h"
#include "samples/statistics.h"

static json_t *rows_of_table(const duration_table *table) {
    json_t *rows = json_object();
    for (guint i = 0; i < table->columns->len; i++) {
        const duration_column *column = table->columns->pdata[i];
        const int span = span_of_component(column->component);
        const row_labels labels = {.component = column->component,
                                   .phase = span >= 0 ? span_components[span].phase : NULL};
        g_auto(distribution) ms = distribution_of((double *)column->ms->data, column->ms->len);
        rows_add(rows, &labels, distribution_summary(&ms));
    }
    return rows;
}

static void read_table(const observation *seen, scenario_output *output) {
    const duration_table *table = seen->durations;
    g_autoptr(json_t) rows =
        seen->samples ? rows_of_samples(seen->samples, NULL, NULL) : rows_of_table(table);
    output_of_rows(output, rows, table ? table->ignored : NULL);
}

gboolean recording_read_rows(const observation *seen, attempt_result *result) {
    if (!seen->samples && !seen->durations)
        return verdict_fail(result, HARNESS_COMPONENT_UNRELIABLE, "The spans cannot be read: %s.",
                            seen->samples_problem ? seen->samples_problem : "there are none");

    /* Format 2 kept the rows in stdout.log, with labels that its table of spans lacks. */
    if (seen->request->format >= 3)
        read_table(seen, &result->output);
    else if (!seen->printed || !output_parse(&result->output, seen->printed, NULL))
        return verdict_fail(result, HARNESS_SCHEMA_INVALID, "The stored rows cannot be read.");

    memset(result->output.metrics, 0, sizeof result->output.metrics);
    return TRUE;
}
