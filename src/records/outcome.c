#include "records/outcome.h"

#include "records/fields.h"

#define RECORD refusal
static const field refusal_fields[] = {{FIELD("reason_code", REASON, why)},
                                       {FIELD("phase", WORD, step), .words = gate_step_names},
                                       {FIELD("detail", TEXT, detail)},
                                       {0}};
#undef RECORD

static gboolean was_interrupted(const void *self) {
    return ((const attempt_outcome *)self)->interrupted;
}

static gboolean was_supervised(const void *self) {
    return ((const attempt_outcome *)self)->supervisor_status != NULL;
}

#define RECORD attempt_outcome
static const field common_fields[] = {
    {FIELD("interrupted", FLAG, interrupted), .only_if = was_interrupted},
    {FIELD("supervisor_status", TEXT, supervisor_status), .optional = TRUE},
    {FIELD("retirement_proven", FLAG, retirement_proven), .only_if = was_supervised},
    {FIELD("fail_stop.reason", TEXT, fail_stop), .optional = TRUE},
    {0}};
#undef RECORD

void outcome_clear(attempt_outcome *self) {
    if (self->kind == OUTCOME_ERROR)
        g_free(self->error);
    if (self->kind == OUTCOME_REFUSED)
        g_free(self->refused.detail);
    fields_clear(common_fields, self);
    memset(self, 0, sizeof *self);
}

gboolean outcome_is_clean(const attempt_outcome *self) {
    return self->kind == OUTCOME_READ || (self->kind == OUTCOME_EXITED && self->returncode == 0);
}

json_t *outcome_to_json(const attempt_outcome *self, status verdict_status, reason why) {
    json_t *object = json_pack("{s:s, s:s?}", "status", status_name(verdict_status), "reason_code",
                               reason_code(why));
    switch (self->kind) {
    case OUTCOME_ERROR:
        json_object_set_new(object, "error", json_text(self->error));
        break;
    case OUTCOME_EXITED:
        json_object_set_new(object, "returncode", json_integer(self->returncode));
        break;
    case OUTCOME_TIMED_OUT:
        json_object_set_new(object, "timed_out", json_true());
        break;
    case OUTCOME_READ:
        json_object_set_new(object, "read", json_true());
        break;
    case OUTCOME_REFUSED:
        json_object_set_new(object, "preflight", json_object());
        fields_write(refusal_fields, &self->refused, json_at(object, "preflight"));
        break;
    }

    fields_write(common_fields, self, object);
    return object;
}

attempt_outcome outcome_from_json(const json_t *object) {
    attempt_outcome self = {0};
    fields_read(common_fields, &self, object);

    if (json_at(object, "preflight")) {
        self.kind = OUTCOME_REFUSED;
        fields_read(refusal_fields, &self.refused, json_at(object, "preflight"));
    } else if (json_is_true(json_at(object, "timed_out"))) {
        self.kind = OUTCOME_TIMED_OUT;
    } else if (json_is_true(json_at(object, "read"))) {
        self.kind = OUTCOME_READ;
    } else if (json_is_integer(json_at(object, "returncode")) && !json_at(object, "error")) {
        self.kind = OUTCOME_EXITED;
        self.returncode = (int)CLAMP(json_number_at(object, "returncode"), -G_MAXINT, G_MAXINT);
    } else {
        self.error = g_strdup(json_text_at(object, "error"));
    }
    return self;
}
