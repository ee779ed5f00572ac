/* Holding spans that were recorded elsewhere to a profile's limits. See docs/your-spans.md. */
#ifndef BOXGATE_GATE_RECORDING_JUDGE_H
#define BOXGATE_GATE_RECORDING_JUDGE_H

#include "gate/scenario.h"

/* The scenario of `input`, which is a folder with LTTng traces or a file, under the limits that
 * `given` has as a profile or as numbers. `id` may be NULL. Fails only on bad usage; an input that
 * cannot be read becomes a recorded failure. */
scenario *judge_scenario(const char *input, const char *id, const options *given, GError **error);

#endif
