/* Holding spans that were recorded elsewhere to a profile's limits. docs/judging.md describes it.
 */
#ifndef BOXGATE_GATE_RECORDING_JUDGE_H
#define BOXGATE_GATE_RECORDING_JUDGE_H

#include "gate/plan.h"

/* The scenario whose limits `given` has, as a profile or as numbers. `id` may be NULL. Fails on bad
 * usage. */
scenario *judge_scenario(const char *id, const options *given, GError **error);

/* A plan for gate_run(), of one attempt whose subject is `input`: a folder with LTTng traces, or a
 * CSV file. It takes over the scenario. Fails only on bad usage; an input that cannot be read
 * becomes a recorded failure. */
gate_plan *judge_plan(scenario *only, const char *input, const options *given, GError **error);

#endif
