/* The gate's side of a run that `devkit` launches on a board. */
#ifndef BOXGATE_GATE_REMOTE_H
#define BOXGATE_GATE_REMOTE_H

#include "gate/plan.h"

/* The value of LAUNCH_CONTEXT_VARIABLE for the boxgate on the board: one line of JSON with what
 * `results_dir` holds now, this machine's time, the CI job's revision and link, and `board`, which
 * is HOST as typed. Without `--machine`, the attempts are then named after HOST, less any user. */
char *gate_launch_context(const char *results_dir, const char *board, const options *given);

/* Makes a scenario that is not yet planned a failure that judged nothing, since its board was not
 * reached. `detail` is a sentence. */
void gate_refuse_unreached(scenario *self, const options *given, const char *detail);

/* Records a plan of such scenarios as attempts on `board`. */
gboolean gate_record_unreached(const gate_plan *plan, const options *given, const char *board,
                               GError **error);

#endif
