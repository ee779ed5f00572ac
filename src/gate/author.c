#include "gate/author.h"

#include "base/error.h"
#include "base/files.h"
#include "gate/trial.h"
#include "host/machine.h"

#include <math.h>

enum { BASELINE, HOW, IDENTITY };

/* The worst of each figure over the runs. */
typedef struct {
    double metrics[METRICS], p99_ms[SPAN_COMPONENTS], samples;
    json_t *last;
} extremes;

GStrv author_files(const char *scenario_id) {
    g_autofree char *joined =
        g_strdup_printf("%s.json\nscenarios/%s.json\nprofile.json", scenario_id, scenario_id);
    return g_strsplit(joined, "\n", -1);
}

gboolean author_check_target(const profile_order *order, GError **error) {
    if (!scenario_id_is_valid(order->scenario_id))
        return FAIL(error, "'%s' cannot be a scenario's name", order->scenario_id);
    g_auto(GStrv) names = author_files(order->scenario_id);
    for (int file = BASELINE; file <= HOW && !order->force; file++) {
        g_autofree char *path = g_build_filename(order->folder, names[file], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            return FAIL(error, "%s exists; give --force to replace it", path);
    }
    return TRUE;
}

static gboolean measure(const options *given, int runs, extremes *worst, GError **error) {
    g_autoptr(scenario) trial = trial_new(given, NULL);
    worst->metrics[0] = worst->samples = INFINITY;
    for (int run = 0; run < runs; run++) {
        json_decref(worst->last);
        worst->last = trial_run(trial, error);
        if (!worst->last)
            return FALSE;
        for (int i = 0; i < METRICS; i++)
            worst->metrics[i] = (i == 0 ? fmin : fmax)(
                worst->metrics[i],
                json_number_at(json_at(worst->last, "metrics"), metric_rules[i].name));
        for (int span = 0; span < SPAN_COMPONENTS; span++) {
            const json_t *row =
                json_array_get(json_object_get(json_at(worst->last, "run_meta.component_latency"),
                                               span_components[span].id),
                               0);
            worst->p99_ms[span] = fmax(worst->p99_ms[span], json_number_at(row, "p99_ms"));
            worst->samples = fmin(worst->samples, json_number_at(row, "samples"));
        }
    }
    return TRUE;
}

static double to_three_digits(double value, double (*rounding)(double)) {
    double unit = value > 0 ? pow(10, floor(log10(value)) - 2) : 1;
    return rounding(value / unit) * unit;
}

/* The two p99 limits are the gate. The others only catch the gross, so they are kept loose. */
static json_t *baseline_from(const profile_order *order, const options *given,
                             const extremes *worst) {
    double p99_ms[SPAN_COMPONENTS], limits[METRICS] = {0};
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        p99_ms[span] =
            given->given[OPT_BACKEND_P99_MS + span]
                ? options_real(given, OPT_BACKEND_P99_MS + span)
                : to_three_digits(worst->p99_ms[span] * (1 + order->margin_percent / 100), ceil);
    const double shipped[] = {99, 10.1, 10.4, 1600, 260000};
    limits[0] = fmin(
        shipped[0], to_three_digits(fmin(worst->metrics[0], 1000 / p99_ms[SPAN_STAGE]) / 2, floor));
    for (size_t i = 1; i < G_N_ELEMENTS(shipped); i++)
        limits[i] = fmax(
            shipped[i],
            to_three_digits(2 * fmax(worst->metrics[i], i <= 2 ? p99_ms[SPAN_STAGE] : 0), ceil));
    /* How many frames an unpaced duration holds varies from run to run. */
    gint64 frames =
        (gint64)(given->given[OPT_DURATION] && !given->given[OPT_RATE] ? ceil(worst->samples / 2)
                                                                       : worst->samples);
    return baseline_new(order->scenario_id, json_text_at(worst->last, "run_meta.measured.recipe"),
                        frames, limits, p99_ms);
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

static json_t *how_from(const options *given, const char *folder) {
    json_t *how = options_to_json(given, OPTIONS_DECODE | OPTIONS_WORK);
    json_object_del(how, options_key(OPT_ITERATIONS));
    for (int id = 0; id < OPT_COUNT; id++) {
        g_autofree char *relative =
            option_specs[id].kind == OPTION_PATH && json_at(how, options_key(id))
                ? relative_path(given->given[id], folder)
                : NULL;
        if (relative)
            json_object_set_new(how, options_key(id), json_text(relative));
    }
    return how;
}

static json_t *identity_for(const char *folder) {
    g_autofree char *name = g_filename_display_basename(folder);
    return json_pack("{s:s, s:s, s:s, s:s, s:s, s:s}", "modalix_profile_id", name, "board_class",
                     host_is_cortex_a65() ? "modalix-homogeneous" : "host", "sdk_version",
                     "boxgate " BOXGATE_VERSION, "compiler", "any", "gstreamer_version", "none",
                     "runtime_plugin_bundle_hash", "none");
}

json_t *author_write(const profile_order *order, const options *given, GError **error) {
    /* Even with both limits given, one run shows that the profile can run at all. */
    int runs = given->given[OPT_BACKEND_P99_MS] && given->given[OPT_STAGE_P99_MS] ? 1 : order->runs;
    extremes worst = {0};
    if (!author_check_target(order, error) || !measure(given, runs, &worst, error))
        return NULL;
    g_autofree char *folder = g_canonicalize_filename(order->folder, NULL),
                    *scenarios = g_build_filename(folder, "scenarios", NULL);
    g_autoptr(json_t) documents = json_pack("[o, o, o]", baseline_from(order, given, &worst),
                                            how_from(given, scenarios), identity_for(folder));
    json_decref(worst.last);
    g_auto(GStrv) names = author_files(order->scenario_id);
    for (int file = IDENTITY; file >= BASELINE; file--) {
        g_autofree char *path = g_build_filename(folder, names[file], NULL);
        gboolean kept = file == IDENTITY && !order->force && g_file_test(path, G_FILE_TEST_EXISTS);
        if (!kept && (!file_make_folder(scenarios, error) ||
                      !json_file_write(path, json_array_get(documents, file), error)))
            return NULL;
    }
    return json_pack("{s:o, s:i, s:f, s:{s:f, s:f}, s:O}", "profile_dir", json_text(folder), "runs",
                     runs, "margin_percent", order->margin_percent, "worst_p99_ms",
                     span_components[SPAN_BACKEND].id, worst.p99_ms[SPAN_BACKEND],
                     span_components[SPAN_STAGE].id, worst.p99_ms[SPAN_STAGE], "baseline",
                     json_array_get(documents, BASELINE));
}
