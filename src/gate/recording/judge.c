#include "gate/recording/judge.h"

#include "base/error.h"
#include "gate/profile.h"
#include "samples/samples.h"

#include <math.h>

/* Of limits from the command line. Fewer samples have no hundredth to take a p99 from. */
enum { LEAST_SAMPLES = 100 };
#define COMMAND_LINE_PROFILE "command-line"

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

scenario *judge_scenario(const char *input, const char *id, const options *given, GError **error) {
    scenario *self = given->given[OPT_BACKEND_P99_MS] || given->given[OPT_STAGE_P99_MS]
                         ? scenario_of_limits(id ? id : CANONICAL_SCENARIO, given, error)
                         : scenario_of_profile(id, given, error);
    if (self)
        self->recording = g_canonicalize_filename(input, NULL);
    return self;
}
