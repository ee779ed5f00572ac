#include "gate/recording/judge.h"

#include "base/error.h"
#include "evidence/latest.h"
#include "gate/profile.h"
#include "gate/recording/input.h"
#include "gate/recording/limits.h"

#define COMMAND_LINE_PROFILE "command-line"

static scenario *scenario_of_limits(const char *id, const GArray *spans, const options *given,
                                    GError **error) {
    if (!id)
        id = given->given[OPT_LIMIT] || spans->len == 0 ? PIPELINE_SCENARIO : CANONICAL_SCENARIO;
    if (profile_is_chosen(given))
        return FAIL_NULL(error, "give a profile, or limits such as --limit; not both");
    if (!scenario_id_is_valid(id))
        return FAIL_NULL(error, "'%s' cannot be a scenario's name", id);

    g_autoptr(scenario) self = scenario_new(id);
    self->profile = (profile_identity){g_strdup(COMMAND_LINE_PROFILE), g_strdup("any")};
    self->limits = baseline_of_spans(id, spans, error);
    return self->limits ? g_steal_pointer(&self) : NULL;
}

/* With no name: the only scenario that is for recordings, else the canonical one, else the only
 * one. */
static scenario *scenario_of_profile(const char *id, const options *given, GError **error) {
    g_autoptr(GPtrArray) made_for_it = id ? NULL : profile_recorded_scenarios(given);
    if (made_for_it && made_for_it->len == 1)
        return g_ptr_array_steal_index(made_for_it, 0);
    if (made_for_it && made_for_it->len > 1)
        return FAIL_NULL(
            error,
            "the profile has %u scenarios for recordings, such as %s; choose one with --scenario",
            made_for_it->len, ((scenario *)made_for_it->pdata[0])->id);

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

/* A first try, with an application's own spans and no limits, is refused with the command to use.
 * That failure belongs to the scenario of that command, or else nothing would ever clear it. */
static gboolean is_first_try(const char *input, const char *id, const options *given) {
    if (id || profile_is_chosen(given))
        return FALSE;

    g_autoptr(attempt_result) earlier = NULL;
    latest_read(options_text(given, OPT_RESULTS_DIR), CANONICAL_SCENARIO, &earlier, NULL);
    return !(earlier && request_source(earlier->request) == SOURCE_RECORDING) &&
           input_has_only_other_spans(input);
}

scenario *judge_scenario(const char *input, const char *id, const options *given, GError **error) {
    g_autoptr(GArray) spans = span_limits_given(given, error);
    if (!spans || !input_check_options(input, given, error))
        return NULL;

    scenario *self = spans->len > 0 || is_first_try(input, id, given)
                         ? scenario_of_limits(id, spans, given, error)
                         : scenario_of_profile(id, given, error);
    if (self)
        self->recording = g_canonicalize_filename(input, NULL);
    return self;
}
