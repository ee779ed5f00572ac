/* A recording's spans as they were read, in an attempt's folder. They are to that attempt what
 * samples.csv is to a run, so no later change to a reader can change its verdict. docs/files.md
 * has the two files' forms. */
#ifndef BOXGATE_SAMPLES_SPANS_H
#define BOXGATE_SAMPLES_SPANS_H

#include "base/json.h"
#include "samples/durations.h"

#define SPANS_FILE "spans.csv"
#define RECORDING_FILE "recording.json" /* all that is not of a single span */

/* Stores its columns, and not its samples. Those of a table must have the same rows. */
gboolean spans_store(const duration_table *table, const char *folder, GError **error);

/* Format 2 has no RECORDING_FILE, and then the table has only its columns. */
duration_table *spans_load(const char *folder, GError **error);

/* The same from the files' contents. `facts` may be NULL. */
duration_table *spans_parse(GBytes *spans, const json_t *facts, GError **error);

/* For any end that is not before its begin, even one whose distance does not fit a gint64. */
double span_length_ms(gint64 begin_ns, gint64 end_ns);

#endif
