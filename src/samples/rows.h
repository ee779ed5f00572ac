/* A component's row, as a scenario prints it. docs/files.md has the protocol. */
#ifndef BOXGATE_SAMPLES_ROWS_H
#define BOXGATE_SAMPLES_ROWS_H

#include "base/json.h"
#include "samples/durations.h"

/* The labels of a row. Those that are NULL are left empty. */
typedef struct {
    const char *component, *phase, *backend, *instance;
} row_labels;

/* Adds a row to a `component_latency` object. Takes over `summary`, which is as
 * distribution_summary() gives it. */
void rows_add(json_t *component_latency, const row_labels *labels, json_t *summary);

/* A `component_latency` object with a row for each of the two spans. */
json_t *rows_of_samples(const samples *measured, const char *backend, const char *instance);

/* The same with a row for each column that has spans. */
json_t *rows_of_durations(const duration_table *table);

#endif
