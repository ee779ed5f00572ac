#include "gate/author.h"

#include "base/error.h"
#include "base/files.h"
#include "fixture/storage.h"
#include "gate/profile.h"
#include "gate/trial.h"
#include "host/machine.h"
#include "verdict/conditions.h"

#include <math.h>

/* The files of a profile that are written for one scenario. */
typedef enum { BASELINE, SCENARIO_FILE, RECORDED, IDENTITY } profile_file;

/* A run is disturbed if waits for a CPU add more than both of these to a p99. */
#define DISTURBING_SHARE 0.25
#define DISTURBING_MS 0.1
enum { LEAST_REPEATS = 5 };

/* The worst of each figure over the runs. */
typedef struct {
    double metrics[METRICS], p99_ms[SPAN_COMPONENTS], samples;
    const char *recipe; /* interned */
} extremes;

void written_profile_clear(written_profile *self) {
    g_free(self->folder);
    g_free(self->recorded);
    g_clear_pointer(&self->limits, limits_unref);
}

static char *path_of(const char *folder, const char *scenario_id, profile_file file) {
    static const char *const subfolders[] = {
        [BASELINE] = "", [SCENARIO_FILE] = "scenarios", [RECORDED] = "expected", [IDENTITY] = ""};
    g_autofree char *name = g_strconcat(file == IDENTITY ? "profile" : scenario_id, ".json", NULL);
    return g_build_filename(folder, subfolders[file], name, NULL);
}

static gboolean is_taken(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK);
}

/* The name that was given, or that of the profile's only replay; else NULL. A scenario of another
 * source is never replaced unless it is named. */
static char *known_name(const profile_request *request) {
    if (request->scenario_id)
        return g_strdup(request->scenario_id);

    g_auto(options) everything = {0};
    options_set(&everything, OPT_PROFILE_DIR, request->folder, NULL, NULL);
    options_set(&everything, OPT_INCLUDE_LONG, "true", NULL, NULL);
    profile_findings findings = {0};
    g_autoptr(GPtrArray) all = profile_select(&everything, (char *[]){NULL}, &findings, NULL);
    if (!all || all->len != 1 || findings.names_none)
        return NULL;

    const scenario *only = all->pdata[0];
    return scenario_source(only) == SOURCE_REPLAY ? g_strdup(only->id) : NULL;
}

/* Two models' profiles must not share a scenario's name, or one would pass for the other. */
static char *name_of_recipe(const char *recipe) {
    if (g_str_has_prefix(recipe, "ssd") || g_str_equal(recipe, "custom"))
        return g_strdup(CANONICAL_SCENARIO);
    if (g_str_equal(recipe, "none"))
        return g_strdup("boxdecode");
    return g_strdelimit(g_strconcat(recipe, "_boxdecode", NULL), "-", '_');
}

static gboolean check_name(const profile_request *request, const char *id, GError **error) {
    if (!scenario_id_is_valid(id))
        return FAIL(error, "'%s' cannot be a scenario's name", id);

    const profile_file last = request->recorded ? RECORDED : SCENARIO_FILE;
    for (profile_file file = BASELINE; file <= last && !request->force; file++) {
        g_autofree char *path = path_of(request->folder, id, file);
        if (is_taken(path))
            return FAIL(error, "%s exists; give --force to replace it, or another --scenario",
                        path);
    }
    return TRUE;
}

gboolean author_check_target(const profile_request *request, GError **error) {
    g_autofree char *id = known_name(request);
    return !id || check_name(request, id, error);
}

static void add_run(extremes *worst, const attempt_result *run) {
    const printout *printed = &run->printed;
    for (int id = 0; id < METRICS; id++) {
        const double so_far = worst->metrics[id], now = printed->metrics[id];
        worst->metrics[id] = id == METRIC_THROUGHPUT ? fmin(so_far, now) : fmax(so_far, now);
    }

    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const component_statistics *component = result_component(run, span_components[span].id);
        worst->p99_ms[span] = fmax(worst->p99_ms[span], component->ms[STAT_P99]);
        worst->samples = fmin(worst->samples, (double)component->samples);
    }
    worst->recipe = g_intern_string(printed->measured.recipe ? printed->measured.recipe : "");
}

static gboolean is_derived(const options *given, span_kind span) {
    return !given->given[limit_option(span)];
}

/* The component whose limit would come from waits for a CPU, or NULL. Waking a worker is a wait
 * too, but a short one, and it belongs to the work. */
static const component_statistics *disturbed_component(const options *given,
                                                       const attempt_result *run) {
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const component_statistics *component = result_component(run, span_components[span].id);
        const double own_ms = component->p99_without_waits_ms;
        if (is_derived(given, span) &&
            component->ms[STAT_P99] - own_ms > fmax(DISTURBING_SHARE * own_ms, DISTURBING_MS))
            return component;
    }
    return NULL;
}

