#include "gate/scenario.h"

#include "base/error.h"
#include "base/files.h"
#include "host/machine.h"
#include "samples/statistics.h"

#define WORK_GROUPS (OPTIONS_DECODE | OPTIONS_WORK)

scenario *scenario_new(const char *id) {
    scenario *self = g_new0(scenario, 1);
    self->id = g_strdup(id);
    return self;
}

void scenario_free(gpointer self) {
    scenario *s = self;
    g_free(s->id);
    g_free(s->profile_id);
    g_free(s->board_class);
    g_free(s->profile_dir);
    json_decref(s->baseline);
    g_strfreev(s->program);
    g_free(s->installation);
    options_clear(&s->work);
    json_decref(s->refusal);
    g_strfreev(s->command);
    g_strfreev(s->environment);
    g_strfreev(s->files);
    g_free(s->cwd);
    json_decref(s->meta);
    g_free(s);
}

scenario *scenario_of_attempt(const attempt *past, GError **error) {
    const json_t *meta = json_at(past->result, "run_meta");
    if (!past->baseline || past->damaged)
        return FAIL_NULL(error, "this attempt has no baseline and work to repeat: %s",
                         json_text_at(meta, "detail"));
    g_autoptr(scenario) self = scenario_new(json_text_at(past->result, "scenario_id"));
    self->profile_id = g_strdup(json_text_at(past->result, "modalix_profile_id"));
    self->board_class = g_strdup(json_text_at(meta, "board_class"));
    self->profile_dir = g_strdup(json_text_at(meta, "profile_dir"));
    self->baseline = json_incref(past->baseline);
    self->may_skip = json_is_true(json_at(meta, "may_skip"));
    self->program = json_to_strv(json_at(meta, "program"));
    self->cwd = g_file_test(json_text_at(meta, "cwd"), G_FILE_TEST_IS_DIR)
                    ? g_strdup(json_text_at(meta, "cwd"))
                    : NULL;
    self->deadline_s = json_number_at(meta, "timeout_sec");
    g_autofree char *iterations = g_strdup_printf("%.0f", json_number_at(meta, "iterations"));
    if (json_number_at(meta, "iterations") > 0 &&
        !options_set(&self->work, OPT_ITERATIONS, iterations, NULL, error))
        return NULL;
    return self->program || options_from_json(&self->work, WORK_GROUPS, json_at(meta, "work"), NULL,
                                              past->folder, error)
               ? g_steal_pointer(&self)
               : NULL;
}

void scenario_refuse(scenario *self, reason why, const char *phase, const char *detail) {
    if (!self->refusal)
        self->refusal = json_pack("{s:s, s:s, s:o}", "reason_code", reason_code(why), "phase",
                                  phase, "detail", json_text(detail));
}

static gboolean is_traced(const options *given) {
    return options_flag(given, OPT_TRACE) || given->given[OPT_TRACE_DIR];
}

/* Whether an option that the user gave changes what the profile would have measured. */
static gboolean departs(const scenario *self, const options *given, option_id id) {
    if (!given->given[id] || id == OPT_LABELS || id == OPT_EXPECTED)
        return FALSE;
    if (id == OPT_ITERATIONS || id == OPT_WRAPPER || id == OPT_TRACE_DIR || id == OPT_TRACE)
        return id != OPT_TRACE || options_flag(given, id);
    if (!(option_specs[id].group & WORK_GROUPS) || (self->program && id != OPT_WARMUP))
        return FALSE;
    /* A fixture.json may set any decode option, so beside a fixture no default can be assumed. */
    if (option_specs[id].group == OPTIONS_DECODE && !self->work.given[id] &&
        self->work.given[OPT_FIXTURE])
        return TRUE;
    return g_strcmp0(given->given[id], options_text(&self->work, id)) != 0;
}

