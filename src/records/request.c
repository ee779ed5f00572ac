#include "records/request.h"

#include "base/error.h"
#include "records/fields.h"
#include "records/files.h"
#include "samples/statistics.h"

#define EVERY_GROUP (OPTIONS_DECODE | OPTIONS_WORK | OPTIONS_GATE | OPTIONS_LIMITS | OF_JUDGE)
#define DIAGNOSTIC "diagnostic"

#define RECORD machine_facts
static const field machine_parts[] = {{FIELD("hostname", TEXT, hostname)},
                                      {FIELD("cpu", TEXT, cpu)},
                                      {FIELD("os", TEXT, os)},
                                      {FIELD("kernel", TEXT, kernel)},
                                      {FIELD("cpus", INTEGER, cpus)},
                                      {FIELD("emulated", FLAG, emulated)},
                                      {FIELD("virtual_a65", FLAG, virtual_a65)},
                                      {FIELD("clock_tick_ns", REAL, clock_tick_ns)},
                                      {FIELD("cpu_quota", REAL, cpu_quota)},
                                      {0}};
#undef RECORD

#define RECORD launch_origin
static const field origin_fields[] = {
    {FIELD("launched_at", TEXT, timestamp)},
    {FIELD("revision", TEXT, revision)},
    {FIELD("ci_job_url", TEXT, ci_job_url)},
    {FIELD("board", TEXT, board), .optional = TRUE},
    {FIELD("board_port", TEXT, port), .optional = TRUE},
    {FIELD("board_options", WORDS, board_options), .optional = TRUE},
    {FIELD("launcher_profile_dir", TEXT, profile_dir), .optional = TRUE},
    {0}};
#undef RECORD

#define RECORD launch_context
static const field context_fields[] = {{FIELD("after", WORDS, after)}, {0}};
#undef RECORD

#define RECORD attempt_request
static const field request_fields[] = {
    {FIELD("format_version", INTEGER, format)},
    {FIELD("scenario_id", TEXT, scenario_id)},
    {FIELD("attempt", TEXT, attempt), .optional = TRUE},
    {FIELD("after", WORDS, identity.after), .optional = TRUE},
    {FIELD("settled", FLAG, is_identified)},
    {FIELD("machine_name", TEXT, identity.machine)},
    {FIELD("profile_id", TEXT, identity.limits.profile_id)},
    {FIELD("board_class", TEXT, identity.limits.board_class)},
    {FIELD("subject", WORD, identity.work.kind), .words = subject_kind_names},
    {FIELD("work.arguments", WORDS, identity.work.arguments), .optional = TRUE},
    {FIELD("digests.executable", TEXT, identity.subject.executable)},
    {FIELD("digests.provider", TEXT, identity.subject.provider)},
    {FIELD("digests.arguments", TEXT, identity.subject.arguments), .optional = TRUE},
    {FIELD("digests.libraries", TEXT, identity.subject.libraries), .optional = TRUE},
    {FIELD("digests.data", WORDS, identity.work.data), .optional = TRUE},
    {FIELD("digests.spans", TEXT, identity.subject.spans), .optional = TRUE},
    {FIELD("digests.input", TEXT, identity.subject.input), .optional = TRUE},
    {FIELD("digests.baseline", TEXT, identity.limits.baseline)},
    {FIELD("profile_digests.executable", TEXT, identity.profile_subject.executable)},
    {FIELD("profile_digests.provider", TEXT, identity.profile_subject.provider)},
    {FIELD("profile_digests.arguments", TEXT, identity.profile_subject.arguments),
     .optional = TRUE},
    {FIELD("profile_digests.input", TEXT, identity.profile_subject.input), .optional = TRUE},
    {FIELD("profile_digests.libraries", TEXT, identity.profile_subject.libraries),
     .optional = TRUE},
    {FIELD("profile_digests.baseline", TEXT, identity.profile_baseline), .optional = TRUE},
    {FIELD("profile_digests.work", TEXT, identity.profile_work), .optional = TRUE},
    {FIELD("recorded_at", TEXT, identity.recorded_at), .optional = TRUE},
    {FIELD("recorded_on", TEXT, identity.recorded_on), .optional = TRUE},
    {FIELD("executable", TEXT, executable)},
    {FIELD("program", WORDS, program), .optional = TRUE},
    {FIELD("recording", TEXT, recording), .optional = TRUE},
    {FIELD("input", TEXT, input), .optional = TRUE},
    {FIELD("iterations", INTEGER, iterations)},
    {FIELD("timeout_sec", REAL, timeout_s)},
    {FIELD("cwd", TEXT, cwd)},
    {FIELD("profile_dir", TEXT, profile_dir)},
    {FIELD("neat_program", FLAG, is_neat_program)},
    {FIELD("may_skip", FLAG, may_skip)},
    {FIELD("traced", FLAG, traced)},
    {FIELD("power_requested", FLAG, power_requested)},
    {FIELD("machine", VIEW, host), .parts = machine_parts, .optional = TRUE},
    {FIELD("boxgate_version", TEXT, boxgate_version)},
    {FIELD("artifacts.directory", TEXT, folder), .optional = TRUE},
    {0}};