static gboolean check_clock(const options *given, double margin_percent, const attempt_result *run,
                            GError **error) {
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const component_statistics *component = result_component(run, span_components[span].id);
        const double limit_ms = is_derived(given, span)
                                    ? component->ms[STAT_P99] * (1 + margin_percent / 100)
                                    : options_real(given, limit_option(span));
        if (!conditions_check_clock(run, component, STAT_P99, limit_ms, error))
            return FALSE;
    }
    return TRUE;
}

/* A disturbed run is repeated and not used, until there have been more of those than were asked. */
static gboolean measure(const profile_request *request, const options *given, int runs,
                        extremes *worst, GError **error) {
    *worst = (extremes){.metrics[METRIC_THROUGHPUT] = INFINITY, .samples = INFINITY, .recipe = ""};
    g_autoptr(scenario) trial = trial_new(given);
    for (int used = 0, disturbed = 0; used < runs;) {
        g_autoptr(attempt_result) run = trial_measure(trial, error);
        if (!run || !check_clock(given, request->margin_percent, run, error))
            return FALSE;

        const component_statistics *noisy = disturbed_component(given, run);
        if (!noisy) {
            add_run(worst, run);
            used++;
        } else if (++disturbed > MAX(runs, LEAST_REPEATS)) {
            return FAIL(error,
                        "%d of %d runs were disturbed: in the last, waits for a CPU raised the p99 "
                        "of %s from %.3g ms to %.3g ms. Stop other work on the machine, give "
                        "--priority, or set the limits with --backend-p99-ms and --stage-p99-ms",
                        disturbed, used + disturbed, noisy->id, noisy->p99_without_waits_ms,
                        noisy->ms[STAT_P99]);
        }
    }
    return TRUE;
}

static void set_expected(options *work, const char *path) {
    g_free(work->given[OPT_EXPECTED]);
    work->given[OPT_EXPECTED] = g_strdup(path);
}

/* The runs are held to a temporary copy of any recorded output, so a failure changes no profile. */
static gboolean measure_with_snapshot(const profile_request *request, const options *given,
                                      int runs, extremes *worst, GError **error) {
    if (!request->recorded)
        return measure(request, given, runs, worst, error);

    g_autofree char *folder = g_dir_make_tmp("boxgate-XXXXXX", error);
    if (!folder)
        return FALSE;
    g_autofree char *path = g_build_filename(folder, "recorded.json", NULL);
    g_auto(options) work = {0};
    options_inherit(&work, given);
    set_expected(&work, path);

    const gboolean measured = file_write(path, request->recorded, -1, error) &&
                              measure(request, &work, runs, worst, error);
    file_remove_tree(folder);
    return measured;
}

double to_three_digits(double value, double (*rounding)(double)) {
    double unit = value > 0 ? pow(10, floor(log10(value)) - 2) : 1;
    return rounding(value / unit) * unit;
}

/* The two p99 limits are the gate. These only catch the gross, so they are never tighter than the
 * shipped profiles' or than twice what was seen. */
static void loose_limits(const extremes *worst, double stage_p99_ms, double limits[METRICS]) {
    const double slowest_rate = fmin(worst->metrics[METRIC_THROUGHPUT], 1000 / stage_p99_ms);
    limits[METRIC_THROUGHPUT] = fmin(99, to_three_digits(slowest_rate / 2, floor));

    const double shipped[] = {[METRIC_P50] = 10.1,
                              [METRIC_P95] = 10.4,
                              [METRIC_STARTUP] = 1600,
                              [METRIC_RSS_KB] = 260000};
    for (int id = METRIC_P50; id <= METRIC_RSS_KB; id++) {
        double seen = fmax(worst->metrics[id], id <= METRIC_P95 ? stage_p99_ms : 0);
        limits[id] = fmax(shipped[id], to_three_digits(2 * seen, ceil));
    }
}

static scenario_limits *baseline_new(const char *id, const char *model, gint64 iterations,
                                     const double metrics[METRICS],
                                     const double p99_ms[SPAN_COMPONENTS]) {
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

static scenario_limits *baseline_from(const profile_request *request, const options *given,
                                      const extremes *worst) {
    double p99_ms[SPAN_COMPONENTS], limits[METRICS] = {0};
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const option_id chosen = limit_option(span);
        const double with_margin = worst->p99_ms[span] * (1 + request->margin_percent / 100);
        p99_ms[span] =
            given->given[chosen] ? options_real(given, chosen) : to_three_digits(with_margin, ceil);
    }
    loose_limits(worst, p99_ms[SPAN_STAGE], limits);

    /* How many frames an unpaced duration holds varies from run to run. */
    const gboolean count_varies = given->given[OPT_DURATION] && !given->given[OPT_RATE];
    const double frames = count_varies ? ceil(worst->samples / 2) : worst->samples;
    return baseline_new(request->scenario_id, worst->recipe, (gint64)frames, limits, p99_ms);
}

