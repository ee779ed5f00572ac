/* A folder's verdict, as a pure function of its attempts. `verify`, `run`, every report and
 * `compare` share it. docs/results.md states the six rules. */
#ifndef BOXGATE_VERDICT_STANDINGS_H
#define BOXGATE_VERDICT_STANDINGS_H

#include "verdict/advice.h"

typedef struct {
    /* Recomputed from the evidence, or else a failure that says why it cannot be. Never NULL. */
    attempt_result *record;
    scenario_limits *limits; /* those that were applied, or NULL */
    char *folder;            /* where its evidence is now; NULL for a result of Neat's runner */
    gboolean finished;
    gboolean damaged; /* its evidence is changed, missing or unreadable */
    gboolean denied;  /* unreadable, that is, by this user */
} attempt;

/* Where one scenario stands on one machine. */
typedef struct {
    const char *id, *machine; /* the second is "" if no attempt recorded one */
    GPtrArray *attempts;      /* oldest first; not owned */
    status status;
    /* The attempt that the status comes from: the latest failure that stands, if any does. */
    const attempt *deciding;
    gboolean flaky;  /* the same programs failed the same work before they passed it */
    char *note;      /* sentences on what the deciding attempt alone does not tell, or NULL */
    char *next_step; /* sentences on what to run; NULL unless it has failed or is unproven */
} standing;

/* `attempts` are in the order of their run records, which decides nothing. The standings point into
 * the attempts. */
GPtrArray *standings_judge(const GPtrArray *attempts, const advice_place *place);

/* The worst of them; a failure if anything was `unreadable`. */
status standings_verdict(const GPtrArray *standings, gboolean unreadable);

#endif
