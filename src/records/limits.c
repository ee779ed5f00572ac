#include "records/limits.h"

#include "base/error.h"
#include "records/fields.h"
#include "records/schema.h"

#include <math.h>

#define METRIC_LIMITS "metrics_thresholds"
#define COMPONENT_LIMITS "component_latency_thresholds"
#define TOLERANCE "regression_tolerance_percent"

const metric_rule metric_rules[METRICS] = {
    [METRIC_THROUGHPUT] = {"throughput", "throughput_min", " frames/s", REGRESSION_THROUGHPUT},
    [METRIC_P50] = {"p50", "p50_max", " ms", REGRESSION_P50},
    [METRIC_P95] = {"p95", "p95_max", " ms", REGRESSION_P95},
    [METRIC_STARTUP] = {"startup", "startup_max", " ms", REGRESSION_STARTUP},
    [METRIC_RSS_KB] = {"rss_peak_kb", "rss_peak_kb_max", " KiB", REGRESSION_RSS},
    [METRIC_INPUT_DROPS] = {"input_drop_count", "input_drop_count_max", "", REGRESSION_DROPS},
    [METRIC_OUTPUT_DROPS] = {"output_drop_count", "output_drop_count_max", "", REGRESSION_DROPS},
};

#define RECORD component_limits
static const field component_fields[] = {{FIELD("required", FLAG, required)},
                                         {FIELD("min_samples", INTEGER, min_samples)},
                                         {FIELD("p99_max_ms", REAL, p99_max_ms)},
                                         {FIELD("max_max_ms", REAL, max_max_ms)},
                                         {0}};
#undef RECORD

#define RECORD scenario_limits
static const field limits_fields[] = {{FIELD("scenario_id", TEXT, scenario_id)},
                                      {FIELD("model_id", TEXT, model_id)},
                                      {FIELD("pipeline_id", TEXT, pipeline_id)},
                                      {FIELD("run_mode", TEXT, run_mode)},
                                      {FIELD("iterations", INTEGER, iterations)},
                                      {FIELD(METRIC_LIMITS "." TOLERANCE, REAL, tolerance_percent)},
                                      {0}};
#undef RECORD

#define RECORD profile_identity
static const field profile_fields[] = {
    {FIELD("modalix_profile_id", TEXT, id)}, {FIELD("board_class", TEXT, board_class)}, {0}};
#undef RECORD

static void limits_clear(gpointer data) {
    scenario_limits *self = data;
    fields_clear(limits_fields, self);
    for (guint i = 0; i < self->components.count; i++)
        g_free(self->components.items[i].id);
    g_free(self->components.items);
    g_free(self->text);
    g_free(self->digest);
}

scenario_limits *limits_ref(scenario_limits *self) {
    return g_atomic_rc_box_acquire(self);
}

void limits_unref(scenario_limits *self) {
    g_atomic_rc_box_release_full(self, limits_clear);
}

static gboolean read_metric_limits(scenario_limits *self, json_t *object, GError **error) {
    schema_key keys[METRICS + 2] = {{TOLERANCE, KEY_AMOUNT, FALSE}};
    for (int i = 0; i < METRICS; i++) {
        keys[i + 1] = (schema_key){metric_rules[i].limit, KEY_AMOUNT, FALSE};
        self->metrics[i] = json_number_at(object, metric_rules[i].limit);
    }
    return schema_check(object, keys, error) || FAIL_IN(error, METRIC_LIMITS);
}

static gboolean read_component_limits(scenario_limits *self, const char *id, json_t *object,
                                      GError **error) {
    static const schema_key keys[] = {{"required", KEY_BOOLEAN, FALSE},
                                      {"min_samples", KEY_COUNT, FALSE},
                                      {"p99_max_ms", KEY_AMOUNT, TRUE},
                                      {"max_max_ms", KEY_AMOUNT, TRUE},
                                      {0}};
    if (!schema_check(object, keys, error))
        return FAIL_IN(error, id);

    component_limits added = {0};
    fields_read(component_fields, &added, object);
    if (isnan(added.p99_max_ms) && isnan(added.max_max_ms))
        return FAIL(error, "%s: give \"p99_max_ms\", \"max_max_ms\" or both", id);

    added.id = g_strdup(id);
    LIST_ADD(self->components, added);
    return TRUE;
}

