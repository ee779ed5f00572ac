#include "cli/show.h"
#include "evidence/archive/sources.h"
#include "report/report.h"

static json_t *attempt_to_json(const attempt *self) {
    const attempt_result *result = self->record;
    return json_pack(
        "{s:o, s:s, s:s?, s:b, s:b, s:b}", "attempt", json_text(result->request->attempt), "status",
        status_name(result->status), "reason_code", reason_code(result->reason), "canonical",
        result->request->canonical, "finished", self->finished, "damaged", self->damaged);
}

static json_t *standing_to_json(const standing *self) {
    json_t *attempts = json_array();
    for (guint i = 0; i < self->attempts->len; i++)
        json_array_append_new(attempts, attempt_to_json(self->attempts->pdata[i]));

    return json_pack("{s:o, s:o, s:s, s:b, s:o, s:o, s:o, s:o}", "scenario_id", json_text(self->id),
                     "machine", json_text(self->machine), "status", status_name(self->status),
                     "flaky", self->flaky, "note", json_text(self->note), "next_step",
                     json_text(self->next_step), "result", result_to_json(self->deciding->record),
                     "attempts", attempts);
}

static void print_json(const results_folder *results) {
    json_t *scenarios = json_array();
    for (guint i = 0; i < results->standings->len; i++)
        json_array_append_new(scenarios, standing_to_json(results->standings->pdata[i]));

    json_t *ignored = sentences_to_json(results->ignored);
    g_autoptr(json_t) nested = sentences_to_json(results->nested);
    json_array_extend(ignored, nested);

    g_autoptr(json_t) document =
        json_pack("{s:s, s:o, s:o, s:o, s:o}", "status", status_name(results->status), "problems",
                  sentences_to_json(results->problems), "ignored", ignored, "not_run",
                  sentences_to_json(results->not_run), "scenarios", scenarios);
    json_print(document);
}

static void show_standing(const standing *self) {
    const attempt_result *result = self->deciding->record;
    show_verdict(self->status, result, self->machine);
    if (self->status == STATUS_FAIL)
        cli_print_table(slowest_table(result));
    cli_print_table(report_attempts(self));

    if (self->note || self->next_step)
        cli_print(CLI_PLAIN, "\n");
    if (self->note)
        cli_print_sentences(CLI_WARN, "  ", self->note);
    if (self->next_step)
        cli_print_sentences(CLI_PLAIN, "  Next: ", self->next_step);
    cli_print(CLI_PLAIN, "\n");
}

static void show(results_folder *results) {
    for (guint i = 0; i < results->standings->len; i++)
        show_standing(results->standings->pdata[i]);

    g_autoptr(GPtrArray) not_run = g_ptr_array_new();
    g_ptr_array_extend(not_run, results->not_run, NULL, NULL);
    g_ptr_array_add(not_run, NULL);
    show_not_run((char **)not_run->pdata);

    g_autoptr(GPtrArray) left_out = results_folder_left_out(results);
    for (guint i = 0; i < left_out->len; i++)
        cli_print(CLI_DIM, "%s\n", (const char *)left_out->pdata[i]);

    for (guint i = 0; i < results->problems->len; i++)
        cli_print_sentences(CLI_BAD, "FAIL  ", results->problems->pdata[i]);
    if (results->problems->len == 0 && !results->foreign)
        cli_print(CLI_PLAIN, "The evidence of %u attempt%s is intact.\n", results->attempts->len,
                  results->attempts->len == 1 ? "" : "s");
}

static gboolean is_of_neats_runner(const results_folder *results) {
    for (guint i = 0; i < results->attempts->len; i++)
        if (((const attempt *)results->attempts->pdata[i])->record->request->format != FORMAT_NEAT)
            return FALSE;
    return TRUE;
}

static int verify(const command_request *request) {
    g_autoptr(GError) error = NULL;
    g_autoptr(source_list) sources = sources_open_one(request->operands[0], &error);
    if (!sources)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(results_folder) results = source_read(source_at(sources, 0), &error);
    if (!results)
        return cli_fail(EXIT_USAGE, "%s", error->message);
    if (results->problems->len == 0 && is_of_neats_runner(results))
        return cli_fail(EXIT_USAGE,
                        "%s: these results have no boxgate evidence to verify; `boxgate report` "
                        "can still show them",
                        request->operands[0]);

    if (options_flag(&request->given, OPT_JSON))
        print_json(results);
    else
        show(results);
    return cli_exit_status(results->status, options_flag(&request->given, OPT_ALLOW_SKIP));
}

const cli_command cmd_verify = {
    .name = "verify",
    .job = JOB_RESULTS,
    .summary = "Say whether the attempts in a results folder add up to a pass",
    .details = "Checks that the evidence is unchanged, works out every verdict again, and says "
               "where each scenario stands on each machine. The exit status is that of the worst "
               "standing. RESULTS is a folder, or a .tar.gz or .zip of one.",
    .example = "boxgate verify boxgate-results",
    .groups = OF_VERIFY | OPTIONS_JSON,
    .operands = {"RESULTS", 1, 1, .are_paths = TRUE},
    .main = verify,
};
