/* What several commands print. */
#ifndef BOXGATE_CLI_SHOW_H
#define BOXGATE_CLI_SHOW_H

#include "cli/cli.h"
#include "gate/gate.h"

/* The verdict in its colour, the scenario, and the reason if it did not pass. */
void show_verdict(status verdict_status, const json_t *result);

/* Runs the plan with a progress bar, showing each result unless `quiet`. Returns the exit status.
 */
int show_run(const gate_plan *plan, const options *given, gboolean quiet, json_t *results);

void show_trace(const json_t *summary);

#endif
