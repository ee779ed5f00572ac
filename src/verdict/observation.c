#include "verdict/observation.h"

#include <math.h>

gboolean verdict_fail(attempt_result *result, reason why, const char *format, ...) {
    if (result->reason && result->reason <= why)
        return FALSE;

    va_list values;
    va_start(values, format);
    g_free(result->detail);
    result->detail = g_strdup_vprintf(format, values);
    va_end(values);

    result->status = STATUS_FAIL;
    result->reason = why;
    return FALSE;
}

gboolean observed_builtin(const observation *seen) {
    return request_source(seen->request) == SOURCE_REPLAY;
}

double metric_bound(const scenario_limits *limits, metric_id id) {
    const double sign = id == METRIC_THROUGHPUT ? -1 : 1;

    /* The last factor keeps a value that equals the widened limit from failing on rounding. */
    return limits->metrics[id] * (1 + sign * limits->tolerance_percent / 100) * (1 + sign * 1e-14);
}

gboolean metric_holds(const scenario_limits *limits, metric_id id, double value) {
    const double bound = metric_bound(limits, id);
    return id == METRIC_THROUGHPUT ? value >= bound : value <= bound;
}

gboolean figures_agree(double reported_ms, double recomputed_ms) {
    return fabs(reported_ms - recomputed_ms) <= 1e-6 + 1e-5 * recomputed_ms;
}
