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
    subject_kind kind = seen->request->identity.work.kind;
    return kind != SUBJECT_EXTERNAL && kind != SUBJECT_RECORDED;
}

gboolean figures_agree(double reported_ms, double recomputed_ms) {
    return fabs(reported_ms - recomputed_ms) <= 1e-6 + 1e-5 * recomputed_ms;
}
