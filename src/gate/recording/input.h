/* The spans of a file or folder that a user gave, whichever of the three kinds it is. */
#ifndef BOXGATE_GATE_RECORDING_INPUT_H
#define BOXGATE_GATE_RECORDING_INPUT_H

#include "samples/durations.h"

/* Reads a table, Chrome trace JSON, or the LTTng traces in a folder. The folder `scratch` may get
 * the files of spans_store(). */
duration_table *input_read(const char *path, const span_choice *choice, const char *scratch,
                           GError **error);

/* Leaves a table that came from samples.csv with either those samples that its columns still have,
 * or the columns if they are in groups. */
void input_settle_samples(duration_table *table);

#endif
