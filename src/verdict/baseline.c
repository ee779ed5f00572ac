#include "verdict/baseline.h"

#include "base/error.h"
#include "records/schema.h"
#include "samples/samples.h"

json_t *profile_json_read(const char *path, GError **error) {
    static const schema_key keys[] = {{.name = "modalix_profile_id"},
                                      {.name = "board_class"},
                                      {.name = "sdk_version"},
                                      {.name = "compiler"},
                                      {.name = "gstreamer_version"},
                                      {.name = "runtime_plugin_bundle_hash"},
                                      {0}};
    g_autoptr(json_t) identity = json_file_read(path, error);
    return identity && (schema_check(identity, keys, error) || FAIL_IN(error, path))
               ? g_steal_pointer(&identity)
               : NULL;
}

static gboolean check_metric_limits(json_t *limits, GError **error) {
    schema_key keys[METRICS + 2] = {{"regression_tolerance_percent", KEY_AMOUNT, FALSE}};
    for (int i = 0; i < METRICS; i++)
        keys[i + 1] = (schema_key){metric_rules[i].limit, KEY_AMOUNT, FALSE};
    return schema_check(limits, keys, error);
}

static gboolean check_component_limits(json_t *limits, GError **error) {
    static const schema_key keys[] = {{"required", KEY_BOOLEAN, FALSE},
                                      {"min_samples", KEY_COUNT, FALSE},
                                      {"p99_max_ms", KEY_AMOUNT, TRUE},
                                      {"max_max_ms", KEY_AMOUNT, TRUE},
                                      {0}};
    return schema_check(limits, keys, error) &&
           (json_at(limits, "p99_max_ms") || json_at(limits, "max_max_ms") ||
            FAIL(error, "give \"p99_max_ms\", \"max_max_ms\" or both"));
}

gboolean baseline_check(json_t *baseline, const char *scenario_id, GError **error) {
    static const schema_key keys[] = {{"scenario_id", KEY_TEXT, FALSE},
                                      {"model_id", KEY_TEXT, FALSE},
                                      {"pipeline_id", KEY_TEXT, FALSE},
                                      {"run_mode", KEY_TEXT, FALSE},
                                      {"iterations", KEY_COUNT, FALSE},
                                      {"metrics_thresholds", KEY_OBJECT, FALSE},
                                      {"component_latency_thresholds", KEY_OBJECT, TRUE},
                                      {"encoder_reference", KEY_ANYTHING, TRUE},
                                      {0}};
    if (!schema_check(baseline, keys, error))
        return FALSE;
    if (!g_str_equal(json_text_at(baseline, "scenario_id"), scenario_id))
        return FAIL(error, "\"scenario_id\" must be \"%s\", as the file is named", scenario_id);
    if (json_number_at(baseline, "iterations") < 1 ||
        json_number_at(baseline, "iterations") > SAMPLES_MAX)
        return FAIL(error, "\"iterations\" must be from 1 to the limit of %d", SAMPLES_MAX);
    if (!check_metric_limits(json_at(baseline, "metrics_thresholds"), error))
        return FAIL_IN(error, "metrics_thresholds");
    const char *id;
    json_t *limits;
    json_object_foreach (json_at(baseline, "component_latency_thresholds"), id, limits)
        if (!check_component_limits(limits, error))
            return FAIL_IN(error, id);
    return TRUE;
}

json_t *baseline_read(const char *path, const char *scenario_id, GError **error) {
    g_autoptr(json_t) baseline = json_file_read(path, error);
    return baseline && (baseline_check(baseline, scenario_id, error) || FAIL_IN(error, path))
               ? g_steal_pointer(&baseline)
               : NULL;
}

char *baseline_text(const json_t *baseline) {
    g_autofree char *body = json_dumps(baseline, JSON_STYLE | JSON_SORT_KEYS);
    return g_strconcat(body, "\n", NULL);
}

char *baseline_digest(const json_t *baseline) {
    g_autofree char *text = baseline_text(baseline);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}
