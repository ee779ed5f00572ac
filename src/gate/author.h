/* Writing a profile for the user's own frames, options and decoder. */
#ifndef BOXGATE_GATE_AUTHOR_H
#define BOXGATE_GATE_AUTHOR_H

#include "options/options.h"

typedef struct {
    const char *folder, *scenario_id;
    int runs;              /* from which limits that are not given are measured */
    double margin_percent; /* added to the worst of those runs */
    gboolean force;
} profile_order;

/* Fails if the scenario's files are there already, unless forced. */
gboolean author_check_target(const profile_order *order, GError **error);

/* The files that author_write() writes, relative to the folder: the baseline, the scenario file and
 * profile.json. An existing profile.json is kept unless forced. */
GStrv author_files(const char *scenario_id);

/* Runs the work and writes the profile. Returns what `baseline --json` prints. */
json_t *author_write(const profile_order *order, const options *given, GError **error);

#endif
