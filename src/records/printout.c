#include "records/printout.h"

#include "base/error.h"
#include "records/fields.h"
#include "records/schema.h"

#include <math.h>

const char *const statistic_keys[STATS] = {"p50_ms", "p95_ms", "p99_ms", "max_ms", "avg_ms"};

#define RECORD reported_component
static const field row_fields[] = {{FIELD("backend", TEXT, backend)},
                                   {FIELD("kernel_name", TEXT, kernel_name)},
                                   {FIELD("samples", INTEGER, samples)},
                                   {FIELD("reliable", FLAG, reliable)},
                                   {FIELD("percentiles_available", FLAG, percentiles_available)},
                                   {FIELD("p50_ms", REAL, ms[STAT_P50])},
                                   {FIELD("p95_ms", REAL, ms[STAT_P95])},
                                   {FIELD("p99_ms", REAL, ms[STAT_P99])},
                                   {FIELD("max_ms", REAL, ms[STAT_MAX])},
                                   {FIELD("avg_ms", REAL, ms[STAT_MEAN])},
                                   {0}};
#undef RECORD

#define RECORD measure_report
static const field report_parts[] = {{FIELD("plugin_latency.trace_dir", TEXT, trace_dir)}, {0}};
#undef RECORD

#define RECORD power_report
static const field power_parts[] = {
    {FIELD("enabled", FLAG, enabled)}, {FIELD("total_avg_watts", REAL, average_watts)}, {0}};
#undef RECORD

#define RECORD runtime_counters
static const field counter_parts[] = {{FIELD("allocations", INTEGER, allocations)},
                                      {FIELD("imports", INTEGER, imports)},
                                      {FIELD("copied_bytes", INTEGER, copied_bytes)},
                                      {FIELD("queue_operations", INTEGER, queue_operations)},
                                      {FIELD("wake_ups", INTEGER, wake_ups)},
                                      {0}};
#undef RECORD

#define RECORD first_decode
static const field first_decode_parts[] = {
    {FIELD("first_ms", REAL, first_ms)}, {FIELD("repeat_ms", REAL, repeat_ms)}, {0}};
#undef RECORD

#define RECORD measured_facts
static const field measured_parts[] = {{FIELD("kernel", TEXT, kernel)},
                                       {FIELD("recipe", TEXT, recipe)},
                                       {FIELD("dtype", TEXT, dtype)},
                                       {FIELD("inputs", INTEGER, inputs)},
                                       {FIELD("outputs_alike", FLAG, outputs_alike)},
                                       {FIELD("first_frame_ms", REAL, first_frame_ms)},
                                       {FIELD("window_seconds", REAL, window_seconds)},
                                       {FIELD("clock_tick_ns", REAL, clock_tick_ns)},
                                       {FIELD("ignored_columns", WORDS, ignored_columns)},
                                       {FIELD("sensors", JSON, sensors)},
                                       {FIELD("counters", VIEW, counters), .parts = counter_parts},
                                       {FIELD("first_decodes", LIST, first_decodes),
                                        .parts = first_decode_parts,
                                        .item_size = sizeof(first_decode)},
                                       {0}};
#undef RECORD

#define RECORD printout
/* These have the same key in a scenario's printout and in run_meta. */
static const field kept_fields[] = {
    {FIELD("component_latency", JSON, component_latency)},
    {FIELD("measure_report", VIEW, report), .parts = report_parts},
    {FIELD("power", VIEW, power), .parts = power_parts},
    {FIELD("measured", VIEW, measured), .parts = measured_parts, .optional = TRUE},
    {0}};
static const field printed_fields[] = {{FIELD("scenario_id", TEXT, scenario_id)},
                                       {FIELD("run_mode", TEXT, run_mode)},
                                       {FIELD("iterations", REAL, iterations)},
                                       {FIELD("work", JSON, work_json)},
                                       {0}};
static const field stored_fields[] = {{FIELD("work_done", JSON, work_json), .optional = TRUE},
                                      {FIELD("run_mode", TEXT, run_mode), .optional = TRUE},
                                      {0}};
#undef RECORD

void printout_clear(printout *self) {
    fields_clear(kept_fields, self);
    fields_clear(printed_fields, self);
    options_clear(&self->work);
    for (guint i = 0; i < self->components.count; i++) {
        g_free(self->components.items[i].id);
        fields_clear(row_fields, &self->components.items[i]);
    }
    g_free(self->components.items);
    *self = (printout){0};
}

static void view_component(printout *self, const char *id, const json_t *rows) {
    reported_component added = {.id = g_strdup(id), .rows = (guint)json_array_size(rows)};
    fields_read(row_fields, &added, json_array_get(rows, 0));
    LIST_ADD(self->components, added);
}

static void read_kept(printout *self, const json_t *metrics, const json_t *object) {
    for (int i = 0; i < METRICS; i++)
        if (!json_to_double(json_at(metrics, metric_rules[i].name), &self->metrics[i]))
            self->metrics[i] = NAN;
    fields_read(kept_fields, self, object);

    const char *id;
    json_t *rows;
    json_object_foreach (self->component_latency, id, rows) {
        if (json_array_size(rows) > 0)
            view_component(self, id, rows);
    }

    /* Another program may print anything under this key. */
    if (!options_from_json(&self->work, OPTIONS_DECODE | OPTIONS_WORK, self->work_json, NULL,
                           "work", NULL))
        options_clear(&self->work);
}

