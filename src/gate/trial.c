#include "gate/trial.h"

#include "base/error.h"
#include "base/files.h"
#include "gate/gate.h"
#include "launch/lock.h"

json_t *baseline_new(const char *id, const char *model, gint64 iterations,
                     const double limits[METRICS], const double p99_ms[SPAN_COMPONENTS]) {
    json_t *metrics = json_object(), *components = json_object();
    for (int i = 0; i < METRICS; i++)
        json_object_set_new(metrics, metric_rules[i].limit, json_real(limits[i]));
    json_object_set_new(metrics, "regression_tolerance_percent", json_integer(10));
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        json_object_set_new(components, span_components[span].id,
                            json_pack("{s:b, s:I, s:f}", "required", TRUE, "min_samples",
                                      (json_int_t)iterations, "p99_max_ms", p99_ms[span]));
    return json_pack("{s:s, s:s, s:s, s:s, s:I, s:o, s:o}", "scenario_id", id, "model_id", model,
                     "pipeline_id", "boxdecode", "run_mode", "sync", "iterations",
                     (json_int_t)iterations, "metrics_thresholds", metrics,
                     "component_latency_thresholds", components);
}

scenario *trial_new(const options *given, const char *installation) {
    const double none = 1e15;
    scenario *self = scenario_new(CANONICAL_SCENARIO);
    self->installation = installation ? g_canonicalize_filename(installation, NULL) : NULL;
    self->baseline = baseline_new(self->id, "", 1, (double[]){0, none, none, none, none, 0, 0},
                                  (double[]){none, none});
    options_set(&self->work, OPT_ITERATIONS, "1000", NULL, NULL);
    scenario_prepare(self, given, FALSE);
    return self;
}

json_t *trial_run(const scenario *self, GError **error) {
    g_autofree char *folder =
        measurement_lock(error) ? g_dir_make_tmp("boxgate-XXXXXX", error) : NULL;
    if (!folder)
        return NULL;
    g_autoptr(json_t) outcome = gate_launch(self, folder, NULL, NULL);
    g_auto(verdict) judged = attempt_judge(folder, self->baseline, self->meta, outcome);
    file_remove_tree(folder);
    return judged.status == STATUS_PASS ? verdict_result(&judged, self->id, "", self->meta)
                                        : FAIL_NULL(error, "%s", judged.detail);
}
