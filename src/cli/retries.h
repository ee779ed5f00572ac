/* `run --retries`: a disturbed failure is run again, as by a second command. */
#ifndef BOXGATE_CLI_RETRIES_H
#define BOXGATE_CLI_RETRIES_H

#include "cli/cli.h"

/* Like show_run(). `results` ends with each scenario's last attempt, and `retried` has those that
 * came before. */
int run_with_retries(const gate_plan *plan, const options *given, gboolean quiet,
                     GPtrArray *results, GPtrArray *retried);

#endif
