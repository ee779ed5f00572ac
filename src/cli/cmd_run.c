#include "cli/plans.h"
#include "cli/show.h"

static void print_json(const GPtrArray *results, char *const *not_run) {
    json_t *list = json_array();
    for (guint i = 0; i < results->len; i++)
        json_array_append_new(list, result_to_json(results->pdata[i]));

    g_autoptr(json_t) document = json_pack("{s:o, s:o*}", "results", list, "not_run",
                                           not_run ? json_from_strv(not_run) : NULL);
    json_print(document);
}

static int run(char **argv) {
    g_auto(gate_request) request = {0};
    if (!plan_run(&request, argv))
        return EXIT_USAGE;

    const gate_plan *plan = request.plan;
    g_autoptr(GPtrArray) results = result_array_new();
    int code = show_run(plan, &request.given, request.json, results);
    if (request.json) {
        print_json(results, plan->not_run);
    } else {
        if (plan->scenarios->len == 0)
            cli_print(CLI_PLAIN, "The profile is valid. Nothing was measured.\n");
        show_not_run(plan->not_run);
    }

    /* On a board the folder holds this run alone, and `devkit` speaks for the real one. */
    const attempt_result *first = results->len > 0 ? results->pdata[0] : NULL;
    if (first && !first->request->origin.board)
        show_what_stands(plan->results_dir, results);
    return code;
}

const cli_command cmd_run = {"run", "[SCENARIO...]", "Run the gate, and keep the evidence",
                             "boxgate run --profile host --results-dir results", run};