#undef RECORD

void launch_origin_clear(launch_origin *self) {
    fields_clear(origin_fields, self);
}

static void request_clear(gpointer data) {
    attempt_request *self = data;
    fields_clear(request_fields, self);
    launch_origin_clear(&self->origin);
    options_clear(&self->overrides);
    options_clear(&self->selection);
    work_clear(&self->identity.work);
}

char *timestamp_now(void) {
    g_autoptr(json_t) now = json_now();
    return g_strdup(json_string_value(now));
}

attempt_request *request_new(const char *scenario_id) {
    attempt_request *self = g_atomic_rc_box_new0(attempt_request);
    self->format = FORMAT_VERSION;
    self->scenario_id = g_strdup(scenario_id);
    self->boxgate_version = g_strdup(BOXGATE_VERSION);
    return self;
}

attempt_request *request_ref(attempt_request *self) {
    return g_atomic_rc_box_acquire(self);
}

void request_unref(attempt_request *self) {
    g_atomic_rc_box_release_full(self, request_clear);
}

attempt_source request_source(const attempt_request *self) {
    const subject_kind kind = self->identity.work.kind;
    if (kind == SUBJECT_RECORDED)
        return SOURCE_RECORDING;
    return kind == SUBJECT_EXTERNAL ? SOURCE_PROGRAM : SOURCE_REPLAY;
}

const char *request_purpose(const attempt_request *self) {
    return self->canonical ? "baseline_comparison" : DIAGNOSTIC;
}

void request_set_host(attempt_request *self, json_t *facts) {
    json_decref(self->host.json);
    fields_clear(machine_parts, &self->host);
    self->host.json = facts;
    fields_read(machine_parts, &self->host, facts);
}

const char *request_machine(const attempt_request *self) {
    if (self->identity.machine)
        return self->identity.machine;
    return self->host.hostname ? self->host.hostname : "";
}

gboolean request_is_from_unnamed_board(const attempt_request *self) {
    static const char on_a_board[] = "/runs/[0-9a-f]{12}-[^/]+/results/" ATTEMPTS_FOLDER "/";
    return self->format == 1 && self->folder &&
           g_regex_match_simple(on_a_board, self->folder, G_REGEX_RAW, 0);
}

static void write_work(const work_identity *work, json_t *object) {
    json_t *values = options_to_json(&work->options, EVERY_GROUP);
    json_object_update(values, json_at(object, "work"));
    json_object_set_new(object, "work", values);

    for (int id = 0; id < OPT_COUNT; id++)
        if (work->digests[id] || id == OPT_FIXTURE)
            json_object_set_new(json_at(object, "digests"), options_key(id),
                                json_text(work->digests[id]));
}

/* Neat's tools look for these paths. */
static void write_artifacts(const char *folder, json_t *artifacts) {
    static const char *const files[][2] = {{"stdout", STDOUT_FILE},
                                           {"stderr", STDERR_FILE},
                                           {"invocation", INVOCATION_FILE},
                                           {"outcome", OUTCOME_FILE}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(folder, files[i][1], NULL);
        json_object_set_new(artifacts, files[i][0], json_text(path));
    }
}

json_t *request_to_json(const attempt_request *self) {
    json_t *object = json_pack("{s:s}", "execution_purpose", request_purpose(self));
    fields_write(request_fields, self, object);
    fields_write(origin_fields, &self->origin, object);
    write_work(&self->identity.work, object);

    json_t *overrides = options_to_json(&self->overrides, EVERY_GROUP);
    if (self->instrumented)
        json_object_set_new(overrides, "diagnose", json_true());
    json_object_set_new(object, "overrides", overrides);
    json_object_set_new(object, "selection", options_to_json(&self->selection, EVERY_GROUP));

    json_object_set_new(object, "percentile_method", json_string(PERCENTILE_METHOD));
    if (self->folder)
        write_artifacts(self->folder, json_at(object, "artifacts"));
    return object;
}

