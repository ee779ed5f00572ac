/* One fresh process of the built-in scenario, checked like any attempt but against no limit, and
 * with no evidence kept. `baseline` and `compare` are made of these. */
#ifndef BOXGATE_GATE_TRIAL_H
#define BOXGATE_GATE_TRIAL_H

#include "gate/scenario.h"

/* A baseline with the shipped tolerance. `limits` has the seven of metric_rules, in their order. */
json_t *baseline_new(const char *id, const char *model, gint64 iterations,
                     const double limits[METRICS], const double p99_ms[SPAN_COMPONENTS]);

/* `installation` is the prefix of another boxgate, or NULL. */
scenario *trial_new(const options *given, const char *installation);

/* Returns the result. Fails with its detail unless the outputs were right and it was measured. */
json_t *trial_run(const scenario *self, GError **error);

#endif
