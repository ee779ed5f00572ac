#include "records/result.h"

#include "base/error.h"
#include "records/fields.h"

#include <math.h>

/* What Neat's schema gets where the profile could not be read. */
#define UNKNOWN_PROFILE "unknown"

static const char *const p99_proof_names[] = {"", "pass", "fail", "neither", NULL};

static gboolean has_proof(const void *component) {
    return ((const component_statistics *)component)->proof != PROOF_NONE;
}

static gboolean has_groups(const void *result) {
    return ((const attempt_result *)result)->slowest_groups.count > 0;
}

#define RECORD component_statistics
static const field component_parts[] = {
    {FIELD("component_id", TEXT, id)},
    {FIELD("group", TEXT, group), .optional = TRUE},
    {FIELD("samples", INTEGER, samples)},
    {FIELD("p99_max_ms", REAL, p99_max_ms)},
    {FIELD("max_max_ms", REAL, max_max_ms)},
    {FIELD("recomputed", FLAG, recomputed)},
    {FIELD("p50_ms", REAL, ms[STAT_P50])},
    {FIELD("p90_ms", REAL, p90_ms)},
    {FIELD("p95_ms", REAL, ms[STAT_P95])},
    {FIELD("p99_ms", REAL, ms[STAT_P99])},
    {FIELD("p99_without_waits_ms", REAL, p99_without_waits_ms)},
    {FIELD("max_ms", REAL, ms[STAT_MAX])},
    {FIELD("avg_ms", REAL, ms[STAT_MEAN])},
    {FIELD("frames_over_limit", INTEGER, frames_over_limit), .only_if = has_proof},
    {FIELD("confidence", WORD, proof), .words = p99_proof_names, .only_if = has_proof},
    {0}};
#undef RECORD

#define RECORD component_failure
static const field failure_parts[] = {{FIELD("component_id", TEXT, id)},
                                      {FIELD("reason_code", REASON, why)},
                                      {FIELD("detail", TEXT, detail)},
                                      {0}};
#undef RECORD

static const field reason_parts[] = {{.key = "", .kind = FIELD_REASON}, {0}};

static gboolean is_from_samples(const void *frame) {
    return ((const slow_frame *)frame)->input != NULL;
}

#define RECORD slow_frame
static const field frame_parts[] = {
    {FIELD("frame_id", INTEGER, frame_id)},
    {FIELD("stream", INTEGER, stream), .only_if = is_from_samples},
    {FIELD("input", TEXT, input), .only_if = is_from_samples},
    {FIELD("stage_ms", REAL, stage_ms)},
    {FIELD("backend_ms", REAL, backend_ms)},
    {FIELD("candidates", INTEGER, candidates), .only_if = is_from_samples},
    {FIELD("cpu", INTEGER, cpu), .only_if = is_from_samples},
    {FIELD("preemptions", INTEGER, preemptions), .only_if = is_from_samples},
    {FIELD("page_faults", INTEGER, page_faults), .only_if = is_from_samples},
    {FIELD("cpu_wait_ms", REAL, wait_ms)},
    {0}};
#undef RECORD

#define RECORD pacing_facts
static const field pacing_parts[] = {{FIELD("rate_hz", REAL, rate_hz)},
                                     {FIELD("late_starts", INTEGER, late_starts)},
                                     {FIELD("p99_ms", REAL, p99_ms)},
                                     {FIELD("max_ms", REAL, max_ms)},
                                     {0}};
#undef RECORD

#define RECORD soak_window
static const field window_parts[] = {{FIELD("from_s", REAL, from_s)},
                                     {FIELD("to_s", REAL, to_s)},
                                     {FIELD("samples", INTEGER, samples)},
                                     {FIELD("p50_ms", REAL, p50_ms)},
                                     {FIELD("p95_ms", REAL, p95_ms)},
                                     {FIELD("p99_ms", REAL, p99_ms)},
                                     {FIELD("max_ms", REAL, max_ms)},
                                     {FIELD("cpu_mhz", REAL, cpu_mhz)},
                                     {FIELD("temperature_c", REAL, temperature_c)},
                                     {0}};
