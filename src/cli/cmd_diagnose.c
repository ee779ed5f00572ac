#include "analysis/diagnosis.h"
#include "cli/plans.h"
#include "cli/show.h"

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

static void show(const json_t *diagnosis, const attempt_result *result) {
    show_verdict(result->status, result, NULL);
    cli_print_table(phases_table(diagnosis));
    if (json_at(diagnosis, "trace"))
        show_trace(json_at(diagnosis, "trace"));
    text_table *facts = facts_table(result);
    const json_t *counters = json_at(diagnosis, "counters");
    g_autofree char *evidence = cli_path(result->request->folder);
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

    g_autoptr(GPtrArray) results = result_array_new();
    int code = show_run(request.plan, &request.given, TRUE, results);
    if (results->len == 0)
        return code;

    const attempt_result *result = results->pdata[0];
    const char *folder = result->request->folder;
    g_autoptr(json_t) untyped = result_to_json(result);
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) diagnosis = diagnosis_exists(folder) ? diagnosis_of(folder, untyped, &error)
                                                           : diagnosis_without_phases(untyped);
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
