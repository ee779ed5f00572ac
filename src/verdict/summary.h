/* The figures of a result, from the scenario's rows and from the samples. */
#ifndef BOXGATE_VERDICT_SUMMARY_H
#define BOXGATE_VERDICT_SUMMARY_H

#include "records/result.h"
#include "samples/durations.h"

/* Given the result's printout, sets its components, slowest frames, pacing and soak. The limits and
 * the samples may be NULL. */
void summarize(attempt_result *result, const scenario_limits *limits, const samples *rows);

/* Then recomputes each component that has a column in the table, and sets the slowest frames. */
void summarize_durations(attempt_result *result, const duration_table *table);

#endif