scenario_limits *limits_from_json(json_t *object, const char *scenario_id, GError **error) {
    static const schema_key keys[] = {{"scenario_id", KEY_TEXT, FALSE},
                                      {"model_id", KEY_TEXT, FALSE},
                                      {"pipeline_id", KEY_TEXT, FALSE},
                                      {"run_mode", KEY_TEXT, FALSE},
                                      {"iterations", KEY_COUNT, FALSE},
                                      {METRIC_LIMITS, KEY_OBJECT, FALSE},
                                      {COMPONENT_LIMITS, KEY_OBJECT, TRUE},
                                      {"encoder_reference", KEY_ANYTHING, TRUE},
                                      {0}};
    if (!schema_check(object, keys, error))
        return NULL;

    g_autoptr(scenario_limits) self = g_atomic_rc_box_new0(scenario_limits);
    fields_read(limits_fields, self, object);
    if (!g_str_equal(self->scenario_id, scenario_id))
        return FAIL_NULL(error, "\"scenario_id\" must be \"%s\", as the file is named",
                         scenario_id);
    if (self->iterations < 1 || self->iterations > SAMPLES_MAX)
        return FAIL_NULL(error, "\"iterations\" must be from 1 to the limit of %d", SAMPLES_MAX);
    if (!read_metric_limits(self, json_at(object, METRIC_LIMITS), error))
        return NULL;

    const char *id;
    json_t *component;
    json_object_foreach (json_at(object, COMPONENT_LIMITS), id, component)
        if (!read_component_limits(self, id, component, error))
            return NULL;

    g_autofree char *body = json_format(object, JSON_STYLE | JSON_SORT_KEYS);
    self->text = g_strconcat(body, "\n", NULL);
    self->digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, self->text, -1);
    return g_steal_pointer(&self);
}

scenario_limits *limits_read(const char *path, const char *scenario_id, GError **error) {
    g_autoptr(json_t) object = json_file_read(path, error);
    if (!object)
        return NULL;

    scenario_limits *self = limits_from_json(object, scenario_id, error);
    if (!self)
        g_prefix_error(error, "%s: ", path);
    return self;
}

json_t *limits_to_json(const scenario_limits *self) {
    json_t *object = json_object();
    fields_write(limits_fields, self, object);
    for (int i = 0; i < METRICS; i++)
        json_object_set_new(json_at(object, METRIC_LIMITS), metric_rules[i].limit,
                            json_real(self->metrics[i]));

    json_t *components = json_object();
    for (guint i = 0; i < self->components.count; i++) {
        json_t *component = json_object();
        fields_write(component_fields, &self->components.items[i], component);
        json_object_set_new(components, self->components.items[i].id, component);
    }
    json_object_set_new(object, COMPONENT_LIMITS, components);
    return object;
}

const component_limits *limits_of_component(const scenario_limits *self, const char *id) {
    for (guint i = 0; self && i < self->components.count; i++)
        if (g_str_equal(self->components.items[i].id, id))
            return &self->components.items[i];
    return NULL;
}

GStrv limits_component_ids(const scenario_limits *self) {
    GStrv ids = g_new0(char *, self->components.count + 1);
    for (guint i = 0; i < self->components.count; i++)
        ids[i] = g_strdup(self->components.items[i].id);
    return ids;
}

void profile_identity_clear(profile_identity *self) {
    fields_clear(profile_fields, self);
}

gboolean profile_identity_read(profile_identity *self, const char *path, GError **error) {
    static const schema_key keys[] = {{.name = "modalix_profile_id"},
                                      {.name = "board_class"},
                                      {.name = "sdk_version"},
                                      {.name = "compiler"},
                                      {.name = "gstreamer_version"},
                                      {.name = "runtime_plugin_bundle_hash"},
                                      {0}};
    g_autoptr(json_t) object = json_file_read(path, error);
    if (!object)
        return FALSE;
    if (!schema_check(object, keys, error))
        return FAIL_IN(error, path);

    fields_read(profile_fields, self, object);
    return TRUE;
}

json_t *profile_identity_to_json(const profile_identity *self) {
    json_t *object = json_object();
    fields_write(profile_fields, self, object);
    json_object_update_new(object, json_pack("{s:s, s:s, s:s, s:s}", "sdk_version",
                                             "boxgate " BOXGATE_VERSION, "compiler", "any",
                                             "gstreamer_version", "none",
                                             "runtime_plugin_bundle_hash", "none"));
    return object;
}

option_id limit_option(span_kind span) {
    return span == SPAN_BACKEND ? OPT_BACKEND_P99_MS : OPT_STAGE_P99_MS;
}

gboolean scenario_id_is_valid(const char *id) {
    return strlen(id) <= 200 && g_utf8_validate(id, -1, NULL) && !g_str_equal(id, "profile") &&
           g_regex_match_simple("^[^./\\p{Cc}][^/\\p{Cc}]*\\z", id, 0, 0);
}