static char *relative_path(const char *path, const char *folder) {
    g_auto(GStrv) to = g_strsplit(path, "/", -1), from = g_strsplit(folder, "/", -1);
    guint shared = 0;
    while (to[shared] && from[shared] && g_str_equal(to[shared], from[shared]))
        shared++;

    GString *relative = g_string_new("");
    for (guint i = shared; from[i]; i++)
        g_string_append(relative, "../");
    g_autofree char *rest = g_strjoinv("/", to + shared);
    return g_string_free(g_string_append(relative, *rest ? rest : "."), FALSE);
}

static json_t *scenario_file_from(const options *given, const char *folder) {
    g_auto(options) work = {0};
    for (int id = 0; id < OPT_COUNT; id++) {
        if (!given->given[id] || id == OPT_ITERATIONS)
            continue;
        work.given[id] = option_specs[id].kind == OPTION_PATH
                             ? relative_path(given->given[id], folder)
                             : g_strdup(given->given[id]);
    }
    return options_to_json(&work, SCENARIO_GROUPS);
}

static json_t *identity_for(const char *folder) {
    const gboolean is_board = host_is_cortex_a65() && !host_is_virtual_a65();
    g_autofree char *name = g_filename_display_basename(folder);
    return profile_identity_to_json(
        &(profile_identity){name, (char *)(is_board ? "modalix-homogeneous" : "host")});
}

static gboolean write_recorded(const profile_request *request, written_profile *written,
                               GError **error) {
    written->recorded = path_of(written->folder, request->scenario_id, RECORDED);
    g_autofree char *folder = g_path_get_dirname(written->recorded);
    return file_make_folder(folder, error) &&
           file_write(written->recorded, request->recorded, -1, error);
}

/* The baseline comes last, so that a profile which was cut short has none. */
gboolean author_write_files(const char *folder, const json_t *scenario_file,
                            const scenario_limits *limits, GError **error) {
    g_autofree char *scenario_path = path_of(folder, limits->scenario_id, SCENARIO_FILE);
    g_autofree char *scenarios = g_path_get_dirname(scenario_path);
    if (!file_make_folder(scenarios, error))
        return FALSE;

    /* An existing profile.json is kept even by force, since other scenarios depend on it. */
    g_autofree char *identity_path = path_of(folder, limits->scenario_id, IDENTITY);
    g_autoptr(json_t) identity = identity_for(folder);
    if (!is_taken(identity_path) && !json_file_write(identity_path, identity, error))
        return FALSE;

    g_autofree char *baseline_path = path_of(folder, limits->scenario_id, BASELINE);
    g_autoptr(json_t) baseline = limits_to_json(limits);
    return json_file_write(scenario_path, scenario_file, error) &&
           json_file_write(baseline_path, baseline, error);
}

gboolean author_write(const profile_request *asked, const options *given, written_profile *written,
                      GError **error) {
    /* Even with both limits given, one run shows that the profile can run at all. */
    const gboolean has_limits = given->given[OPT_BACKEND_P99_MS] && given->given[OPT_STAGE_P99_MS];
    written->runs = has_limits ? 1 : asked->runs;
    extremes worst;
    if (!measure_with_snapshot(asked, given, written->runs, &worst, error))
        return FALSE;

    g_autofree char *known = known_name(asked), *by_recipe = name_of_recipe(worst.recipe);
    profile_request named = *asked, *request = &named;
    named.scenario_id = known ? known : by_recipe;
    if (!check_name(request, request->scenario_id, error))
        return FALSE;

    written->samples = (gint64)worst.samples;
    written->folder = g_canonicalize_filename(request->folder, NULL);
    written->limits = baseline_from(request, given, &worst);
    memcpy(written->worst_p99_ms, worst.p99_ms, sizeof worst.p99_ms);

    g_auto(options) work = {0};
    options_inherit(&work, given);

    storage_write_out(&work);

    /* Written out too, so that other frames cannot turn the scenario into another model's. */
    if (given->given[OPT_FIXTURE] && bg_recipe_named(worst.recipe))
        options_set(&work, OPT_RECIPE, worst.recipe, NULL, NULL);
    if (request->recorded) {
        if (!write_recorded(request, written, error))
            return FALSE;
        set_expected(&work, written->recorded);
    }

    g_autofree char *scenarios = g_build_filename(written->folder, "scenarios", NULL);
    g_autoptr(json_t) scenario_file = scenario_file_from(&work, scenarios);
    return author_write_files(written->folder, scenario_file, written->limits, error);
}
