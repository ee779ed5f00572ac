#include "analysis/diagnosis.h"
#include "cli/plans.h"
#include "cli/show.h"

enum { SLOWEST_INPUTS = 15 };

static void add_if_changed(json_t *changed, const char *name, const char *then, const char *now) {
    if (then && g_strcmp0(then, now) != 0)
        json_array_append_new(changed, json_string(name));
}

static json_t *changes_since(const attempt_request *then, const attempt_request *now) {
    json_t *changed = json_array();
    add_if_changed(changed, "provider", then->identity.subject.provider,
                   now->identity.subject.provider);
    add_if_changed(changed, "fixture", then->identity.work.digests[OPT_FIXTURE],
                   now->identity.work.digests[OPT_FIXTURE]);
    add_if_changed(changed, "hostname", then->host.hostname, now->host.hostname);
    return changed;
}

/* Takes over `explanation`. */
static void replace_finding(json_t *diagnosis, const char *finding, char *explanation,
                            const char *next_step) {
    json_object_update_new(diagnosis,
                           json_pack("{s:s, s:o, s:s}", "finding", finding, "explanation",
                                     json_text(explanation), "next_step", next_step));
    g_free(explanation);
}

static void compare_with_original(json_t *diagnosis, const attempt_result *original,
                                  const attempt_result *result) {
    const gboolean never_ran = result_judged_nothing(result) && !result_judged_nothing(original);
    const gboolean reproduced =
        !never_ran && result->status == STATUS_FAIL &&
        g_strcmp0(reason_class(original->reason), reason_class(result->reason)) == 0;
    json_object_set_new(diagnosis, "reproduced", json_boolean(reproduced));
    json_object_set_new(diagnosis, "changed",
                        never_ran ? json_array()
                                  : changes_since(original->request, result->request));

    const char *name = original->request->attempt;
    if (never_ran)
        replace_finding(
            diagnosis, "unavailable",
            g_strdup_printf("The work of %s could not be run again: %s", name, result->detail),
            "If its files have moved, give --profile-dir with the profile's new place, "
            "and again any file that was given on the command line, such as --fixture.");
    else if (!reproduced)
        replace_finding(diagnosis, "not_reproduced",
                        g_strdup_printf("The failure in %s was not reproduced.", name),
                        "Look at that attempt's slowest frames with `boxgate verify`, then run the "
                        "gate again: only a canonical pass clears it.");
}

/* The slowest inputs, and every crowded one. */
static text_table *inputs_table(const json_t *diagnosis) {
    static const char *const titles[] = {
        "input (ms)", ">frames", ">candidates", ">decode p50", ">stage p50", ">max", "", NULL};
    text_table *table = table_new(titles);
    size_t i, left_out = 0;
    json_t *input;
    json_array_foreach (json_at(diagnosis, "inputs"), i, input) {
        const gboolean crowded = json_is_true(json_at(input, "crowded"));
        if (i >= SLOWEST_INPUTS && !crowded) {
            left_out++;
            continue;
        }

        table_add(table, "%s", json_text_at(input, "input"));
        table_add(table, "%.0f", json_number_at(input, "frames"));
        table_add(table, "%.0f", json_number_at(input, "candidates"));
        table_add(table, "%.4f", json_number_at(input, "decode_p50_ms"));
        table_add(table, "%.4f", json_number_at(input, "stage_p50_ms"));
        table_add(table, "%.4f", json_number_at(input, "stage_max_ms"));
        table_add(table, "%s", crowded ? "crowded" : "");
    }

    if (left_out > 0)
        g_ptr_array_add(table->notes, g_strdup_printf("--json has the %zu others", left_out));
    return table;
}

static void show_facts(const json_t *diagnosis, const attempt_result *result) {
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

    size_t i;
    json_t *name;
    json_array_foreach (json_at(diagnosis, "changed"), i, name) {
        table_add(facts, "changed");
        table_add(facts, "the %s is not the failed attempt's", json_string_value(name));
    }

    table_add(facts, "evidence");
    table_add_taken(facts, cli_path(result->request->folder));
    cli_print_table(facts);
}

static void show_paragraph(const char *lead, const char *text) {
    g_autofree char *paragraph = g_strconcat(lead, text, NULL);
    cli_print_wrapped(0, 2, paragraph);
}

static void show(const json_t *diagnosis, const attempt_result *result) {
    show_verdict(result->status, result, NULL);
    cli_print_table(phases_table(diagnosis));
    cli_print_table(inputs_table(diagnosis));
    if (json_at(diagnosis, "trace"))
        show_trace(json_at(diagnosis, "trace"));
    show_facts(diagnosis, result);

    cli_print(CLI_BOLD, "\nFinding: %s\n", json_text_at(diagnosis, "finding"));
    cli_print_sentences(CLI_PLAIN, "  ", json_text_at(diagnosis, "explanation"));
    show_paragraph("Next: ", json_text_at(diagnosis, "next_step"));

    size_t i;
    json_t *remark;
    json_array_foreach (json_at(diagnosis, "remarks"), i, remark)
        show_paragraph("Also: ", json_string_value(remark));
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
    g_autoptr(json_t) diagnosis = diagnosis_exists(folder) ? diagnosis_of(folder, result, &error)
                                                           : diagnosis_without_phases(result);
    if (error)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    if (request.repeated)
        compare_with_original(diagnosis, request.repeated, result);

    json_object_set_new(diagnosis, "result", result_to_json(result));
    if (request.json)
        json_print(diagnosis);
    else
        show(diagnosis, result);
    return code;
}

const cli_command cmd_diagnose = {"diagnose", "[SCENARIO]",
                                  "Rerun on the instrumented build, and say where the time went",
                                  "boxgate diagnose --from boxgate-results", diagnose};
