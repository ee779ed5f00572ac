/* How a launch ended, as in outcome.json. */
#ifndef BOXGATE_RECORDS_OUTCOME_H
#define BOXGATE_RECORDS_OUTCOME_H

#include "base/json.h"
#include "records/reasons.h"

/* Why a scenario fails without being launched. `why` is NO_REASON if nothing is wrong. */
typedef struct {
    reason why;
    gate_step step;
    char *detail;
} refusal;

typedef enum {
    OUTCOME_ERROR, /* it could not be started or followed to its end */
    OUTCOME_EXITED,
    OUTCOME_TIMED_OUT,
    OUTCOME_REFUSED,
    OUTCOME_READ, /* a recording, for which nothing is launched */
} outcome_kind;

/* It owns its strings. A zeroed one is an error without words. */
typedef struct {
    outcome_kind kind;
    union {
        char *error;     /* OUTCOME_ERROR: a sentence */
        int returncode;  /* OUTCOME_EXITED: negative for a signal */
        refusal refused; /* OUTCOME_REFUSED */
    };
    gboolean interrupted;    /* by a signal to the gate; the run stops here */
    char *supervisor_status; /* NULL unless it was supervised */
    gboolean retirement_proven;
    char *fail_stop; /* why the hardware may not be used again, or NULL; the run stops here */
} attempt_outcome;

void outcome_clear(attempt_outcome *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(attempt_outcome, outcome_clear)

/* Whether the program exited with status 0, or the recording was read. */
gboolean outcome_is_clean(const attempt_outcome *self);

/* The file also repeats the verdict, as Neat's does. */
json_t *outcome_to_json(const attempt_outcome *self, status verdict_status, reason why);
attempt_outcome outcome_from_json(const json_t *object);

#endif
