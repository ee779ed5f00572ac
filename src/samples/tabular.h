/* Reading spans from a table: samples.csv, or a column of durations for each span.
 * docs/your-spans.md has the forms. */
#ifndef BOXGATE_SAMPLES_TABULAR_H
#define BOXGATE_SAMPLES_TABULAR_H

#include "samples/durations.h"

/* Refuses what cannot be read, and leaves it to the caller whether the spans can be believed. There
 * may be no columns, if none was chosen. Of samples.csv it gives the samples as well. */
duration_table *tabular_parse(const char *text, const span_choice *choice, GError **error);

#endif
