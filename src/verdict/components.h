/* Component rows against their limits and against the samples. */
#ifndef BOXGATE_VERDICT_COMPONENTS_H
#define BOXGATE_VERDICT_COMPONENTS_H

#include "verdict/verdict.h"

/* One entry for each component with exactly one row: `component_id`, `samples`, `p50_ms`, `p95_ms`,
 * `p99_ms`, `max_ms`, any `p99_max_ms` and `max_max_ms`, and `recomputed`. Where that is true, the
 * figures come from the samples, and there are `avg_ms`, `p90_ms` and, against a p99 limit,
 * `frames_over_limit` and `confidence`. The baseline and the samples may be NULL. */
json_t *verdict_summary(json_t *component_latency, const json_t *baseline, const samples *rows);

/* Needs the verdict's payload and summary. */
void components_judge(const observation *seen, verdict *out);

#endif
