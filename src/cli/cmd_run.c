#include "cli/retries.h"
#include "cli/show.h"

static json_t *results_to_json(const GPtrArray *results) {
    json_t *list = json_array();
    for (guint i = 0; i < results->len; i++)
        json_array_append_new(list, result_to_json(results->pdata[i]));
    return list;
}

static void print_json(const GPtrArray *results, const GPtrArray *retried, char *const *not_run) {
    g_autoptr(json_t) document =
        json_pack("{s:o, s:o*, s:o*}", "results", results_to_json(results), "retried",
                  retried->len > 0 ? results_to_json(retried) : NULL, "not_run",
                  not_run ? json_from_strv(not_run) : NULL);
    json_print(document);
}

static gate_plan *plan_run(const command_request *request, GError **error) {
    return gate_plan_new(&request->given, request->operands, FALSE, error);
}

static int run(const command_request *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(gate_plan) plan = plan_run(request, &error);
    if (!plan)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    const gboolean json = options_flag(&request->given, OPT_JSON);
    g_autoptr(GPtrArray) results = result_array_new();
    g_autoptr(GPtrArray) retried = result_array_new();
    int code = run_with_retries(plan, &request->given, json, results, retried);
    if (json) {
        print_json(results, retried, plan->not_run);
    } else {
        if (plan->scenarios->len == 0)
            cli_print(CLI_PLAIN, "The profile is valid. Nothing was measured.\n");
        show_not_run(plan->not_run);
    }

    /* On a board the folder holds this run alone, and `devkit` speaks for the real one. */
    const attempt_result *first = results->len > 0 ? results->pdata[0] : NULL;
    if (first && !first->request->origin.board) {
        show_what_stands(plan->results_dir, results);
        show_in_job_summary(results);
    }
    return code;
}

const cli_command cmd_run = {
    .name = "run",
    .job = JOB_GATE,
    .summary = "Time a decoder on saved frames, and hold it to its limits",
    .details = "Runs the scenarios of a profile, or only those that you name, and keeps the "
               "evidence in a results folder. An option that changes what is measured or checked "
               "makes the run diagnostic: it gets a verdict, but it proves no pass and clears no "
               "failure.",
    .example = "boxgate run --profile host --results-dir results",
    .groups = SCENARIO_GROUPS | OPTIONS_GATE | OF_RUN | OPTIONS_JSON,
    .operands = {"[SCENARIO...]", 0, G_MAXUINT},
    .on_board = NEEDS_RESULTS | NEEDS_REPLAY,
    .plan = plan_run,
    .main = run,
};
