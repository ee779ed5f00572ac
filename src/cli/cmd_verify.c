#include "cli/show.h"
#include "report/report.h"

extern const cli_command cmd_verify;

static json_t *to_json(const archive *results) {
    json_t *scenarios = json_array(), *problems = json_array();
    for (guint i = 0; i < results->problems->len; i++)
        json_array_append_new(problems, json_text(results->problems->pdata[i]));
    for (guint s = 0; s < results->standings->len; s++) {
        const standing *next = results->standings->pdata[s];
        json_t *attempts = json_array();
        for (guint i = 0; i < next->attempts->len; i++) {
            const attempt *one = next->attempts->pdata[i];
            json_array_append_new(attempts, json_pack("{s:O?, s:s, s:O?, s:b, s:b, s:b}", "attempt",
                                                      json_at(one->entry, "attempt"), "status",
                                                      status_name(one->status), "reason_code",
                                                      json_at(one->result, "reason_code"),
                                                      "canonical", one->canonical, "finished",
                                                      one->finished, "damaged", one->damaged));
        }
        json_array_append_new(scenarios,
                              json_pack("{s:s, s:s, s:b, s:o, s:O, s:o}", "scenario_id", next->id,
                                        "status", status_name(next->status), "flaky", next->flaky,
                                        "note", json_text(next->note), "result",
                                        next->deciding->result, "attempts", attempts));
    }
    return json_pack("{s:s, s:o, s:o}", "status", status_name(results->status), "problems",
                     problems, "scenarios", scenarios);
}

static void show(const archive *results) {
    for (guint s = 0; s < results->standings->len; s++) {
        const standing *next = results->standings->pdata[s];
        show_verdict(next->status, next->deciding->result);
        if (next->status == STATUS_FAIL)
            cli_print_table(slowest_table(next->deciding->result));
        cli_print_table(report_attempts(next));
        cli_print(CLI_WARN, next->note ? "\n  %s\n\n" : "\n", next->note);
    }
    for (guint i = 0; i < results->problems->len; i++)
        cli_print(CLI_BAD, "FAIL  %s\n", (const char *)results->problems->pdata[i]);
    if (results->problems->len == 0)
        cli_print(CLI_PLAIN, "The evidence of %u attempt%s is intact.\n", results->attempts->len,
                  results->attempts->len == 1 ? "" : "s");
}

static int verify(char **argv) {
    gboolean json = FALSE, allow_skip = FALSE;
    const GOptionEntry flags[] = {{"allow-skip", 0, 0, G_OPTION_ARG_NONE, &allow_skip,
                                   option_specs[OPT_ALLOW_SKIP].help, NULL},
                                  CLI_JSON_FLAG(&json),
                                  G_OPTION_ENTRY_NULL};
    g_auto(GStrv) operands = cli_parse(&cmd_verify, argv, flags, 0, NULL, 1, 1);
    if (!operands)
        return EXIT_USAGE;
    g_autoptr(GError) error = NULL;
    g_autoptr(archive) results = archive_open(operands[0], &error);
    if (!results)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (results->foreign && results->problems->len == 0)
        return cli_fail(EXIT_USAGE,
                        "%s: these results have no boxgate evidence to verify; `boxgate report` "
                        "can still show them",
                        operands[0]);
    g_autoptr(json_t) document = json ? to_json(results) : NULL;
    if (json)
        json_print(document);
    else
        show(results);
    return cli_exit_status(results->status, allow_skip);
}

const cli_command cmd_verify = {"verify", "RESULTS",
                                "Check digests, and recompute every verdict from the evidence",
                                "boxgate verify boxgate-results", verify};