/* Stored paths are absolute, so the name that they would be relative to only heads a message. */
static gboolean read_options(options *self, const json_t *object, const char *key,
                             const char *other_key, GError **error) {
    return options_from_json(self, EVERY_GROUP, json_at(object, key),
                             (const char *[]){other_key, NULL}, key, error);
}

/* Format 1 did not store these, but they follow from what it did. */
static void complete_format_1(attempt_request *self, const json_t *object) {
    attempt_identity *identity = &self->identity;
    identity->work.is_format_1 = TRUE;
    if (!identity->limits.baseline)
        identity->limits.baseline = g_strdup(json_string_value(json_at(object, "baseline_sha256")));
    self->is_identified = identity->limits.baseline != NULL;

    if (!self->instrumented && !self->overrides.given[OPT_PROVIDER] &&
        !subject_is_known(&identity->profile_subject)) {
        identity->profile_subject.executable = g_strdup(identity->subject.executable);
        identity->profile_subject.provider = g_strdup(identity->subject.provider);
    }
    if (!self->selection.given[OPT_PROFILE_DIR])
        self->selection.given[OPT_PROFILE_DIR] = g_strdup(self->profile_dir);
}

attempt_request *request_from_json(const json_t *object, gint64 format, GError **error) {
    g_autoptr(attempt_request) self = g_atomic_rc_box_new0(attempt_request);
    fields_read(request_fields, self, object);
    fields_read(origin_fields, &self->origin, object);
    self->canonical = !g_str_equal(json_text_at(object, "execution_purpose"), DIAGNOSTIC);
    self->format = self->format ? self->format : format;
    if (self->format > FORMAT_VERSION)
        return FAIL_NULL(error,
                         "it has format version %" G_GINT64_FORMAT "; read it with a newer boxgate",
                         self->format);

    work_identity *work = &self->identity.work;
    if (self->format == FORMAT_NEAT) {
        work->kind = SUBJECT_EXTERNAL;
        return g_steal_pointer(&self);
    }

    if (!read_options(&work->options, object, "work", "arguments", error) ||
        !read_options(&self->overrides, object, "overrides", "diagnose", error) ||
        !read_options(&self->selection, object, "selection", NULL, error))
        return NULL;
    self->instrumented = json_is_true(json_at(object, "overrides.diagnose"));
    for (int id = 0; id < OPT_COUNT; id++)
        if (option_specs[id].role == ROLE_WORK_FILE)
            work->digests[id] =
                g_strdup(json_string_value(json_at(json_at(object, "digests"), options_key(id))));

    if (self->format == 1)
        complete_format_1(self, object);
    return g_steal_pointer(&self);
}

json_t *request_to_invocation(const attempt_request *self, char **command, char **environment) {
    static const option_id tracing_options[] = {OPT_TRACE, OPT_TRACE_DIR};
    json_t *tracing = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(tracing_options); i++) {
        const char *name = option_specs[tracing_options[i]].variable;
        const char *value = g_environ_getenv(environment, name);
        if (value)
            json_object_set_new(tracing, name, json_text(value));
    }

    return json_pack("{s:o, s:o, s:I, s:f, s:s, s:o}", "command", json_from_strv(command), "cwd",
                     json_text(self->cwd), "iterations", (json_int_t)self->iterations,
                     "timeout_sec", self->timeout_s, "purpose", request_purpose(self),
                     "trace_environment", tracing);
}

void launch_context_clear(launch_context *self) {
    launch_origin_clear(&self->origin);
    fields_clear(context_fields, self);
}

char *launch_context_format(const launch_context *self) {
    g_autoptr(json_t) object = json_object();
    fields_write(origin_fields, &self->origin, object);
    fields_write(context_fields, self, object);
    return json_format(object, JSON_COMPACT | JSON_ENSURE_ASCII);
}

gboolean launch_context_parse(launch_context *self, const char *text, GError **error) {
    g_autoptr(json_t) object = json_parse(text, strlen(text), NULL);
    fields_read(origin_fields, &self->origin, object);
    fields_read(context_fields, self, object);
    return self->origin.board || FAIL(error, "it is not what `boxgate devkit` sends; unset it");
}
