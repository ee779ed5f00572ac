#include "analysis/diagnosis.h"
#include "cli/plans.h"
#include "cli/show.h"

static void compare_with_original(json_t *diagnosis, const json_t *original, const json_t *result) {
    gboolean reproduced =
        json_equal(json_at(original, "failure_class"), json_at(result, "failure_class"));
    json_t *changed = json_array();
    for (const char *const *key =
             (const char *[]){"digests.provider", "digests.fixture", "machine.hostname", NULL};
         *key; key++) {
        const char *then = json_text_at(json_at(original, "run_meta"), *key);
        if (*then && !g_str_equal(then, json_text_at(json_at(result, "run_meta"), *key)))
            json_array_append_new(changed, json_string(strchr(*key, '.') + 1));
    }
    json_object_set_new(diagnosis, "reproduced", json_boolean(reproduced));
    json_object_set_new(diagnosis, "changed", changed);
    if (reproduced)
        return;
    json_object_update_new(diagnosis,
                           json_pack("{s:s, s:o, s:s}", "finding", "not_reproduced", "explanation",
                                     json_sprintf("The failure in %s was not reproduced.",
                                                  json_text_at(original, "run_meta.attempt")),
                                     "next_step",
                                     "Look at that attempt's slowest frames with `boxgate verify`, "
                                     "then run the gate again: only a canonical pass clears it."));
}

static void show(const json_t *diagnosis, const json_t *result) {
    show_verdict(status_of_name(json_text_at(result, "status")), result);
    cli_print_table(phases_table(diagnosis));
    if (json_at(diagnosis, "trace"))
        show_trace(json_at(diagnosis, "trace"));
    text_table *facts = facts_table(result);
    const json_t *counters = json_at(diagnosis, "counters");
    g_autofree char *evidence = cli_path(json_text_at(result, "run_meta.artifacts.directory"));
    if (json_is_object(counters)) {
        table_add(facts, "counts");
        table_add(facts,
                  "%.0f allocations, %.0f imports, %.0f copied bytes, %.0f queue operations, %.0f "
                  "wake-ups",
                  json_number_at(counters, "allocations"), json_number_at(counters, "imports"),
                  json_number_at(counters, "copied_bytes"),
                  json_number_at(counters, "queue_operations"),
                  json_number_at(counters, "wake_ups"));
    }
    for (size_t i = 0; i < json_array_size(json_at(diagnosis, "changed")); i++) {
        table_add(facts, "changed");
        table_add(facts, "the %s is not the failed attempt's",
                  json_string_value(json_array_get(json_at(diagnosis, "changed"), i)));
    }
    table_add(facts, "evidence");
    table_add(facts, "%s", evidence);
    cli_print_table(facts);
    cli_print(CLI_BOLD, "\nFinding: %s\n", json_text_at(diagnosis, "finding"));
    cli_print(CLI_PLAIN, "  %s\n  Next: %s\n", json_text_at(diagnosis, "explanation"),
              json_text_at(diagnosis, "next_step"));
}

static int diagnose(char **argv) {
    g_auto(gate_request) request = {0};
    if (!plan_diagnose(&request, argv))
        return EXIT_USAGE;
    g_autoptr(json_t) results = json_array();
    int code = show_run(request.plan, &request.given, TRUE, results);
    json_t *result = json_array_get(results, 0);
    if (!result)
        return code;
    g_autofree char *folder =
        g_build_filename(request.plan->results_dir, json_text_at(result, "run_meta.attempt"), NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) diagnosis = diagnosis_exists(folder) ? diagnosis_of(folder, result, &error)
                                                           : diagnosis_without_phases(result);
    if (error)
        return cli_fail(EXIT_FAILED, "%s", error->message);
    if (request.repeated)
        compare_with_original(diagnosis, request.repeated, result);
    json_object_set(diagnosis, "result", result);
    if (request.json)
        json_print(diagnosis);
    else
        show(diagnosis, result);
    return code;
}

const cli_command cmd_diagnose = {"diagnose", "[SCENARIO]",
                                  "Rerun on the instrumented build, and say where the time went",
                                  "boxgate diagnose --from boxgate-results", diagnose};
