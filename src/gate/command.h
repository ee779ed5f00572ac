/* The process that a scenario is launched as. */
#ifndef BOXGATE_GATE_COMMAND_H
#define BOXGATE_GATE_COMMAND_H

#include "gate/scenario.h"

/* Sets `command`, `files` and the request's executable from the request's work, or refuses the
 * scenario. `wrapper` may be NULL. */
void command_build(scenario *self, const char *wrapper);

/* Sets `environment`. */
void command_build_environment(scenario *self, const options *given, gint64 iterations);

/* The built-in program of the scenario's installation. */
char *scenario_builtin_program(const scenario *self, gboolean instrumented);

/* The variables that command_build_environment() decides; NULL-terminated. */
const char *const *scenario_variables(void);

#endif
