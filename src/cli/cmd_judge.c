#include "cli/show.h"
#include "gate/recording/judge.h"

static gate_plan *plan_judgement(const command_request *request, GError **error) {
    const options *given = &request->given;
    scenario *only = judge_scenario(request->operands[0], given->given[OPT_SCENARIO], given, error);
    return only ? gate_plan_of_one(only, given, FALSE, error) : NULL;
}

static int judge(const command_request *request) {
    const gboolean json = options_flag(&request->given, OPT_JSON);
    g_autoptr(GError) error = NULL;
    g_autoptr(gate_plan) plan = plan_judgement(request, &error);
    if (!plan)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(GPtrArray) results = result_array_new();
    const int code = show_run(plan, &request->given, TRUE, results);
    if (results->len == 0)
        return code;

    const attempt_result *result = results->pdata[0];
    if (json) {
        g_autoptr(json_t) document = json_pack("{s:[o]}", "results", result_to_json(result));
        json_print(document);
    }
    if (result_judged_nothing(result))
        return cli_fail(EXIT_USAGE, "%s (recorded as a failure)", result->detail);

    if (!json)
        show_result(plan, result);
    if (!result->request->origin.board)
        show_what_stands(plan->results_dir, results);
    return code;
}

const cli_command cmd_judge = {
    .name = "judge",
    .job = JOB_GATE,
    .summary = "Hold the times that your application recorded to limits",
    .details = "INPUT is a table of spans such as a CSV, Chrome trace JSON, or an LTTng trace. "
               "Give each span's limit with --limit, or take the limits from a profile. The "
               "verdict and its evidence go into a results folder, as those of `run` do.",
    .example = "boxgate judge spans.csv --limit inference=16ms --limit end_to_end=33ms",
    .groups = OF_JUDGE | OPTIONS_LIMITS | OPTIONS_JSON,
    .operands = {"INPUT", 1, 1, .are_paths = TRUE},
    .on_board = NEEDS_RESULTS | NEEDS_TRACING,
    .plan = plan_judgement,
    .main = judge,
};
