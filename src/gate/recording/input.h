/* The spans of a file or folder that a user gave, whichever of the three kinds it is. */
#ifndef BOXGATE_GATE_RECORDING_INPUT_H
#define BOXGATE_GATE_RECORDING_INPUT_H

#include "options/options.h"
#include "samples/durations.h"

/* Fails if the OPTIONS_RECORDING in `work` are bad usage, for any input or for this one. */
gboolean input_check_options(const char *path, const options *work, GError **error);

/* Reads the `spans` (ids; NULL for all) of a table, of Chrome trace JSON or of the LTTng traces in
 * a folder, and applies those options. The folder `scratch` may get the files of spans_store(). */
duration_table *input_read(const char *path, const char *const *spans, const options *work,
                           const char *scratch, GError **error);

/* Whether a glance shows that it is a file of spans, none of which is the backend or the stage. */
gboolean input_has_only_other_spans(const char *path);

/* Leaves a table that came from samples.csv with either those samples that its columns still have,
 * or the columns if they are in groups. */
void input_keep_samples_or_groups(duration_table *table);

#endif
