#include "cli/show.h"
#include "trace/trace.h"

static int trace(const command_request *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) summary = trace_read(request->operands[0], &error);
    if (!summary)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    if (options_flag(&request->given, OPT_JSON))
        json_print(summary);
    else
        show_trace(summary);
    return json_is_true(json_at(summary, "complete")) ? EXIT_PASSED : EXIT_FAILED;
}

const cli_command cmd_trace = {
    .name = "trace",
    .job = JOB_EXPLAIN,
    .summary = "Show the spans, slowest frames and lost events of an LTTng trace",
    .details = "CTF_DIR is the folder of a trace, such as one that `run --trace` kept.",
    .example = "boxgate trace boxgate-results/scenario-logs/ssd_mobilenet_boxdecode-1a2b3c4d",
    .groups = OPTIONS_JSON,
    .operands = {"CTF_DIR", 1, 1, .are_paths = TRUE},
    .main = trace,
};
