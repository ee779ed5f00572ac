/* The JSON files at the top of a results folder, as a reader finds them. */
#ifndef BOXGATE_EVIDENCE_TOP_LEVEL_H
#define BOXGATE_EVIDENCE_TOP_LEVEL_H

#include "verdict/standings.h"

typedef struct {
    char *name;
    attempt_result *result;
} top_result;

/* The results among them. A sentence on each that is meant as a result and cannot be read goes to
 * `problems`, and the names of the rest go to `ignored`. `has_runs` tells boxgate's folders from
 * Neat's. */
GPtrArray *top_level_read(const char *results, gboolean has_runs, GPtrArray *problems,
                          GPtrArray *ignored);

/* Adds a sentence to `problems` for each of `found` that is not the latest result of its scenario,
 * and for each such result that is missing. */
void top_level_check(const char *results, const GPtrArray *found, const GPtrArray *runs,
                     const GPtrArray *attempts, GPtrArray *problems);

#endif
