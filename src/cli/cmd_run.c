#include "cli/plans.h"
#include "cli/show.h"

static int run(char **argv) {
    g_auto(gate_request) request = {0};
    if (!plan_run(&request, argv))
        return EXIT_USAGE;
    g_autoptr(json_t) results = json_array(), document = json_pack("{s:O}", "results", results);
    int code = show_run(request.plan, &request.given, request.json, results);
    if (request.json)
        json_print(document);
    else if (request.plan->scenarios->len == 0)
        cli_print(CLI_PLAIN, "The profile is valid. Nothing was measured.\n");
    return code;
}

const cli_command cmd_run = {"run", "[SCENARIO...]", "Run the gate, and keep the evidence",
                             "boxgate run --profile host --results-dir results", run};
