#include "cli/baseline_recording.h"

#include "base/error.h"
#include "base/shell.h"
#include "gate/author.h"
#include "gate/origin.h"
#include "gate/recording/baseline.h"
#include "gate/recording/limits.h"
#include "gate/scenario.h"
#include "verdict/first_step.h"

gboolean baseline_check_source(const command_request *command, GError **error) {
    const options *given = &command->given;
    for (int id = 0; id < OPT_COUNT; id++) {
        const option_spec *spec = &option_specs[id];
        if (!given->given[id])
            continue;

        const gboolean is_of_replay =
            (spec->group & SCENARIO_GROUPS && !spec->variable) || id == OPT_RUNS;
        if (given->given[OPT_RECORDING] && is_of_replay)
            return FAIL(error, "--%s is for a replay, and --recording runs nothing", spec->flag);
        if (!given->given[OPT_RECORDING] && (spec->group & OPTIONS_RECORDING || id == OPT_LIMIT))
            return FAIL(error, "--%s needs --recording", spec->flag);
    }
    return TRUE;
}

static void print_json(const char *folder, const recorded_baseline *made, double margin_percent) {
    json_t *worst = json_object();
    for (guint i = 0; i < made->p99_ms->len; i++)
        json_object_set_new(worst, made->limits->components.items[i].id,
                            json_real(g_array_index(made->p99_ms, double, i)));

    g_autoptr(json_t) document =
        json_pack("{s:o, s:f, s:o, s:o, s:o}", "profile_dir", json_text(folder), "margin_percent",
                  margin_percent, "worst_p99_ms", worst, "baseline", limits_to_json(made->limits),
                  "left_out", sentences_to_json(made->left_out));
    json_print(document);
}

void baseline_show_next_step(const char *name, const char *operand, const char *folder) {
    g_auto(launch_context) context = {0};
    origin_find(&context, NULL);
    g_autoptr(GString) command = command_from_origin(&context.origin, name);
    if (operand)
        shell_append(command, operand);
    cli_print(CLI_PLAIN, "\nCommit it, and gate with: %s --profile-dir %s\n", command->str, folder);
}

static void show(const char *folder, const recorded_baseline *made, double margin_percent) {
    static const char *const titles[] = {"span (ms)",      ">p99", ">p99 limit",
                                         ">least samples", "from", NULL};
    g_autofree char *shown = cli_path(folder);
    cli_print(CLI_BOLD, "Wrote the profile %s, with the scenario %s\n", shown,
              made->limits->scenario_id);

    text_table *table = table_new(titles);
    for (guint i = 0; i < made->p99_ms->len; i++) {
        const component_limits *limits = &made->limits->components.items[i];
        table_add(table, "%s", component_title(limits->id));
        table_add(table, "%.4f", g_array_index(made->p99_ms, double, i));
        table_add(table, "%g", limits->p99_max_ms);
        table_add(table, "%" G_GINT64_FORMAT, limits->min_samples);
        if (span_limits_of(made->given, limits->id))
            table_add(table, "the command line");
        else
            table_add(table, "the recording, plus %g%%", margin_percent);
    }
    cli_print_table(table);

    if (made->left_out->len > 0)
        putchar('\n');
    for (guint i = 0; i < made->left_out->len; i++)
        cli_print(CLI_WARN, "  No limit: %s\n", (char *)made->left_out->pdata[i]);
    baseline_show_next_step("judge", "INPUT", shown);
}

int baseline_of_recording(const command_request *command) {
    const options *given = &command->given;
    const char *name = given->given[OPT_SCENARIO];
    g_autofree char *folder = g_canonicalize_filename(command->operands[0], NULL);
    const profile_request request = {.folder = folder,
                                     .scenario_id = name ? name : PIPELINE_SCENARIO,
                                     .force = options_flag(given, OPT_FORCE)};

    g_autoptr(json_t) scenario_file = json_pack("{s:b}", "recording", TRUE);
    json_object_update_new(scenario_file, options_to_json(given, OPTIONS_RECORDING));
    g_autoptr(GError) error = NULL;
    g_auto(recorded_baseline) made = {0};
    if (!author_check_target(&request, &error) ||
        !recorded_baseline_make(&made, request.scenario_id, given, &error) ||
        !author_write_files(folder, scenario_file, made.limits, &error))
        return cli_fail(EXIT_USAGE, "no profile was written: %s", error->message);

    (options_flag(given, OPT_JSON) ? print_json : show)(folder, &made,
                                                        options_real(given, OPT_MARGIN));
    fflush(stdout);
    for (guint i = 0; i < made.p99_ms->len; i++)
        baseline_warn_if_over(&made.limits->components.items[i],
                              g_array_index(made.p99_ms, double, i));
    return EXIT_PASSED;
}

void baseline_warn_if_over(const component_limits *limits, double p99_ms) {
    if (p99_ms > limits->p99_max_ms)
        cli_fail(
            0,
            "%s has a p99 of %.4g ms, which is already over its limit of %g ms; the gate will fail",
            limits->id, p99_ms, limits->p99_max_ms);
}
