/* spans.csv: one row for each span of a trace that `judge` read. It is to that attempt what
 * samples.csv is to a run, so that verifying and reporting need no babeltrace2. */
#ifndef BOXGATE_SAMPLES_SPANS_H
#define BOXGATE_SAMPLES_SPANS_H

#include "samples/csv.h"
#include "samples/durations.h"

#define SPANS_FILE "spans.csv"

/* End the file with csv_finish(). */
csv_writer *spans_create(const char *path, GError **error);
void spans_put(csv_writer *writer, const char *component, span_place place, gint64 end_ns);

/* A column for each component, with the place of each span. */
duration_table *spans_read(const char *path, GError **error);

/* For any end that is not before its begin, even one whose distance does not fit a gint64. */
double span_length_ms(gint64 begin_ns, gint64 end_ns);

#endif
