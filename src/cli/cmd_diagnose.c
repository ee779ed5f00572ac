#include "cli/plans.h"
#include "cli/show.h"
#include "report/diagnosis.h"

static void show_facts(const diagnosis *found, const attempt_result *result) {
    text_table *facts = facts_table(result);
    const runtime_counters *counts = &result->output.measured.counters;
    if (counts->json) {
        table_add(facts, "counts");
        table_add(facts,
                  "%" G_GINT64_FORMAT " allocations, %" G_GINT64_FORMAT
                  " imports, %" G_GINT64_FORMAT " copied bytes, %" G_GINT64_FORMAT
                  " queue operations, %" G_GINT64_FORMAT " wake-ups",
                  counts->allocations, counts->imports, counts->copied_bytes,
                  counts->queue_operations, counts->wake_ups);
    }

    for (char **part = found->changed; part && *part; part++) {
        table_add(facts, "changed");
        table_add(facts, "the %s is not the failed attempt's", *part);
    }

    table_add(facts, "evidence");
    table_add_taken(facts, cli_path(result->request->folder));
    cli_print_table(facts);
}

static void show_paragraph(const char *lead, const char *text) {
    g_autofree char *paragraph = g_strconcat(lead, text, NULL);
    cli_print_wrapped(0, 2, paragraph);
}

static void show(const diagnosis *found, const attempt_result *result) {
    show_verdict(result->status, result, NULL);
    cli_print_table(phases_table(found));
    cli_print_table(parts_table(found));
    cli_print_table(stacks_table(found));
    cli_print_table(inputs_table(found));
    if (found->trace)
        show_trace(found->trace);
    show_facts(found, result);

    cli_print(CLI_BOLD, "\nFinding: %s\n", found->finding);
    cli_print_sentences(CLI_PLAIN, "  ", found->explanation);
    show_paragraph("Next: ", found->next.advice);
    /* On a line of its own, however long, so that it can be copied. */
    if (found->next.command)
        cli_print(CLI_BOLD, "  %s\n", found->next.command);
    if (found->remark)
        show_paragraph("Also: ", found->remark);
}

static void print_json(const diagnosis *found, const attempt_result *result) {
    g_autoptr(json_t) document = diagnosis_to_json(found);
    json_object_set_new(document, "result", result_to_json(result));
    json_print(document);
}

static int diagnose(char **argv) {
    g_auto(gate_request) request = {0};
    if (!plan_diagnose(&request, argv))
        return EXIT_USAGE;

    g_autoptr(GPtrArray) results = result_array_new();
    int code = show_run(request.plan, &request.given, TRUE, results);
    if (results->len == 0)
        return code;

    const attempt_result *result = results->pdata[0];
    const char *folder = result->request->folder;
    g_autoptr(GError) error = NULL;
    g_autoptr(diagnosis) found = diagnosis_exists(folder) ? diagnosis_of(folder, result, &error)
                                                          : diagnosis_without_phases(result);
    if (error)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    if (request.repeated)
        diagnosis_compare(found, request.repeated, result);

    if (request.json)
        print_json(found, result);
    else
        show(found, result);
    return code;
}

const cli_command cmd_diagnose = {"diagnose", "[SCENARIO]",
                                  "Rerun on the instrumented build, and say where the time went",
                                  "boxgate diagnose --from boxgate-results", diagnose};
