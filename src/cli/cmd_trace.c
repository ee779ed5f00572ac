#include "cli/show.h"
#include "trace/trace.h"

extern const cli_command cmd_trace;

static int trace(char **argv) {
    gboolean json = FALSE;
    const GOptionEntry flags[] = {CLI_JSON_FLAG(&json), G_OPTION_ENTRY_NULL};
    g_auto(GStrv) operands = cli_parse(&cmd_trace, argv, flags, 0, NULL, 1, 1);
    if (!operands)
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) summary = trace_read(operands[0], &error);
    if (!summary)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    if (json)
        json_print(summary);
    else
        show_trace(summary);
    return json_is_true(json_at(summary, "complete")) ? EXIT_PASSED : EXIT_FAILED;
}

const cli_command cmd_trace = {
    "trace", "CTF_DIR", "Show the spans, outliers and loss in a retained LTTng trace",
    "boxgate trace boxgate-results/scenario-logs/ssd_mobilenet_boxdecode-1a2b3c4d", trace};
