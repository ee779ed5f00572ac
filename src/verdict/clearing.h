/* Whether a pass clears a failure: the one rule, for a folder and for a history. Where it cannot be
 * shown that the pass answers the failure, the failure stands. */
#ifndef BOXGATE_VERDICT_CLEARING_H
#define BOXGATE_VERDICT_CLEARING_H

#include "verdict/timeline.h"

typedef enum {
    NO_OBSTACLE,
    UNRELATED, /* it is no canonical pass of that scenario on that machine */
    WITHOUT_EVIDENCE,
    NOT_LATER,
    OLD_REVISION,  /* one that was seen before the failure */
    OLD_RECORDING, /* likewise */
    OLDER_TRACE,
    OTHER_SETTING, /* it has other limits or work */
    SIBLING_JOB,   /* so has this one, in a later folder but at the failure's own revision */
} obstacle_kind;

typedef struct {
    obstacle_kind kind;
    const char *part; /* for the last two, what differs, as in "the limits"; never freed */
} obstacle;

/* What keeps `pass` from clearing `failure`. */
obstacle clearing_obstacle(const timeline *past, const attempt *pass, const attempt *failure);

/* The first pass that has no obstacle, or NULL. */
const attempt *clearing_pass(const timeline *past, const attempt *failure);

/* Whether `pass` is a canonical pass of the same scenario and machine that is newer than `earlier`,
 * whatever its limits and work. That is enough to end a skip or a diagnostic attempt. */
gboolean pass_follows(const timeline *past, const attempt *pass, const attempt *earlier);

/* Whether `later` ran on the machine of `earlier`, as far as that one's record tells. */
gboolean ran_on_machine_of(const attempt_result *later, const attempt_result *earlier);

#endif
