/* The verdict of a folder or a history, as a pure function of its attempts. `verify`, `run`, every
 * report and `compare` share it. docs/concepts.md states the six rules. */
#ifndef BOXGATE_VERDICT_STANDINGS_H
#define BOXGATE_VERDICT_STANDINGS_H

#include "verdict/timeline.h"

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

/* The standings point into the timeline's attempts. A machine's name has none if passes under its
 * newer name have followed all of its attempts. */
GPtrArray *standings_of(const timeline *past);

/* The worst of them; a failure if anything was `unreadable`. */
status standings_verdict(const GPtrArray *standings, gboolean unreadable);

#endif
