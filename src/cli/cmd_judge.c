#include "cli/show.h"
#include "gate/recording/judge.h"

extern const cli_command cmd_judge;

/* The gate's other options say how to launch a program, and a recording needs none. */
static const option_id taken[] = {OPT_PROFILE, OPT_PROFILE_DIR, OPT_RESULTS_DIR, OPT_MACHINE,
                                  OPT_REVISION};
enum { TAKEN = G_N_ELEMENTS(taken) };

typedef struct {
    options given;
    char *values[TAKEN]; /* as typed */
    char *scenario_id;
    gboolean json;
    GStrv operands;
} judge_request;

static void judge_request_clear(judge_request *self) {
    options_clear(&self->given);
    for (int i = 0; i < TAKEN; i++)
        g_free(self->values[i]);
    g_free(self->scenario_id);
    g_strfreev(self->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(judge_request, judge_request_clear)

/* Returns FALSE after printing why the usage is bad. */
static gboolean parse(judge_request *self, char **argv) {
    GOptionEntry flags[TAKEN + 3] = {[TAKEN] = {"scenario", 0, 0, G_OPTION_ARG_FILENAME,
                                                &self->scenario_id,
                                                "Whose limits apply, and the result's name", "ID"},
                                     [TAKEN + 1] = CLI_JSON_FLAG(&self->json)};
    for (int i = 0; i < TAKEN; i++) {
        const option_spec *spec = &option_specs[taken[i]];
        flags[i] = (GOptionEntry){.long_name = spec->flag,
                                  .arg = G_OPTION_ARG_FILENAME,
                                  .arg_data = &self->values[i],
                                  .description = spec->help,
                                  .arg_description = spec->argument};
    }

    self->operands = cli_parse(&cmd_judge, argv, flags, OPTIONS_LIMITS, &self->given, 1, 1);
    if (!self->operands)
        return FALSE;

    g_autoptr(GError) error = NULL;
    for (int i = 0; i < TAKEN; i++) {
        if (self->values[i] &&
            !options_set(&self->given, taken[i], self->values[i], NULL, &error)) {
            cli_fail(EXIT_USAGE, "%s", error->message);
            return FALSE;
        }
    }
    return TRUE;
}

static int judge(char **argv) {
    g_auto(judge_request) request = {0};
    if (!parse(&request, argv))
        return EXIT_USAGE;

    g_autoptr(GError) error = NULL;
    scenario *only =
        judge_scenario(request.operands[0], request.scenario_id, &request.given, &error);
    g_autoptr(gate_plan) plan = only ? gate_plan_of_one(only, &request.given, FALSE, &error) : NULL;
    if (!plan)
        return cli_fail(EXIT_USAGE, "%s", error->message);

    g_autoptr(GPtrArray) results = result_array_new();
    const int code = show_run(plan, &request.given, TRUE, results);
    if (results->len == 0)
        return code;

    const attempt_result *result = results->pdata[0];
    if (request.json) {
        g_autoptr(json_t) document = json_pack("{s:[o]}", "results", result_to_json(result));
        json_print(document);
    }
    if (result_judged_nothing(result))
        return cli_fail(EXIT_USAGE, "%s (recorded as a failure)", result->detail);

    if (!request.json)
        show_result(plan, result);
    if (!result->request->origin.board)
        show_what_stands(plan->results_dir, results);
    return code;
}

const cli_command cmd_judge = {
    "judge", "INPUT", "Hold an LTTng trace or a CSV of spans to a profile's limits",
    "boxgate judge spans.csv --profile modalix_default --machine devkit-1", judge};
