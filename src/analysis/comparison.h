/* Is B slower than A? Each process counts as one observation, since frames of one process share its
 * luck with memory and frequency. docs/comparing.md has the rule. */
#ifndef BOXGATE_ANALYSIS_COMPARISON_H
#define BOXGATE_ANALYSIS_COMPARISON_H

#include "evidence/archive.h"

/* Fails unless two results measured the same spans of the same work. */
gboolean comparison_possible(const json_t *a, const json_t *b, GError **error);

/* Both return {"verdict", "threshold_percent", "paired", "changes"}. */

/* `a` and `b` are arrays of results, measured in pairs. */
json_t *comparison_of_pairs(const json_t *a, const json_t *b, double threshold_percent);

/* For each scenario in both: its latest measurement, and the earlier ones of the same programs. */
json_t *comparison_of_archives(const archive *a, const archive *b, double threshold_percent,
                               GError **error);

#endif