static json_t *overrides_of(const scenario *self, const options *given, gboolean diagnosing) {
    g_auto(options) departing = {0};
    for (int id = 0; id < OPT_COUNT; id++)
        departing.given[id] = departs(self, given, id) ? g_strdup(given->given[id]) : NULL;
    json_t *overrides = options_to_json(&departing, WORK_GROUPS | OPTIONS_GATE);
    if (diagnosing)
        json_object_set_new(overrides, "diagnose", json_true());
    return overrides;
}

static char *find_program(scenario *self, const char *name) {
    char *found = g_find_program_in_path(name);
    g_autofree char *problem = g_strdup_printf("%s: there is no such executable.", name);
    if (!found)
        scenario_refuse(self, HARNESS_SCHEMA_INVALID, "preflight", problem);
    return found ? found : g_strdup(name);
}

static void add_wrapper(scenario *self, const char *wrapper, const char *program,
                        GStrvBuilder *command, GStrvBuilder *files) {
    g_auto(GStrv) words = NULL;
    const char *architecture = host_architecture_of(program);
    g_autofree char *foreign = g_strdup_printf(
        "%s is built for %s, and this machine is %s; run it on its board, or give --wrapper.",
        program, architecture ? architecture : "", host_architecture());
    if (!wrapper && architecture && !g_str_equal(architecture, host_architecture()))
        scenario_refuse(self, HARNESS_SCHEMA_INVALID, "preflight", foreign);
    if (wrapper && !g_shell_parse_argv(wrapper, NULL, &words, NULL))
        scenario_refuse(self, HARNESS_SCHEMA_INVALID, "preflight",
                        "--wrapper is not a command: check its quotes.");
    if (!words)
        return;
    g_autofree char *absolute = find_program(self, words[0]);
    g_strv_builder_add(files, absolute);
    g_strv_builder_add(command, absolute);
    g_strv_builder_addv(command, (const char **)words + 1);
}

static char *build_command(scenario *self, const options *work, const options *given,
                           gboolean diagnosing) {
    const char *name = diagnosing ? "libexec/boxgate/perf_" CANONICAL_SCENARIO "_instrumented"
                                  : "libexec/boxgate/perf_" CANONICAL_SCENARIO "_test";
    g_autofree char *builtin = self->installation ? g_build_filename(self->installation, name, NULL)
                                                  : file_installed(name);
    char *program = find_program(self, self->program ? self->program[0] : builtin);
    g_autoptr(GStrvBuilder) command = g_strv_builder_new(), files = g_strv_builder_new();
    add_wrapper(self, options_text(given, OPT_WRAPPER), program, command, files);
    g_strv_builder_add(command, program);
    g_strv_builder_add_many(files, program, self->program ? NULL : work->given[OPT_PROVIDER], NULL);
    if (self->program) {
        g_strv_builder_addv(command, (const char **)self->program + 1);
    } else {
        g_autofree char *label = g_strconcat("--scenario-id=", self->id, NULL);
        if (!g_str_equal(self->id, CANONICAL_SCENARIO))
            g_strv_builder_add(command, label);
        options_to_argv(work, WORK_GROUPS, command);
    }
    self->command = g_strv_builder_end(command);
    self->files = g_strv_builder_end(files);
    return program;
}

const char *const *scenario_variables(void) {
    static const char *const names[] = {"SIMA_PERF_ITERS",
                                        "SIMA_SSD_PERF_WARMUP",
                                        "SIMA_NEAT_METRICS_RETAIN_TRACE",
                                        "SIMA_NEAT_METRICS_TRACE_DIR",
                                        "SIMA_PERF_POWER",
                                        NULL};
    return names;
}

static void build_environment(scenario *self, const options *given, double iterations,
                              gboolean needs_trace) {
    g_autofree char *count = g_strdup_printf("%.0f", iterations);
    const char *const values[] = {count, self->program ? given->given[OPT_WARMUP] : NULL,
                                  needs_trace || options_flag(given, OPT_TRACE) ? "1" : NULL,
                                  given->given[OPT_TRACE_DIR],
                                  options_flag(given, OPT_POWER) ? "1" : NULL};
    self->environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        self->environment =
            values[i]
                ? g_environ_setenv(self->environment, scenario_variables()[i], values[i], TRUE)
                : g_environ_unsetenv(self->environment, scenario_variables()[i]);
}

