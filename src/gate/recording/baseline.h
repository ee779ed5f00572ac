/* Limits from a recording, for `baseline --recording`. */
#ifndef BOXGATE_GATE_RECORDING_BASELINE_H
#define BOXGATE_GATE_RECORDING_BASELINE_H

#include "records/limits.h"

typedef struct {
    scenario_limits *limits;
    GArray *p99_ms;      /* of double: for each of its components, that of the slowest group */
    GArray *given;       /* of component_limits: those that the command line set */
    GPtrArray *left_out; /* a sentence for each span that can have no limit */
} recorded_baseline;

void recorded_baseline_clear(recorded_baseline *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recorded_baseline, recorded_baseline_clear)

/* Gives each span of the --recording its p99 plus the --margin, unless the options give it a limit.
 * Fails on a recording that `judge` would refuse or find unreliable, and on one whose warm-up
 * would set a limit. `self` starts zeroed. */
gboolean recorded_baseline_make(recorded_baseline *self, const char *scenario_id,
                                const options *given, GError **error);

#endif