#undef RECORD

#define RECORD soak_facts
static const field soak_parts[] = {
    {FIELD("windows", LIST, windows), .parts = window_parts, .item_size = sizeof(soak_window)},
    {FIELD("drift_percent", REAL, drift_percent)},
    {FIELD("drifting", FLAG, drifting)},
    {0}};
#undef RECORD

static gboolean has_slowest(const void *result) {
    return ((const attempt_result *)result)->slowest.count > 0;
}

static gboolean has_disturbance(const void *result) {
    return ((const attempt_result *)result)->disturbance.frames > 0;
}

#define RECORD attempt_result
static const field meta_fields[] = {
    {FIELD("phase", WORD, step), .words = gate_step_names},
    {FIELD("detail", TEXT, detail)},
    {FIELD("component_latency_failures", LIST, failures), .parts = failure_parts,
     .item_size = sizeof(component_failure)},
    {FIELD("regression_reasons", LIST, regressions), .parts = reason_parts,
     .item_size = sizeof(reason)},
    {FIELD("component_summary", LIST, components), .parts = component_parts,
     .item_size = sizeof(component_statistics)},
    {FIELD("slowest_groups", LIST, slowest_groups), .parts = component_parts,
     .item_size = sizeof(component_statistics), .only_if = has_groups},
    {FIELD("slowest_frames", LIST, slowest), .parts = frame_parts, .item_size = sizeof(slow_frame),
     .only_if = has_slowest},
    {FIELD("pacing", VIEW, pacing), .parts = pacing_parts, .optional = TRUE},
    {FIELD("soak", VIEW, soak), .parts = soak_parts, .optional = TRUE},
    {FIELD("disturbed", FLAG, disturbed)},
    {FIELD("disturbance.frames", INTEGER, disturbance.frames), .only_if = has_disturbance},
    {FIELD("disturbance.longest_wait_ms", REAL, disturbance.longest_wait_ms),
     .only_if = has_disturbance},
    {FIELD("hardware_fail_stop.reason", TEXT, fail_stop), .optional = TRUE},
    {FIELD("not_run_scenarios", WORDS, not_run), .optional = TRUE},
    {0}};
#undef RECORD

static void result_clear(gpointer data) {
    attempt_result *self = data;
    g_clear_pointer(&self->request, request_unref);
    fields_clear(meta_fields, self);
    printout_clear(&self->printed);
    g_free(self->timestamp);
}

attempt_result *result_new(attempt_request *request) {
    attempt_result *self = g_atomic_rc_box_new0(attempt_result);
    self->request = request_ref(request);
    return self;
}

attempt_result *result_ref(attempt_result *self) {
    return g_atomic_rc_box_acquire(self);
}

void result_unref(attempt_result *self) {
    g_atomic_rc_box_release_full(self, result_clear);
}

void result_set_pacing(attempt_result *self, json_t *summary) {
    self->pacing.json = summary;
    fields_read(pacing_parts, &self->pacing, summary);
}

void result_set_soak(attempt_result *self, json_t *summary) {
    self->soak.json = summary;
    fields_read(soak_parts, &self->soak, summary);
}

GPtrArray *result_array_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)result_unref);
}

const component_statistics *result_component(const attempt_result *self, const char *id) {
    for (guint i = 0; i < self->components.count; i++)
        if (g_str_equal(self->components.items[i].id, id))
            return &self->components.items[i];
    return NULL;
}

const component_statistics *result_slowest_group(const attempt_result *self, const char *id) {
    for (guint i = 0; i < self->slowest_groups.count; i++)
        if (g_strcmp0(self->slowest_groups.items[i].id, id) == 0 &&
            self->slowest_groups.items[i].group)
            return &self->slowest_groups.items[i];
    return NULL;
}