/* C and Python print numbers that are not finite as words which JSON does not have. */
static json_t *parse_with_nulls_for_non_finite(const char *text, gsize size) {
    if (memchr(text, 0, size))
        return NULL;

    g_autoptr(GRegex) word = g_regex_new("([:,\\[]\\s*+)[-+]?(?:nan|inf(?:inity)?)(?=\\s*+[,}\\]])",
                                         G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *mended = g_regex_replace(word, text, (gssize)size, 0, "\\1null", 0, NULL);
    return mended ? json_parse(mended, strlen(mended), NULL) : NULL;
}

static json_t *parse_object(GBytes *printed, gboolean *was_mended, GError **error) {
    gsize size;
    const char *text = g_bytes_get_data(printed, &size);
    if (size == 0)
        return FAIL_NULL(error, "it is empty");

    json_error_t problem;
    g_autoptr(json_t) object = json_parse(text, size, &problem);
    *was_mended = !object;
    if (!object)
        object = parse_with_nulls_for_non_finite(text, size);
    if (!object)
        return FAIL_NULL(error, "line %d: %s", problem.line, problem.text);
    if (!json_is_object(object))
        return FAIL_NULL(error, "it is not an object");
    return g_steal_pointer(&object);
}

static gboolean check_rows(json_t *components, GError **error) {
    static const schema_key keys[] = {{"backend", KEY_TEXT, FALSE},
                                      {"phase", KEY_TEXT, FALSE},
                                      {"kernel_name", KEY_TEXT, FALSE},
                                      {"stage_name", KEY_TEXT, FALSE},
                                      {"plugin_instance_id", KEY_TEXT, FALSE},
                                      {"samples", KEY_COUNT, FALSE},
                                      {"reliable", KEY_BOOLEAN, FALSE},
                                      {"percentiles_available", KEY_BOOLEAN, FALSE},
                                      {"avg_ms", KEY_AMOUNT, FALSE},
                                      {"p50_ms", KEY_AMOUNT, FALSE},
                                      {"p95_ms", KEY_AMOUNT, FALSE},
                                      {"p99_ms", KEY_AMOUNT, FALSE},
                                      {"max_ms", KEY_AMOUNT, FALSE},
                                      {0}};
    if (components && !json_is_object(components))
        return FAIL(error, "\"component_latency\" must be an object");

    const char *id;
    json_t *rows;
    json_object_foreach (components, id, rows) {
        if (!json_is_array(rows))
            return FAIL(error, "%s must be an array of rows", id);
        for (size_t i = 0; i < json_array_size(rows); i++)
            if (!schema_check(json_array_get(rows, i), keys, error))
                return FAIL_IN(error, id);
    }
    return TRUE;
}

/* A label of the wrong type must not pass for one that was left out. */
static gboolean check_labels(const json_t *object, GError **error) {
    for (const field *label = printed_fields; label->key; label++) {
        const json_t *value = json_at(object, label->key);
        if (value && label->kind == FIELD_TEXT && !json_is_text(value))
            return FAIL(error, "its %s is not a string", label->key);
        if (value && label->kind == FIELD_REAL && !json_is_number(value))
            return FAIL(error, "its %s is not a number", label->key);
    }
    return TRUE;
}

gboolean printout_parse(printout *self, GBytes *printed, GError **error) {
    g_autoptr(json_t) object = parse_object(printed, &self->had_non_finite_words, error);
    if (!object || !check_labels(object, error) ||
        !check_rows(json_at(object, "component_latency"), error))
        return FALSE;

    fields_read(printed_fields, self, object);
    read_kept(self, object, object);
    return TRUE;
}

void printout_add_rows(printout *self, json_t *component_latency) {
    if (!self->component_latency)
        self->component_latency = json_object();

    const char *id;
    json_t *rows;
    json_object_foreach (component_latency, id, rows) {
        if (printout_component(self, id))
            continue;
        json_object_set(self->component_latency, id, rows);
        view_component(self, id, rows);
    }
}

void printout_of_rows(printout *self, json_t *component_latency, const GPtrArray *ignored_columns) {
    json_t *ignored = NULL;
    for (guint i = 0; ignored_columns && i < ignored_columns->len; i++) {
        ignored = ignored ? ignored : json_array();
        json_array_append_new(ignored, json_text(ignored_columns->pdata[i]));
    }

    json_t *measured = ignored ? json_pack("{s:o}", "ignored_columns", ignored) : NULL;
    g_autoptr(json_t) kept =
        json_pack("{s:O, s:o*}", "component_latency", component_latency, "measured", measured);
    printout_from_result(self, NULL, kept);
}

const reported_component *printout_component(const printout *self, const char *id) {
    for (guint i = 0; i < self->components.count; i++)
        if (g_str_equal(self->components.items[i].id, id))
            return &self->components.items[i];
    return NULL;
}

void printout_from_result(printout *self, const json_t *metrics, const json_t *meta) {
    self->iterations = NAN;
    fields_read(stored_fields, self, meta);
    read_kept(self, metrics, meta);
}

/* Counts are written as integers, and Neat's schema has no room for a metric that is not known. */
static json_t *metric_to_json(double value) {
    if (isnan(value))
        return json_integer(0);
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

void printout_to_result(const printout *self, json_t *metrics, json_t *meta) {
    for (int i = 0; i < METRICS; i++)
        json_object_set_new(metrics, metric_rules[i].name, metric_to_json(self->metrics[i]));

    fields_write(kept_fields, self, meta);
    fields_write(stored_fields, self, meta);
    if (!self->component_latency)
        json_object_set_new(meta, "component_latency", json_object());
}
