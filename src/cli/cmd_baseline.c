#include "check/snapshot.h"
#include "cli/baseline_recording.h"
#include "gate/author.h"
#include "gate/recipe.h"
#include "gate/scenario.h"

static json_t *snapshot_to_json(const snapshot *made, const char *path) {
    if (!made->text)
        return json_null();

    const agreement *rough = &made->agreement;
    json_t *share = made->has_recipe ? json_real((double)rough->agreeing / rough->boxes) : NULL;
    return json_pack("{s:o, s:i, s:i, s:o?, s:s?}", "file", json_text(path), "frames", made->frames,
                     "boxes", made->boxes, "agreement", share, "pattern", rough->pattern);
}

static void show_snapshot(const snapshot *made, const char *path) {
    if (!made->text)
        return;

    g_autofree char *file = cli_path(path);
    cli_print(CLI_PLAIN,
              "\nRecorded the provider's %u box%s in %u frame%s as its reference:\n  %s\n",
              made->boxes, made->boxes == 1 ? "" : "es", made->frames, made->frames == 1 ? "" : "s",
              file);
    if (made->has_recipe) {
        g_autofree char *share = agreement_describe(&made->agreement);
        cli_print(agreement_is_plausible(&made->agreement) ? CLI_PLAIN : CLI_WARN, "  %s\n", share);
    }
}

static void print_json(const profile_request *request, const written_profile *written,
                       const snapshot *made) {
    json_t *worst = json_object();
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        json_object_set_new(worst, span_components[span].id,
                            json_real(written->worst_p99_ms[span]));

    g_autoptr(json_t) document = json_pack(
        "{s:o, s:i, s:f, s:o, s:o, s:o}", "profile_dir", json_text(written->folder), "runs",
        written->runs, "margin_percent", request->margin_percent, "worst_p99_ms", worst, "baseline",
        limits_to_json(written->limits), "recorded", snapshot_to_json(made, written->recorded));
    json_print(document);
}

static void show(const profile_request *request, const written_profile *written,
                 const snapshot *made, const options *given) {
    static const char *const titles[] = {"span (ms)", ">worst p99", ">p99 limit", "from", NULL};
    g_autofree char *folder = cli_path(written->folder);
    cli_print(CLI_BOLD, "Wrote the profile %s, with the scenario %s\n", folder,
              written->limits->scenario_id);

    text_table *table = table_new(titles);
    for (int span = 0; span < SPAN_COMPONENTS; span++) {
        const char *id = span_components[span].id;
        table_add(table, "%s", id);
        table_add(table, "%.4f", written->worst_p99_ms[span]);
        table_add(table, "%g", limits_of_component(written->limits, id)->p99_max_ms);
        if (given->given[limit_option(span)])
            table_add(table, "the command line");
        else
            table_add(table, "worst of %d runs, plus %g%%", written->runs, request->margin_percent);
    }
    cli_print_table(table);
    show_snapshot(made, written->recorded);
    baseline_show_next_step("run", NULL, folder);
}

/* On stderr, so that --json has them too. */
static void warn_of_limits(const written_profile *written) {
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        baseline_warn_if_over(limits_of_component(written->limits, span_components[span].id),
                              written->worst_p99_ms[span]);
    if (written->samples < SAMPLES_FOR_A_P99)
        cli_fail(0,
                 "a run has %" G_GINT64_FORMAT " sample%s, and a p99 needs %d; give more "
                 "--iterations, or a pass will show little",
                 written->samples, written->samples == 1 ? "" : "s", SAMPLES_FOR_A_P99);
}

static gboolean write_profile(profile_request *request, const options *given, snapshot *made,
                              written_profile *written, GError **error) {
    g_auto(options) work = {0};
    options_inherit(&work, given);
    recipe_name_if_needed(&work);
    if (!author_check_target(request, error) || !snapshot_make(&work, made, error))
        return FALSE;

    request->recorded = made->text;
    return author_write(request, &work, written, error);
}

static int baseline(const command_request *command) {
    const options *given = &command->given;
    if (given->given[OPT_RECORDING])
        return baseline_of_recording(command);

    profile_request request = {.folder = command->operands[0],
                               .scenario_id = given->given[OPT_SCENARIO],
                               .runs = (int)options_integer(given, OPT_RUNS),
                               .margin_percent = options_real(given, OPT_MARGIN),
                               .force = options_flag(given, OPT_FORCE)};
    g_autoptr(GError) error = NULL;
    g_auto(written_profile) written = {0};
    g_auto(snapshot) made = {0};
    if (!write_profile(&request, given, &made, &written, &error))
        return cli_fail(EXIT_USAGE, "no profile was written: %s", error->message);

    if (options_flag(given, OPT_JSON))
        print_json(&request, &written, &made);
    else
        show(&request, &written, &made, given);
    fflush(stdout);
    warn_of_limits(&written);
    return EXIT_PASSED;
}

const cli_command cmd_baseline = {
    .name = "baseline",
    .job = JOB_GATE,
    .summary = "Measure limits for your own frames, decoder or spans",
    .details = "Writes a profile into DIR, for `run` or `judge` to take with --profile-dir. A "
               "limit that you do not give is measured. A provider's detections are saved, and "
               "later runs must match them. A new scenario is named after its recipe, unless you "
               "give --scenario.",
    .example = "boxgate baseline perf/profile --fixture perf/frames --provider build/decoder.so",
    .groups = SCENARIO_GROUPS | OPTIONS_LIMITS | OF_BASELINE | OPTIONS_JSON,
    .operands = {"DIR", 1, 1, .are_paths = TRUE, .use = PATH_EDITED},
    .on_board = NEEDS_REPLAY,
    .check = baseline_check_source,
    .main = baseline,
};
