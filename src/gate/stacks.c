#include "gate/stacks.h"

#include "launch/launch.h"
#include "samples/stacks.h"

#include <math.h>

/* The value of STACKS_VARIABLE, or NULL if no frame was slow. A frame's stack is taken as it passes
 * its limit. But if the typical frame is too slow, any moment of it is as good as another. */
static char *when_to_sample(const attempt_result *result) {
    const component_statistics *backend =
        result_component(result, span_components[SPAN_BACKEND].id);
    if (!backend)
        return NULL;

    double limit_ms = INFINITY;
    for (guint i = 0; i < result->components.count; i++) {
        const component_statistics *span = &result->components.items[i];
        if (span->ms[STAT_MAX] > component_limit_ms(span))
            limit_ms = fmin(limit_ms, component_limit_ms(span));
    }

    const double median_ms = backend->ms[STAT_P50];
    const gboolean only_a_metric_failed =
        reason_is_regression(result->reason) && result->failures.count == 0;
    if (median_ms > limit_ms || only_a_metric_failed)
        return g_strdup_printf("0 %.0f", median_ms * 1e6);
    return isinf(limit_ms) ? NULL : g_strdup_printf("%.0f", limit_ms * 1e6);
}

void stacks_take(const scenario *measured, const attempt_result *result) {
    /* A supervisor admits only the launches that it has pinned. */
    const attempt_request *request = result->request;
    if (!request->instrumented || measured->program || g_getenv(SUPERVISOR_SOCKET_VARIABLE))
        return;

    g_autofree char *when = when_to_sample(result);
    if (!when)
        return;

    g_auto(GStrv) environment = g_strdupv(measured->environment);
    environment = g_environ_setenv(environment, "BOXGATE_ATTEMPT_DIR", request->folder, TRUE);
    environment = g_environ_setenv(environment, STACKS_VARIABLE, when, TRUE);

    g_autofree char *log = g_build_filename(request->folder, "stacks.log", NULL);
    attempt_outcome outcome = launch_direct(&(launch_request){.command = measured->command,
                                                              .environment = environment,
                                                              .cwd = request->cwd,
                                                              .stdout_path = "/dev/null",
                                                              .stderr_path = log,
                                                              .deadline_s = request->timeout_s});
    outcome_clear(&outcome);
}
