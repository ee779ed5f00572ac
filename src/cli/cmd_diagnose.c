#include "base/error.h"
#include "cli/show.h"
#include "gate/repeat.h"
#include "report/diagnosis.h"

static void show_facts(const diagnosis *found, const attempt_result *result) {
    text_table *facts = facts_table(result);
    const runtime_counters *counts = &result->printed.measured.counters;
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

static gate_plan *plan_diagnosis(const command_request *request, GError **error) {
    const options *given = &request->given;
    if (given->given[OPT_FROM])
        return repeat_plan(given->given[OPT_FROM], request->operands[0], given, error);

    g_autoptr(gate_plan) plan = gate_plan_new(given, request->operands, TRUE, error);
    if (plan && plan->scenarios->len != 1)
        return FAIL_NULL(error, "diagnose takes one scenario, and this selects %u; name one",
                         plan->scenarios->len);
    return g_steal_pointer(&plan);
}

static int diagnose(const command_request *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(gate_plan) plan = plan_diagnosis(request, &error);
    if (!plan)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(GPtrArray) results = result_array_new();
    int code = show_run(plan, &request->given, TRUE, results);
    if (results->len == 0)
        return code;

    const attempt_result *result = results->pdata[0];
    const char *folder = result->request->folder;
    g_autoptr(diagnosis) found = diagnosis_exists(folder, result)
                                     ? diagnosis_of(folder, result, &error)
                                     : diagnosis_without_phases(result);
    if (error)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    if (plan->repeated)
        diagnosis_compare(found, plan->repeated, result);

    if (options_flag(&request->given, OPT_JSON))
        print_json(found, result);
    else
        show(found, result);
    return code;
}

const cli_command cmd_diagnose = {
    .name = "diagnose",
    .job = JOB_EXPLAIN,
    .summary = "Run a scenario again, and say where its time goes",
    .details = "Times each step of the decoder and samples its functions. The attempt is always "
               "diagnostic, so it clears no failure.",
    .example = "boxgate diagnose --from boxgate-results",
    .groups = SCENARIO_GROUPS | OPTIONS_GATE | OF_DIAGNOSE | OPTIONS_JSON,
    .operands = {"[SCENARIO]", 0, 1},
    .on_board = NEEDS_RESULTS | NEEDS_REPLAY | NEEDS_INSTRUMENTS | NEEDS_TRACING,
    .plan = plan_diagnosis,
    .main = diagnose,
};
