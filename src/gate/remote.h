/* The gate's side of a run that `devkit` launches on a board. */
#ifndef BOXGATE_GATE_REMOTE_H
#define BOXGATE_GATE_REMOTE_H

#include "records/request.h"

/* The value of LAUNCH_CONTEXT_VARIABLE for the boxgate on the board: one line of JSON with what
 * `results_dir` holds now, this machine's time, the CI job's revision and link, and `board`, which
 * is HOST as typed. Without `--machine`, the attempts are then named after HOST, less any user. */
char *gate_launch_context(const char *results_dir, const char *board, const options *given);

typedef enum { UNREACHED_RUN, UNREACHED_DIAGNOSIS, UNREACHED_JUDGEMENT } unreached_command;

/* Records in `results_dir` that the scenarios which `given` and `names` select could not be run on
 * `board`: a failure that judged nothing. `detail` is a sentence. */
gboolean gate_record_unreached(const options *given, char *const *names, unreached_command command,
                               const char *results_dir, const char *board, const char *detail,
                               GError **error);

#endif
