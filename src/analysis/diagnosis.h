/* Where the slow frames' time went, from the evidence of an instrumented attempt. */
#ifndef BOXGATE_ANALYSIS_DIAGNOSIS_H
#define BOXGATE_ANALYSIS_DIAGNOSIS_H

#include "analysis/phases.h"
#include "evidence/folder.h"

/* Whether the attempt in `folder` has phases. */
gboolean diagnosis_exists(const char *folder);

/* {"finding", "explanation", "next_step", "typical", "slowest", "inputs", "counters", "remarks"}
 * for an attempt that has. */
json_t *diagnosis_of(const char *folder, const attempt_result *result, GError **error);

/* For an attempt that has none: the same keys as far as they go, and `trace` if one can be read. */
json_t *diagnosis_without_phases(const attempt_result *result);

#endif
