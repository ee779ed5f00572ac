#include "gate/trial.h"

#include "base/error.h"
#include "base/files.h"
#include "evidence/attempt.h"
#include "gate/gate.h"
#include "gate/identify.h"
#include "gate/prepare.h"
#include "gate/profile.h"
#include "launch/lock.h"

gboolean trial_inherit_profile(options *given, GError **error) {
    if (!given->given[OPT_PROFILE_DIR])
        return TRUE;

    g_autoptr(GPtrArray) chosen =
        profile_select(given, (char *[]){given->given[OPT_SCENARIO], NULL}, NULL, error);
    if (!chosen)
        return FALSE;
    if (chosen->len != 1)
        return FAIL(error, "%s: it has %u scenarios; choose one with --scenario",
                    given->given[OPT_PROFILE_DIR], chosen->len);

    const scenario *only = chosen->pdata[0];
    if (only->refused.why != NO_REASON)
        return FAIL(error, "%s", only->refused.detail);
    if (only->program)
        return FAIL(error, "%s is a program of its own, which only `boxgate run` can time",
                    only->id);

    options_inherit(given, &only->work);
    if (!given->given[OPT_ITERATIONS] && !given->given[OPT_DURATION])
        given->given[OPT_ITERATIONS] =
            g_strdup_printf("%" G_GINT64_FORMAT, only->limits->iterations);
    return TRUE;
}

scenario *trial_new(const options *given) {
    const char *installation = given->given[OPT_INSTALLATION];
    scenario *self = scenario_new(CANONICAL_SCENARIO);
    self->installation = installation ? g_canonicalize_filename(installation, NULL) : NULL;
    options_set(&self->work, OPT_ITERATIONS, "1000", NULL, NULL);
    scenario_prepare(self, given, FALSE);
    return self;
}

attempt_result *trial_measure(scenario *self, GError **error) {
    if (!measurement_lock(error))
        return NULL;
    g_autofree char *folder = g_dir_make_tmp("boxgate-XXXXXX", error);
    if (!folder)
        return NULL;

    if (!self->request->is_identified)
        scenario_identify(self);
    g_auto(attempt_outcome) outcome = gate_launch(self, folder, NULL, NULL);
    g_autoptr(attempt_result) result = attempt_verdict(folder, self->request, NULL, &outcome);
    file_remove_tree(folder);

    if (result->status != STATUS_PASS)
        return FAIL_NULL(error, "%s", result->detail);
    return g_steal_pointer(&result);
}
