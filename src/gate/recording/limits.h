/* The limits of a recording's spans, as the command line gives them. */
#ifndef BOXGATE_GATE_RECORDING_LIMITS_H
#define BOXGATE_GATE_RECORDING_LIMITS_H

#include "records/limits.h"

/* The scenario's name with --limit, or in a profile that was made from a recording. */
#define PIPELINE_SCENARIO "pipeline"

/* An array of component_limits, which owns their ids. */
GArray *span_limits_new(void);
void span_limits_add(GArray *self, const char *id, gint64 min_samples, double p99_ms);

/* NULL if the span has none. */
component_limits *span_limits_of(const GArray *self, const char *id);

/* Those of --limit, --backend-p99-ms and --stage-p99-ms, which may be none. */
GArray *span_limits_given(const options *given, GError **error);

/* A baseline with those limits alone. */
scenario_limits *baseline_of_spans(const char *scenario_id, const GArray *spans, GError **error);

#endif