const component_failure *result_failure(const attempt_result *self, const char *id) {
    for (guint i = 0; i < self->failures.count; i++)
        if (g_str_equal(self->failures.items[i].id, id))
            return &self->failures.items[i];
    return NULL;
}

gboolean result_judged_nothing(const attempt_result *self) {
    switch (self->step) {
    case STEP_CONNECT:
    case STEP_LOCK:
    case STEP_PREFLIGHT:
    case STEP_CTEST:
        return TRUE;
    case STEP_RUN:
        /* boxgate's own programs give this code only for input that they cannot load. */
        return self->reason == HARNESS_SCHEMA_INVALID &&
               self->request->identity.work.kind != SUBJECT_EXTERNAL;
    default:
        return FALSE;
    }
}

char *result_caution(const attempt_result *self) {
    gint64 fewest = SAMPLES_FOR_A_P99;
    for (guint i = 0; i < self->components.count; i++)
        if (!isnan(self->components.items[i].p99_max_ms))
            fewest = MIN(fewest, self->components.items[i].samples);

    GString *text = g_string_new("");
    if (fewest < SAMPLES_FOR_A_P99)
        g_string_printf(text,
                        "A p99 from %" G_GINT64_FORMAT " sample%s shows little: it takes %d to "
                        "expect even one frame of the slowest hundredth.",
                        fewest, fewest == 1 ? "" : "s", SAMPLES_FOR_A_P99);

    /* No check of the output can tell a decoder from a memory of its first answer if that answer is
     * always right. boxgate's own kernels keep none. */
    if (self->request->identity.work.kind == SUBJECT_PROVIDER &&
        self->printed.measured.outputs_alike)
        g_string_append_printf(text,
                               "%sEvery frame has the same output, so a provider that repeats its "
                               "first answer would pass too; add a frame with other boxes.",
                               text->len > 0 ? " " : "");
    return g_string_free(text, text->len == 0);
}

const char *result_time(const attempt_result *self) {
    if (self->request->origin.timestamp)
        return self->request->origin.timestamp;
    return self->timestamp ? self->timestamp : "";
}

json_t *result_to_json(const attempt_result *self) {
    const attempt_request *request = self->request;
    json_t *metrics = json_object(), *meta = json_object();
    fields_write(meta_fields, self, meta);
    printout_to_result(&self->printed, metrics, meta);
    json_object_update_new(meta, request_to_json(request));

    for (guint i = 0; i < self->failures.count; i++)
        json_object_set_new(json_array_get(json_at(meta, "component_latency_failures"), i),
                            "failure_class", json_text(reason_class(self->failures.items[i].why)));

    const char *profile_id = request->identity.limits.profile_id;
    return json_pack("{s:o, s:o, s:s, s:s?, s:s?, s:o, s:o, s:o}", "scenario_id",
                     json_text(request->scenario_id), "modalix_profile_id",
                     json_text(profile_id ? profile_id : UNKNOWN_PROFILE), "status",
                     status_name(self->status), "failure_class", reason_class(self->reason),
                     "reason_code", reason_code(self->reason), "metrics", metrics, "run_meta", meta,
                     "timestamp", json_text(self->timestamp));
}

static void fill_absent(char **text) {
    if (!*text)
        *text = g_strdup("");
}

/* Neat's results lack some of the text that boxgate's always have. */
static void fill_absent_text(attempt_result *self) {
    fill_absent(&self->detail);
    for (guint i = 0; i < self->components.count; i++)
        fill_absent(&self->components.items[i].id);
    for (guint i = 0; i < self->failures.count; i++) {
        fill_absent(&self->failures.items[i].id);
        fill_absent(&self->failures.items[i].detail);
    }
    for (guint i = 0; i < self->slowest.count; i++)
        fill_absent(&self->slowest.items[i].input);
}

