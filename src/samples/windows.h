/* A long run over time, and how late a paced one started its frames. */
#ifndef BOXGATE_SAMPLES_WINDOWS_H
#define BOXGATE_SAMPLES_WINDOWS_H

#include "base/json.h"
#include "samples/samples.h"

/* {"windows", "drift_percent", "drifting"}: the stage span in ten equal stretches of time, each
 * with the mean of the `sensors` readings in it, and the change in p50 from the first to the last.
 */
json_t *windows_summary(const samples *rows, const json_t *sensors);

/* {"rate_hz", "late_starts", "p99_ms", "max_ms"}. A start is late by a tenth of the period or more.
 */
json_t *pacing_summary(const samples *rows, double rate);

#endif
