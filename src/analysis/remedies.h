/* What to do about each finding. */
#ifndef BOXGATE_ANALYSIS_REMEDIES_H
#define BOXGATE_ANALYSIS_REMEDIES_H

#include "analysis/causes.h"

typedef struct {
    const char *advice; /* never freed */
    char *command;      /* one that helps with it, and runs here as it stands; or NULL */
} remedy;

remedy remedy_for(cause found, const attempt_request *request);

/* For a failure in the folder of `repeat` that it did not reproduce. */
remedy remedy_for_no_repeat(const attempt_request *repeat);

#endif
