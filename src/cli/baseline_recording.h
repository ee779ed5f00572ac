/* `baseline --recording`: a profile for `judge`. */
#ifndef BOXGATE_CLI_BASELINE_RECORDING_H
#define BOXGATE_CLI_BASELINE_RECORDING_H

#include "cli/cli.h"

/* Fails if options of a recording and of a replay are mixed. */
gboolean baseline_check_source(const command_request *command, GError **error);

/* Returns the exit status. */
int baseline_of_recording(const command_request *command);

/* Prints how to gate with a new profile where it was written. `name` is the command, `operand`
 * may be NULL, and `folder` is from cli_path(). */
void baseline_show_next_step(const char *name, const char *operand, const char *folder);

/* On stderr, so that --json has it too. */
void baseline_warn_if_over(const component_limits *limits, double p99_ms);

#endif
