#include "gate/trial.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/attempt.h"
#include "gate/gate.h"
#include "gate/prepare.h"
#include "gate/settle.h"
#include "launch/lock.h"

#include <math.h>

scenario_limits *baseline_new(const char *id, const char *model, gint64 iterations,
                              const double metrics[METRICS], const double p99_ms[SPAN_COMPONENTS]) {
    component_limits components[SPAN_COMPONENTS];
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        components[span] = (component_limits){.id = (char *)span_components[span].id,
                                              .required = TRUE,
                                              .min_samples = iterations,
                                              .p99_max_ms = p99_ms[span],
                                              .max_max_ms = NAN};

    scenario_limits draft = {.scenario_id = (char *)id,
                             .model_id = (char *)model,
                             .pipeline_id = (char *)"boxdecode",
                             .run_mode = (char *)"sync",
                             .iterations = iterations,
                             .tolerance_percent = 10,
                             .components = {components, SPAN_COMPONENTS}};
    memcpy(draft.metrics, metrics, sizeof draft.metrics);

    g_autoptr(json_t) object = limits_to_json(&draft);
    return limits_from_json(object, id, NULL);
}

scenario *trial_new(const options *given, const char *installation) {
    const double none = 1e15;
    const double metrics[METRICS] = {
        [METRIC_P50] = none, [METRIC_P95] = none, [METRIC_STARTUP] = none, [METRIC_RSS_KB] = none};

    scenario *self = scenario_new(CANONICAL_SCENARIO);
    self->installation = installation ? g_canonicalize_filename(installation, NULL) : NULL;
    self->limits = baseline_new(self->id, "", 1, metrics, (double[]){none, none});
    options_set(&self->work, OPT_ITERATIONS, "1000", NULL, NULL);
    scenario_prepare(self, given, FALSE);
    return self;
}

attempt_result *trial_measure(const scenario *self, GError **error) {
    if (!measurement_lock(error))
        return NULL;
    g_autofree char *folder = g_dir_make_tmp("boxgate-XXXXXX", error);
    if (!folder)
        return NULL;

    if (!self->request->settled)
        scenario_settle(self);
    g_auto(attempt_outcome) outcome = gate_launch(self, folder, NULL, NULL);
    g_autoptr(attempt_result) result = attempt_judge(folder, self->request, self->limits, &outcome);
    file_remove_tree(folder);

    if (result->status != STATUS_PASS)
        return FAIL_NULL(error, "%s", result->detail);
    return g_steal_pointer(&result);
}
