/* One fresh process of the built-in scenario, checked like any attempt but against no limit, and
 * with no evidence kept. `baseline` and `compare` are made of these. */
#ifndef BOXGATE_GATE_TRIAL_H
#define BOXGATE_GATE_TRIAL_H

#include "gate/scenario.h"

/* With --profile-dir, adds the work of its scenario wherever `given` says nothing else. */
gboolean trial_inherit_profile(options *given, GError **error);

scenario *trial_new(const options *given);

/* Fails with the result's detail unless the outputs were right and it was measured. */
attempt_result *trial_measure(scenario *self, GError **error);

#endif
