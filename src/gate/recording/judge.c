#include "gate/recording/judge.h"

#include "base/error.h"
#include "gate/profile.h"
#include "gate/recording/copy.h"
#include "gate/recording/reading.h"
#include "records/files.h"
#include "samples/samples.h"

#include <math.h>

/* Of limits from the command line. Fewer samples have no hundredth to take a p99 from. */
enum { LEAST_SAMPLES = 100 };
#define COMMAND_LINE_PROFILE "command-line"

/* The scenario's `program`, which is recorded as its invocation and never launched. */
enum { PROGRAM_WORD, COMMAND_WORD, INPUT_WORD, WORDS };

static scenario_limits *limits_given(const char *id, const options *given, GError **error) {
    component_limits components[SPAN_COMPONENTS];
    guint count = 0;
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        if (given->given[limit_option(span)])
            components[count++] =
                (component_limits){.id = (char *)span_components[span].id,
                                   .required = TRUE,
                                   .min_samples = LEAST_SAMPLES,
                                   .p99_max_ms = options_real(given, limit_option(span)),
                                   .max_max_ms = NAN};

    /* A recording has no metrics, so their limits stay 0. */
    const scenario_limits draft = {.scenario_id = (char *)id,
                                   .model_id = (char *)"recorded",
                                   .pipeline_id = (char *)"recorded",
                                   .run_mode = (char *)"sync",
                                   .iterations = LEAST_SAMPLES,
                                   .components = {components, count}};
    g_autoptr(json_t) object = limits_to_json(&draft);
    return limits_from_json(object, id, error);
}

static scenario *scenario_of_limits(const char *id, const options *given, GError **error) {
    if (profile_is_chosen(given))
        return FAIL_NULL(error, "give a profile, or --backend-p99-ms and --stage-p99-ms; not both");
    if (!scenario_id_is_valid(id))
        return FAIL_NULL(error, "'%s' cannot be a scenario's name", id);

    g_autoptr(scenario) self = scenario_new(id);
    self->profile = (profile_identity){g_strdup(COMMAND_LINE_PROFILE), g_strdup("any")};
    self->limits = limits_given(id, given, error);
    return self->limits ? g_steal_pointer(&self) : NULL;
}

/* With no name: the canonical scenario, or else the profile's only one. */
static scenario *scenario_of_profile(const char *id, const options *given, GError **error) {
    char *names[] = {(char *)(id ? id : CANONICAL_SCENARIO), NULL};
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) named = profile_select(given, names, NULL, &cause);
    if (named)
        return g_ptr_array_steal_index(named, 0);

    g_autoptr(GPtrArray) all = id ? NULL : profile_select(given, (char *[]){NULL}, NULL, NULL);
    if (all && all->len == 1)
        return g_ptr_array_steal_index(all, 0);
    return FAIL_NULL(error, "%s%s", cause->message, all ? "; choose one with --scenario" : "");
}

/* The copy comes first, so that the digest is of the very bytes that are judged. */
static void settle(scenario *self) {
    attempt_request *request = self->request;
    if (self->refused.why)
        return;

    const char *original = self->program[INPUT_WORD];
    g_autofree char *copy = g_build_filename(request->folder, request->input, NULL);
    g_autoptr(GError) error = NULL;
    char *digest = g_str_equal(request->input, INPUT_TABLE_FILE)
                       ? copy_table(original, copy, &error)
                       : copy_traces(original, copy, &error);
    if (!digest) {
        scenario_refuse(self, HARNESS_SCHEMA_INVALID, STEP_PREFLIGHT, error->message);
        return;
    }

    request->identity.subject.input = digest;
    request->identity.profile_subject.input = g_strdup(digest);
    request->settled = TRUE;
}

static attempt_outcome conclude(const scenario *self) {
    return reading_of(self, self->program[INPUT_WORD]);
}

static void stand_in_for_launch(scenario *self, const char *input) {
    static const launch_stand_in reading = {.settle = settle, .conclude = conclude};
    self->stand_in = &reading;
    self->is_neat_program = self->may_skip = FALSE;
    options_clear(&self->work);

    g_strfreev(self->program);
    self->program = g_new0(char *, WORDS + 1);
    char *own_path = g_file_read_link("/proc/self/exe", NULL);
    self->program[PROGRAM_WORD] = own_path ? own_path : g_strdup("boxgate");
    self->program[COMMAND_WORD] = g_strdup("judge");
    self->program[INPUT_WORD] = g_canonicalize_filename(input, NULL);
}

/* The request was prepared as another program's. But the input is the subject, and is no work. */
static void mark_as_recorded(attempt_request *request, const char *input, const options *given) {
    request->identity.work.kind = SUBJECT_RECORDED;
    g_clear_pointer(&request->identity.work.arguments, g_strfreev);
    request->iterations = 0;
    request->input =
        g_strdup(g_file_test(input, G_FILE_TEST_IS_DIR) ? INPUT_TRACE_FOLDER : INPUT_TABLE_FILE);

    /* For the advice on what to run after a failure. */
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        request->selection.given[limit_option(span)] = g_strdup(given->given[limit_option(span)]);
}

scenario *judge_scenario(const char *id, const options *given, GError **error) {
    if (given->given[OPT_BACKEND_P99_MS] || given->given[OPT_STAGE_P99_MS])
        return scenario_of_limits(id ? id : CANONICAL_SCENARIO, given, error);
    return scenario_of_profile(id, given, error);
}

gate_plan *judge_plan(scenario *only, const char *input, const options *given, GError **error) {
    stand_in_for_launch(only, input);

    /* Here the limits are the baseline, and no departure from one. */
    g_auto(options) place = {0};
    options_inherit(&place, given);
    for (int span = 0; span < SPAN_COMPONENTS; span++)
        g_clear_pointer(&place.given[limit_option(span)], g_free);

    GPtrArray *scenarios = g_ptr_array_new_with_free_func(scenario_free);
    g_ptr_array_add(scenarios, only);
    gate_plan *plan = gate_plan_of(scenarios, &place, FALSE, error);
    if (plan)
        mark_as_recorded(only->request, input, given);
    return plan;
}
