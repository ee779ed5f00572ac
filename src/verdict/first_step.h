/* What to do first about a failed attempt. The terminal and the reports only word it. */
#ifndef BOXGATE_VERDICT_FIRST_STEP_H
#define BOXGATE_VERDICT_FIRST_STEP_H

#include "records/result.h"

typedef enum {
    FIRST_MEASURE_AGAIN, /* it was disturbed */
    FIRST_DIAGNOSE,
    FIRST_READ_TRACE, /* the copy of the one that was judged */
    FIRST_RECORD_AGAIN,
    FIRST_FIX_CAUSE,
} first_step;

first_step first_step_after(const attempt_result *failure);

/* The words that launch the command `name` in the same way, as in "boxgate devkit HOST -- run". */
GString *command_from_origin(const launch_origin *origin, const char *name);
/* The same for where the attempt ran. */
GString *command_where_it_ran(const attempt_request *request, const char *name);

/* The whole command that repeats a failure in the folder `results`. It names the scenario only if
 * `by_name`. */
char *command_to_diagnose(const attempt_request *failure, const char *results, gboolean by_name);

#endif