static gboolean read_verdict(attempt_result *self, const json_t *object, GError **error) {
    const char *word = json_text_at(object, "status");
    self->status = status_of_name(word);
    self->reason = reason_of_code(json_text_at(object, "reason_code"));
    if (!g_str_equal(word, status_name(self->status)))
        return FAIL(error, "its status is none of PASS, FAIL and SKIP");
    if ((self->status == STATUS_FAIL) != (self->reason != NO_REASON))
        return FAIL(error, "it has a status and a reason code that do not go together");

    const char *failure_class = json_string_value(json_at(object, "failure_class"));
    if (self->request->format != FORMAT_NEAT &&
        g_strcmp0(failure_class, reason_class(self->reason)) != 0)
        return FAIL(error, "its failure_class is not that of its reason code");
    return TRUE;
}

static gboolean read_request(attempt_result *self, const json_t *object, GError **error) {
    const json_t *meta = json_at(object, "run_meta");
    const char *scenario_id = json_text_at(object, "scenario_id");
    if (!json_is_object(meta) || !*scenario_id)
        return FAIL(error, "it lacks a scenario_id or a run_meta object");

    attempt_request *request = self->request = request_from_json(meta, FORMAT_NEAT, error);
    if (!request)
        return FALSE;
    g_free(request->scenario_id);
    request->scenario_id = g_strdup(scenario_id);

    const char *profile_id = json_text_at(object, "modalix_profile_id");
    if (!request->identity.limits.profile_id && !g_str_equal(profile_id, UNKNOWN_PROFILE))
        request->identity.limits.profile_id = g_strdup(profile_id);
    return TRUE;
}

attempt_result *result_from_json(const json_t *object, GError **error) {
    g_autoptr(attempt_result) self = g_atomic_rc_box_new0(attempt_result);
    if (!read_request(self, object, error) || !read_verdict(self, object, error))
        return NULL;

    const json_t *meta = json_at(object, "run_meta");
    fields_read(meta_fields, self, meta);
    printout_from_result(&self->printed, json_at(object, "metrics"), meta);
    self->timestamp = g_strdup(json_string_value(json_at(object, "timestamp")));
    fill_absent_text(self);
    return g_steal_pointer(&self);
}

gboolean result_is_meant(const json_t *value) {
    /* A baseline has a scenario_id too, and `verify --json` has a status. */
    return json_at(value, "run_meta") ||
           (json_at(value, "scenario_id") && json_at(value, "status"));
}

gboolean result_is_meant_by_text(GBytes *text) {
    /* Whether its keys are sorted or not, a result that was cut short still starts with one. */
    gsize size;
    const char *start = g_bytes_get_data(text, &size);
    g_autofree char *head = g_strndup(size > 0 ? start : "", MIN(size, 256));
    return g_regex_match_simple("\\A[^\"]*\"(scenario_id|modalix_profile_id|failure_class)\"", head,
                                G_REGEX_RAW, 0) ||
           g_regex_match_simple("\\A\\s*(\\{\\s*(\"\\w*)?)?\\z", head, G_REGEX_RAW, 0);
}

const char *result_verdict_difference(const attempt_result *a, const attempt_result *b) {
    static const char *const compared[] = {"status", "reason_code", "metrics",
                                           "run_meta.component_latency"};
    g_autoptr(json_t) first = result_to_json(a), second = result_to_json(b);

    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++) {
        const size_t style = JSON_STYLE | JSON_SORT_KEYS;
        g_autofree char *one = json_format(json_at(first, compared[i]), style);
        g_autofree char *other = json_format(json_at(second, compared[i]), style);
        if (g_strcmp0(one, other) != 0)
            return compared[i];
    }
    return NULL;
}

double component_limit_ms(const component_statistics *component) {
    return isnan(component->p99_max_ms) ? component->max_max_ms : component->p99_max_ms;
}