static json_t *digest_of(const char *path) {
    g_autofree char *digest = path ? file_sha256(path, NULL) : NULL;
    return json_text(digest);
}

/* Its arguments, with files by their last name alone, since a checkout may move. */
static json_t *work_of_program(char *const *program) {
    json_t *arguments = json_array();
    for (char *const *word = program + 1; *word; word++)
        json_array_append_new(
            arguments, json_text(g_path_is_absolute(*word) ? strrchr(*word, '/') + 1 : *word));
    return json_pack("{s:o}", "arguments", arguments);
}

/* The default deadline leaves room for the time that the work itself asks for. */
static double deadline_of(const scenario *self, const options *work, const options *given,
                          double iterations) {
    double rate = options_real(work, OPT_RATE) * options_real(work, OPT_STREAMS),
           asked = options_real(work, OPT_DURATION);
    double deadline = options_real(given, OPT_SCENARIO_TIMEOUT_SEC);
    if (given->given[OPT_SCENARIO_TIMEOUT_SEC] || (self->program && self->deadline_s == 0))
        return deadline;
    return self->deadline_s > 0 ? self->deadline_s
                                : deadline + (asked > 0  ? asked
                                              : rate > 0 ? iterations / rate
                                                         : 0);
}

void scenario_prepare(scenario *self, const options *given, gboolean diagnosing) {
    g_auto(options) work = {0};
    options_inherit(&work, given);
    options_inherit(&work, &self->work);
    double iterations = work.given[OPT_ITERATIONS] ? options_real(&work, OPT_ITERATIONS)
                                                   : json_number_at(self->baseline, "iterations");
    g_clear_pointer(&work.given[OPT_ITERATIONS], g_free);
    g_autofree char *program = build_command(self, &work, given, diagnosing);
    build_environment(self, given, iterations, diagnosing && self->program);
    self->deadline_s = deadline_of(self, &work, given, iterations);
    if (given->given[OPT_REPO_ROOT] || !self->cwd) {
        g_free(self->cwd);
        self->cwd = g_canonicalize_filename(
            given->given[OPT_REPO_ROOT] ? given->given[OPT_REPO_ROOT] : ".", NULL);
    }

    if (!work.given[OPT_FIXTURE])
        options_fill_defaults(&work, WORK_GROUPS);
    json_t *overrides = overrides_of(self, given, diagnosing);
    g_autofree char *baseline = self->baseline ? baseline_digest(self->baseline) : NULL;
    const char *provider = self->program ? NULL : work.given[OPT_PROVIDER];
    self->meta = json_pack(
        "{s:s, s:o, s:s, s:o, s:o*, s:o, s:I, s:f, s:o, s:o, s:o, s:b, s:b, s:b, s:{s:o, s:o, s:o, "
        "s:n}, s:s, s:s}",
        "execution_purpose", json_object_size(overrides) ? PURPOSE_DIAGNOSTIC : PURPOSE_CANONICAL,
        "overrides", overrides, "subject",
        self->program ? "external"
        : provider    ? "provider"
                      : "builtin",
        "executable", json_text(program), "program",
        self->program ? json_from_strv(self->program) : NULL, "work",
        self->program ? work_of_program(self->program) : options_to_json(&work, WORK_GROUPS),
        "iterations", (json_int_t)(!self->program && work.given[OPT_DURATION] ? 0 : iterations),
        "timeout_sec", self->deadline_s, "cwd", json_text(self->cwd), "profile_dir",
        json_text(self->profile_dir), "board_class", json_text(self->board_class), "may_skip",
        self->may_skip || !self->program, "traced", is_traced(given), "power_requested",
        options_flag(given, OPT_POWER), "digests", "executable", digest_of(program), "provider",
        digest_of(provider), "baseline", json_text(baseline), "fixture", "percentile_method",
        PERCENTILE_METHOD, "boxgate_version", BOXGATE_VERSION);
}
