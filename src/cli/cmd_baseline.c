#include "check/recording.h"
#include "cli/cli.h"
#include "gate/author.h"
#include "gate/scenario.h"

extern const cli_command cmd_baseline;

static json_t *recording_to_json(const recording *made, const char *path) {
    if (!made->text)
        return json_null();

    const agreement *rough = &made->agreement;
    json_t *share = made->has_recipe ? json_real((double)rough->agreeing / rough->boxes) : NULL;
    return json_pack("{s:o, s:i, s:i, s:o?, s:s?}", "file", json_text(path), "frames", made->frames,
                     "boxes", made->boxes, "agreement", share, "pattern", rough->pattern);
}

static void show_recording(const recording *made, const char *path) {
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
                       const recording *made) {
    json_t *worst = json_object();
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        json_object_set_new(worst, span_components[span].id,
                            json_real(written->worst_p99_ms[span]));

    g_autoptr(json_t) document = json_pack(
        "{s:o, s:i, s:f, s:o, s:o, s:o}", "profile_dir", json_text(written->folder), "runs",
        written->runs, "margin_percent", request->margin_percent, "worst_p99_ms", worst, "baseline",
        limits_to_json(written->limits), "recorded", recording_to_json(made, written->recorded));
    json_print(document);
}

static void show(const profile_request *request, const written_profile *written,
                 const recording *made, const options *given) {
    static const char *const titles[] = {"span (ms)", ">worst p99", ">p99 limit", "from", NULL};
    g_autofree char *folder = cli_path(written->folder);
    cli_print(CLI_BOLD, "Wrote the profile %s\n", folder);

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
    show_recording(made, written->recorded);
    cli_print(CLI_PLAIN, "\nCommit it, and gate with: boxgate run --profile-dir %s\n", folder);
}

static gboolean write_profile(profile_request *request, const options *given, recording *made,
                              written_profile *written, GError **error) {
    if (!author_check_target(request, error) || !recording_make(given, made, error))
        return FALSE;

    request->recorded = made->text;
    return author_write(request, given, written, error);
}

static int baseline(char **argv) {
    g_auto(options) given = {0};
    gboolean json = FALSE;
    g_autofree char *name = NULL;
    profile_request request = {.runs = 10, .margin_percent = 100};
    const GOptionEntry flags[] = {
        {"scenario", 0, 0, G_OPTION_ARG_FILENAME, &name,
         "The scenario's name (default: " CANONICAL_SCENARIO ")", "ID"},
        {"runs", 0, 0, G_OPTION_ARG_INT, &request.runs,
         "Runs from which a limit that is not given is measured (default: 10)", "N"},
        {"margin", 0, 0, G_OPTION_ARG_DOUBLE, &request.margin_percent,
         "Added to the worst run's p99 (default: 100)", "PERCENT"},
        {"force", 0, 0, G_OPTION_ARG_NONE, &request.force, "Replace the scenario's existing files",
         NULL},
        CLI_JSON_FLAG(&json),
        G_OPTION_ENTRY_NULL};
    g_auto(GStrv) operands = cli_parse(
        &cmd_baseline, argv, flags, OPTIONS_DECODE | OPTIONS_WORK | OPTIONS_LIMITS, &given, 1, 1);
    if (!operands)
        return EXIT_USAGE;
    if (request.runs < 1 || request.runs > 10000 ||
        !(request.margin_percent >= 0 && request.margin_percent <= 1e6))
        return cli_fail(EXIT_USAGE, "--runs is from 1 to 10000, and --margin from 0 to 1000000");

    request.folder = operands[0];
    request.scenario_id = name ? name : CANONICAL_SCENARIO;
    g_autoptr(GError) error = NULL;
    g_auto(written_profile) written = {0};
    g_auto(recording) made = {0};
    if (!write_profile(&request, &given, &made, &written, &error))
        return cli_fail(EXIT_USAGE, "no profile was written: %s", error->message);

    if (json)
        print_json(&request, &written, &made);
    else
        show(&request, &written, &made, &given);
    return EXIT_PASSED;
}

const cli_command cmd_baseline = {
    "baseline", "DIR", "Make a profile for your own frames or decoder",
    "boxgate baseline perf/profile --fixture perf/frames --provider build/decoder.so", baseline};
