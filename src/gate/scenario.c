#include "gate/scenario.h"

scenario *scenario_new(const char *id) {
    scenario *self = g_new0(scenario, 1);
    self->id = g_strdup(id);
    return self;
}

void scenario_free(gpointer self) {
    scenario *s = self;
    g_free(s->id);
    profile_identity_clear(&s->profile);
    g_free(s->profile_dir);
    g_clear_pointer(&s->limits, limits_unref);
    g_strfreev(s->program);
    g_free(s->recording);
    g_free(s->installation);
    options_clear(&s->work);
    g_free(s->refused.detail);
    g_free(s->cwd);
    g_strfreev(s->command);
    g_strfreev(s->environment);
    g_strfreev(s->files);
    g_strfreev(s->operand_stamps);
    g_clear_pointer(&s->request, request_unref);
    g_free(s);
}

attempt_source scenario_source(const scenario *self) {
    if (self->recording)
        return SOURCE_RECORDING;
    return self->program ? SOURCE_PROGRAM : SOURCE_REPLAY;
}

void scenario_refuse(scenario *self, reason why, gate_step step, const char *detail) {
    if (!self->refused.why)
        self->refused = (refusal){why, step, g_strdup(detail)};
}

double scenario_expected_seconds(const scenario *self) {
    const options *work = &self->request->identity.work.options;
    if (work->given[OPT_DURATION])
        return options_real(work, OPT_DURATION);

    const double rate = options_real(work, OPT_RATE) * options_real(work, OPT_STREAMS);
    return rate > 0 ? (double)self->request->iterations / rate : 0;
}
