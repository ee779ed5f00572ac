/* Holding spans that were recorded elsewhere to a profile's limits. docs/judging.md describes it.
 */
#ifndef BOXGATE_JUDGE_JUDGE_H
#define BOXGATE_JUDGE_JUDGE_H

#include "gate/plan.h"

/* A plan for gate_run(), of one attempt whose subject is `input`: a folder with LTTng traces, or a
 * CSV file. `given` has the profile or the limits, and `scenario_id` may be NULL. Fails only on bad
 * usage; an input that cannot be read becomes a recorded failure. */
gate_plan *judge_plan(const char *input, const char *scenario_id, const options *given,
                      GError **error);

#endif
